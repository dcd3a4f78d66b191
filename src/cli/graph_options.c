#include "cli/graph_options.h"

#include <math.h>
#include <strings.h>

#define DEFAULT_WIDTH 1200
#define DEFAULT_MIN_WIDTH 0.1

static struct {
	bool inverted, icicle;
	const char *title, *min_width;
	struct tsym_setting to, width;
} given;

static const struct tsym_option options[] = {
	{ "to", 0, "FORMAT", "html or svg, whatever the output's name", .setting = &given.to },
	{ "title", 0, "TEXT", "the heading; by default, the name of the input",
	  .text = &given.title },
	{ "inverted", 0, NULL, "merge stacks from their innermost frames, with callers below",
	  .flag = &given.inverted },
	{ "icicle", 0, NULL, "put the outermost frames at the top", .flag = &given.icicle },
	{ "width", 0, "PIXELS", "the width of an SVG (1200)", .setting = &given.width },
	{ "min-width", 0, "PIXELS|P%", "leave thinner frames out of an SVG (0.1)",
	  .text = &given.min_width },
	{ 0 },
};

const struct tsym_option_group tsym_graph_options = { "Flame graph", options };

static enum tsym_graph_format format_of_path(const char *path)
{
	const char *extension = path ? strrchr(path, '.') : NULL;
	if (!extension)
		return TSYM_GRAPH_NONE;
	if (strcasecmp(extension, ".html") == 0 || strcasecmp(extension, ".htm") == 0)
		return TSYM_GRAPH_HTML;
	return strcasecmp(extension, ".svg") == 0 ? TSYM_GRAPH_SVG : TSYM_GRAPH_NONE;
}

static struct tsym_error *read_format(struct tsym_graph_plan *plan)
{
	static const char *const names[] = { "html", "svg", NULL };
	static const enum tsym_graph_format formats[] = { TSYM_GRAPH_HTML, TSYM_GRAPH_SVG };
	int choice = -1;
	TSYM_TRY(tsym_setting_choice(given.to, names, &choice));
	if (choice >= 0)
		plan->format = formats[choice];
	return NULL;
}

static struct tsym_error *read_min_width(struct tsym_graph_plan *plan)
{
	const char *text = given.min_width;
	if (!text)
		return NULL;
	char *end;
	double number = strtod(text, &end);
	bool is_share = strcmp(end, "%") == 0;
	if (end == text || (*end && !is_share) || !isfinite(number) || number < 0)
		return tsym_error_usage("--min-width needs pixels or a percentage, not \"%s\"",
					text);
	if (is_share)
		plan->min_share = number / 100;
	plan->min_width = is_share ? 0 : number;
	return NULL;
}

struct tsym_error *tsym_cli_graph_plan(const char *path, bool chart, struct tsym_graph_plan *ret)
{
	uint64_t width = DEFAULT_WIDTH;
	TSYM_TRY(tsym_setting_number(given.width, TSYM_NARROWEST_GRAPH, TSYM_WIDEST_GRAPH, &width));
	struct tsym_graph_plan plan = {
		.format = format_of_path(path),
		.title = given.title,
		.icicle = given.icicle,
		.inverted = given.inverted,
		.chart = chart,
		.width = (unsigned)width,
		.min_width = DEFAULT_MIN_WIDTH,
	};
	TSYM_TRY(read_format(&plan));
	TSYM_TRY(read_min_width(&plan));
	if (plan.chart && plan.inverted)
		return tsym_error_usage(
			"a chart cannot be inverted; --icicle turns it upside down");
	*ret = plan;
	return NULL;
}

bool tsym_cli_graph_is_sized(void)
{
	return given.width.text || given.min_width;
}
