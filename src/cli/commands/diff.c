#include <math.h>

#include "cli/engine.h"
#include "cli/graph_options.h"
#include "cli/table_options.h"
#include "cli/view_options.h"
#include "write/diff.h"
#include "write/quantity.h"

static struct {
	bool normalize;
	struct tsym_setting fail_over;
} given;

// BEFORE or AFTER.
struct side {
	const char *name;
	struct tsym_loader *loader;
	struct tsym_view view;
};

static void side_deinit(struct side *side)
{
	tsym_view_deinit(&side->view);
	tsym_loader_destroy(side->loader);
}

static struct tsym_error *load_side(struct tsym_cli *cli, const struct tsym_loader_config *config,
				    size_t operand, struct side *side)
{
	const char *const *path = &cli->operands.items[operand];
	side->name = strcmp(*path, "-") == 0 ? "standard input" : *path;
	return tsym_cli_load(config, (struct tsym_paths){ path, 1 }, &side->loader);
}

static struct tsym_error *label_side(struct side *side, const struct side *other)
{
	struct tsym_view_options options = tsym_cli_view_options();
	options.event_roots = false;
	options.match_builds = true;
	options.compared_with = other->loader->profile;
	return tsym_view_init(&side->view, side->loader->profile, options);
}

static struct tsym_error *check_operands(const struct tsym_cli *cli)
{
	if (cli->operands.count != 2)
		return tsym_error_usage("diff needs two inputs: BEFORE and AFTER");
	if (strcmp(cli->operands.items[0], "-") == 0 && strcmp(cli->operands.items[1], "-") == 0)
		return tsym_error_usage("only one of BEFORE and AFTER can be standard input");
	return NULL;
}

// Growth is measured against the whole of BEFORE, so that the noise in rarely sampled functions
// fails no build.
static void check_growth(struct tsym_cli *cli, const struct tsym_diff *diff, double most_percent)
{
	struct tsym_regression worst = tsym_diff_worst(diff);
	if (100 * worst.growth <= most_percent * diff->whole.before)
		return;

	const struct tsym_event *event = tsym_compared_event(diff->comparison->after);
	TSYM_SCOPED(tsym_buffer) amount = { 0 };
	tsym_put_quantity_and_unit(&amount, tsym_event_value(event, worst.growth), event->unit);
	tsym_cli_say(cli,
		     "%.*s grew by %s: %.4g%% of the whole cost before, over the limit of %g%%",
		     TSYM_SPAN_ARGS(worst.name), tsym_buffer_text(&amount) ?: "(out of memory)",
		     100 * worst.growth / diff->whole.before, most_percent);
	cli->check_failed = true;
}

struct plan {
	struct tsym_table_choices table;
	struct tsym_graph_plan graph; // its format is TSYM_GRAPH_NONE for a table
	double most_growth;	      // in percent
};

static struct tsym_error *make_plan(const struct tsym_output *output, struct plan *plan)
{
	plan->most_growth = INFINITY;
	TSYM_TRY(tsym_setting_percent(given.fail_over, &plan->most_growth));
	TSYM_TRY(tsym_cli_graph_plan(tsym_general.output, false, &plan->graph));
	TSYM_TRY(tsym_cli_table_choices(output, &plan->table));
	if (plan->graph.format != TSYM_GRAPH_NONE && plan->table.json)
		return tsym_error_usage(
			"--json is for the table, and cannot go with a flame graph");
	return NULL;
}

static struct tsym_error *write_result(struct tsym_buffer *out, const struct tsym_diff *diff,
				       const struct plan *plan)
{
	if (plan->graph.format != TSYM_GRAPH_NONE)
		return tsym_write_comparison_graph(out, diff->comparison, &plan->graph);
	if (!plan->table.json)
		return tsym_write_diff_table(out, diff, plan->table.limit, plan->table.terminal);
	tsym_write_diff_json(out, diff, plan->table.limit);
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	struct plan plan = { 0 };
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(check_operands(cli));
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	output->holds_only_names = true;
	TSYM_TRY(make_plan(output, &plan));
	config.lines |= plan.graph.format == TSYM_GRAPH_HTML;

	TSYM_SCOPED(side) before = { 0 };
	TSYM_SCOPED(side) after = { 0 };
	TSYM_TRY(load_side(cli, &config, 0, &before));
	TSYM_TRY(load_side(cli, &config, 1, &after));
	plan.graph.pool = &after.loader->context->pool;
	TSYM_TRY(label_side(&before, &after));
	TSYM_TRY(label_side(&after, &before));
	struct tsym_comparison comparison = { &before.view, &after.view, before.name, after.name,
					      .is_normalized = given.normalize };
	TSYM_TRY(tsym_comparison_prepare(&comparison, &cli->reporter));

	TSYM_SCOPED(tsym_diff) diff = { 0 };
	TSYM_TRY(tsym_diff_init(&diff, &comparison, plan.table.sort_by_total));
	TSYM_TRY(write_result(&output->buffer, &diff, &plan));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	tsym_cli_warn_of_health(cli, before.loader->profile);
	tsym_cli_warn_of_health(cli, after.loader->profile);
	check_growth(cli, &diff, plan.most_growth);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "output", 'o', "FILE", "write to FILE; .html or .svg gives a flame graph",
	  .text = &tsym_general.output },
	{ "normalize", 0, NULL, "scale BEFORE to the total of AFTER, to compare shares",
	  .flag = &given.normalize },
	{ "fail-over", 0, "P%", "exit 1 if anything grew by more than P% of BEFORE's total",
	  .setting = &given.fail_over },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_diff = {
	.name = "diff",
	.operands = "BEFORE AFTER",
	.summary = "show what changed between two profiles",
	.description =
		"Lists the change in each function's self and total cost, with the functions that\n"
		"are new or gone. Names are matched without clone suffixes (.isra.0, .cold) and\n"
		"Rust hashes. Both inputs must have the same unit.\n"
		"\n"
		"--fail-over measures growth against the total of BEFORE: with a total of 10 s,\n"
		"5% fails if the profile, or any function with its callees, grew by over 0.5 s.\n"
		"A new function counts without its callees.\n",
	.examples = "tracesym diff perf.data.old perf.data\n"
		    "tracesym diff --normalize old.folded new.folded -o diff.html\n"
		    "tracesym diff --fail-over 5% main.pb.gz branch.pb.gz\n",
	.groups = { &output_options, &tsym_table_options, &tsym_graph_options,
		    TSYM_PROFILE_OPTIONS },
	.run = run,
};
