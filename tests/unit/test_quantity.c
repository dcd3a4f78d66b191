// tests/cli/test_viewer_quantity.py holds the viewer to the same table.
#include <stdio.h>

#include "base/cleanup.h"
#include "unit.h"
#include "write/quantity.h"

static void quantities_read_as_in_the_shared_table(void **state)
{
	FILE *table = fopen("tests/data/quantities.tsv", "re");
	assert_non_null(table);
	char value[32], unit[32], expected[32];
	size_t count = 0;
	for (; fscanf(table, "%31s %31s %31[^\n]", value, unit, expected) == 3; count++) {
		TSYM_SCOPED(tsym_buffer) text = { 0 };
		tsym_put_quantity(&text, strtod(value, NULL), unit);
		assert_string_equal(tsym_buffer_text(&text), expected);
	}
	assert_true(feof(table) && count > 0);
	fclose(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantities_read_as_in_the_shared_table),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
