#include "unit.h"

#include "model/recorded_names.h"
#include "symbols/recorded.h"
#include "symbols/source.h"

#define SHIFT 0x1000

static const uint64_t addresses[] = { 0x10, 0x18 };

// The recording says that `host`, at 0x1000, has `inner` inlined from 0x1010 to 0x1018.
static void ask(struct tsym_profile *profile, bool details, struct tsym_named_frame from_file,
		struct tsym_names *names)
{
	const struct tsym_named_line lines[] = { { TSYM_SPAN("inner"), TSYM_SPAN("a.h"), 3 },
						 { TSYM_SPAN("host"), TSYM_SPAN("a.c"), 9 } };
	struct tsym_recorded_range range = { 0x1010, 8, 0x1000, .frame_count = 2 };
	TSYM_SCOPED(tsym_recorded_names_builder) builder = { 0 };
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_FILE, .recorded_shift = SHIFT };
	assert_ok(tsym_recorded_names_add(&builder, profile, range, lines));
	assert_ok(tsym_recorded_names_build(&builder, profile, false, &spec.recorded));

	struct tsym_name_request request = {
		.addresses = addresses, .count = 2, .inlines = details, .lines = details
	};
	assert_ok(tsym_sources_name(&(struct tsym_name_sources){ 0 }, &request,
				    TSYM_MISS_FILE_NOT_FOUND, names));
	if (from_file.function) {
		tsym_answer_begin(names->answers.items, names, 0, 0);
		assert_ok(tsym_answer_add(names->answers.items, names, from_file));
	}
	assert_ok(tsym_recorded_source.name(&spec, &request, names));
	assert_int_equal(names->answers.items[1].miss, TSYM_MISS_FILE_NOT_FOUND);
}

static void check(bool details, struct tsym_named_frame from_file, const char *function,
		  uint32_t line, uint32_t depth)
{
	TSYM_AUTO(tsym_profile) profile = NULL;
	TSYM_SCOPED(tsym_names) names = { 0 };
	assert_ok(tsym_profile_create(&profile));
	ask(profile, details, from_file, &names);
	const struct tsym_answer *answer = names.answers.items;
	assert_int_equal(answer->miss, TSYM_MISS_NONE);
	assert_int_equal(answer->start, 0);
	assert_int_equal(answer->frame_count, depth);
	assert_string_equal(names.frames.items[answer->first_frame].function, function);
	assert_int_equal(names.frames.items[answer->first_frame].line, line);
}

static void a_missing_file_gets_what_was_asked_for(void **state)
{
	check(true, (struct tsym_named_frame){ 0 }, "inner", 3, 2);
	check(false, (struct tsym_named_frame){ 0 }, "host", 0, 1);
}

static void a_symbol_table_gives_way_only_to_more_detail(void **state)
{
	check(true, (struct tsym_named_frame){ "symbol" }, "inner", 3, 2);
	check(false, (struct tsym_named_frame){ "symbol" }, "symbol", 0, 1);
}

static void debug_information_comes_first(void **state)
{
	check(true, (struct tsym_named_frame){ "debug", "b.c", 7 }, "debug", 7, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_missing_file_gets_what_was_asked_for),
		cmocka_unit_test(a_symbol_table_gives_way_only_to_more_detail),
		cmocka_unit_test(debug_information_comes_first),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
