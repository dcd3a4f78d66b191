// The options of commands that print a ranked table.
#pragma once

#include "cli/cli.h"
#include "write/table.h"

// --sort, --limit and --json.
extern const struct tsym_option_group tsym_table_options;

struct tsym_table_choices {
	bool json;
	bool sort_by_total;
	size_t limit;
	struct tsym_terminal terminal;
};

// On entry, `sort_by_total` holds the default, and so does `limit` unless it is 0.
TSYM_CHECK struct tsym_error *tsym_cli_table_choices(const struct tsym_output *output,
						     struct tsym_table_choices *choices);
