#include "cli/table_options.h"

#define ROWS_ON_A_TERMINAL 30

static struct {
	bool json;
	struct tsym_setting sort, limit;
} given;

static const struct tsym_option options[] = {
	{ "sort", 0, "COST", "order the rows by self or total cost", .setting = &given.sort },
	{ "limit", 'n', "N", "show N rows, or all for 0 (default: 30 on a terminal, else all)",
	  .setting = &given.limit },
	{ "json", 0, NULL, "print JSON with exact values", .flag = &given.json },
	{ 0 },
};

const struct tsym_option_group tsym_table_options = { "Table", options };

struct tsym_error *tsym_cli_table_choices(const struct tsym_output *output,
					  struct tsym_table_choices *choices)
{
	choices->json = given.json;
	choices->terminal.width = tsym_cli_terminal_width(output);
	choices->terminal.how_to_show_all = "--limit 0";
	choices->terminal.colour = tsym_cli_uses_colour(output);

	static const char *const orders[] = { "self", "total", NULL };
	int order = choices->sort_by_total;
	TSYM_TRY(tsym_setting_choice(given.sort, orders, &order));
	choices->sort_by_total = order;

	uint64_t limit = choices->limit
				 ?: choices->terminal.width && !choices->json ? ROWS_ON_A_TERMINAL
									      : 0;
	TSYM_TRY(tsym_setting_number(given.limit, 0, UINT32_MAX, &limit));
	choices->limit = limit ? limit : SIZE_MAX;
	return NULL;
}
