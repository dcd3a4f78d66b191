#include "write/diff.h"

#include "cli/graph_options.h"
#include "cli/sides.h"
#include "cli/table_options.h"

#define ROWS_IN_A_COMMENT 20

static struct {
	bool normalize, markdown, vs;
	size_t runs_before;
	struct tsym_setting fail_over;
} given;

static struct tsym_error *split_operands(struct tsym_cli *cli, struct tsym_side *before,
					 struct tsym_side *after)
{
	struct tsym_strings *operands = &cli->operands;
	if (operands->count == 0 && !given.vs)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(operands, "perf.data.old") &&
			       TSYM_VECTOR_PUSH(operands, "perf.data"));
	size_t split = given.vs ? given.runs_before : 1;
	if (split == 0 || split >= operands->count || (!given.vs && operands->count != 2))
		return tsym_error_usage("diff needs BEFORE and AFTER, or BEFORE... --vs AFTER...");

	size_t piped = 0;
	TSYM_FOR_EACH (operand, operands)
		piped += strcmp(*operand, "-") == 0;
	if (piped > 1)
		return tsym_error_usage("only one of BEFORE and AFTER can be standard input");
	before->inputs = (struct tsym_paths){ operands->items, split };
	after->inputs = (struct tsym_paths){ operands->items + split, operands->count - split };
	return NULL;
}

struct plan {
	struct tsym_table_choices table;
	struct tsym_graph_plan graph; // its format is TSYM_GRAPH_NONE for a table
	double most_growth;	      // in percent
};

static struct tsym_error *make_plan(const struct tsym_output *output, struct plan *plan)
{
	TSYM_TRY(tsym_setting_percent(given.fail_over, &plan->most_growth));
	TSYM_TRY(tsym_cli_graph_plan(tsym_general.output, false, &plan->graph));
	plan->table.limit = given.markdown ? ROWS_IN_A_COMMENT : 0;
	TSYM_TRY(tsym_cli_table_choices(output, &plan->table));
	if (plan->table.json && given.markdown)
		return tsym_error_usage("--json and --markdown cannot go together");
	if (plan->graph.format != TSYM_GRAPH_NONE && (plan->table.json || given.markdown))
		return tsym_error_usage("--%s is for the table, and cannot go with a flame graph",
					given.markdown ? "markdown" : "json");
	return NULL;
}

static struct tsym_error *write_result(struct tsym_buffer *out, struct tsym_diff_report report,
				       const struct plan *plan)
{
	if (plan->graph.format != TSYM_GRAPH_NONE)
		return tsym_write_comparison_graph(out, report.diff, &plan->graph);
	if (!plan->table.json && !given.markdown)
		return tsym_write_diff_table(out, report, plan->table.terminal);
	(given.markdown ? tsym_write_diff_markdown : tsym_write_diff_json)(out, report);
	return NULL;
}

static struct tsym_error *announce_verdict(struct tsym_cli *cli, struct tsym_diff_report report)
{
	if (!report.gate || report.gate->outcome == TSYM_GATE_PASSED)
		return NULL;
	TSYM_SCOPED(tsym_buffer) verdict = { 0 };
	tsym_put_gate_verdict(&verdict, report);
	const char *text = tsym_buffer_text(&verdict) ?: "(out of memory)";
	if (tsym_gate_is_undecided(report.gate))
		return tsym_error_input("%s; 'tracesym doctor' tells more", text);
	if (report.gate->outcome == TSYM_GATE_WITHIN_NOISE) {
		tsym_report(&cli->reporter, TSYM_NOTE, "%s", text);
		return NULL;
	}
	const struct tsym_comparison *comparison = report.diff->comparison;
	tsym_cli_say(cli, "%s", text);
	if (comparison->before_runs.count + comparison->after_runs.count == 2)
		tsym_report(&cli->reporter, TSYM_NOTE,
			    "one run a side cannot show how the machine's speed varies; --vs takes "
			    "several");
	cli->check_failed = true;
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	struct plan plan = { 0 };
	TSYM_SCOPED(tsym_side) before = { 0 };
	TSYM_SCOPED(tsym_side) after = { 0 };
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(split_operands(cli, &before, &after));
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	output->holds_only_names = true;
	TSYM_TRY(make_plan(output, &plan));
	config.lines |= plan.graph.format == TSYM_GRAPH_HTML;

	struct tsym_comparison comparison;
	TSYM_SCOPED(tsym_diff) diff = { 0 };
	TSYM_TRY(tsym_cli_load_sides(cli, config, &before, &after, &comparison));
	comparison.is_normalized = given.normalize;
	TSYM_TRY(tsym_comparison_prepare(&comparison));
	TSYM_TRY(tsym_diff_init(&diff, &comparison, plan.table.sort_by_total));

	struct tsym_gate gate = tsym_gate_judge(&diff, plan.most_growth);
	struct tsym_diff_report report = { &diff, given.fail_over.text ? &gate : NULL,
					   plan.table.limit };
	plan.graph.pool = &after.loaders.items[0]->context->pool;
	TSYM_TRY(write_result(&output->buffer, report, &plan));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	tsym_cli_warn_of_health(cli, comparison.before->profile);
	tsym_cli_warn_of_health(cli, comparison.after->profile);
	return announce_verdict(cli, report);
}

static const struct tsym_option options[] = {
	{ "output", 'o', "FILE", "write to FILE; .html or .svg gives a flame graph",
	  .text = &tsym_general.output },
	{ "normalize", 0, NULL, "scale BEFORE to the total of AFTER, to compare shares",
	  .flag = &given.normalize },
	{ "vs", 0, NULL, "the inputs after this are the runs of AFTER", .flag = &given.vs,
	  .position = &given.runs_before },
	{ "fail-over", 0, "P%",
	  "exit 1 if anything grew, beyond noise, by over P% of BEFORE's total",
	  .setting = &given.fail_over },
	{ "markdown", 0, NULL, "print Markdown, for a pull request's comment",
	  .flag = &given.markdown },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_diff = {
	.name = "diff",
	.operands = "[BEFORE AFTER | BEFORE... --vs AFTER...]",
	.summary = "show what changed between two profiles",
	.description =
		"Lists the change in each function's self and total cost, with its noise as a 95%\n"
		"interval. Several runs on a side show how much the machine varies; with one,\n"
		"only the noise of sampling is known. All inputs must have the same unit. With no\n"
		"input, it compares perf.data.old with perf.data.\n"
		"\n"
		"--fail-over measures growth against the total of BEFORE: with a total of 10 s,\n"
		"5% fails if the profile, or any function with its callees, grew by over 0.5 s\n"
		"and by more than noise. It exits 2 if missing names keep it from judging.\n",
	.examples = "tracesym diff\n"
		    "tracesym diff --normalize old.folded new.folded -o diff.html\n"
		    "tracesym diff --fail-over 5% --markdown main-*.data --vs branch-*.data\n",
	.groups = { &output_options, &tsym_table_options, &tsym_graph_options,
		    TSYM_PROFILE_OPTIONS },
	.run = run,
};
