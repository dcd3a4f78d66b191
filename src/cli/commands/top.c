#include "write/top.h"
#include "cli/engine.h"
#include "cli/table_options.h"

static struct {
	const char *callers, *callees;
	struct tsym_setting by;
} given;

enum by { BY_FUNCTION, BY_LINE };

struct plan {
	enum tsym_grouping grouping;
	const char *tag;
	bool lines;
	struct tsym_table_choices table;
	struct question {
		enum tsym_relation relation;
		const char *wanted;
		uint32_t function;
	} questions[2]; // each gives a table for each event
	size_t question_count;
};

static void add_question(struct plan *plan, enum tsym_relation relation, const char *wanted)
{
	if (wanted)
		plan->questions[plan->question_count++] = (struct question){ relation, wanted };
}

static struct tsym_error *read_grouping(struct plan *plan)
{
	static const char *const choices[] = { "function", "line", "module",  "file", "thread",
					       "process",  "cpu",  "tag:KEY", NULL };
	static const enum tsym_grouping groupings[] = { TSYM_BY_FUNCTION, TSYM_BY_FUNCTION,
							TSYM_BY_MODULE,	  TSYM_BY_FILE,
							TSYM_BY_THREAD,	  TSYM_BY_PROCESS,
							TSYM_BY_CPU,	  TSYM_BY_TAG };
	struct tsym_span key = tsym_span_of(given.by.text);
	if (tsym_span_take_prefix(&key, "tag:") && key.size) {
		plan->grouping = TSYM_BY_TAG;
		plan->tag = key.data;
		return NULL;
	}
	int by = tsym_shared.lines ? BY_LINE : BY_FUNCTION;
	TSYM_TRY(tsym_setting_choice(given.by, choices, &by));
	plan->grouping = groupings[by];
	plan->lines = by == BY_LINE;
	return NULL;
}

static struct tsym_error *make_plan(const struct tsym_output *output, struct plan *plan)
{
	TSYM_TRY(read_grouping(plan));
	add_question(plan, TSYM_RELATION_CALLERS, given.callers);
	add_question(plan, TSYM_RELATION_CALLEES, given.callees);
	if (plan->question_count && !tsym_groups_frames(plan->grouping))
		return tsym_error_usage(
			"callers and callees cannot be listed by %s; use --by %s with --focus",
			given.by.text, given.by.text);

	plan->table.sort_by_total = plan->question_count > 0;
	plan->question_count = TSYM_MAX(plan->question_count, 1);
	return tsym_cli_table_choices(output, &plan->table);
}

static struct tsym_error *answer(struct tsym_buffer *out, const struct tsym_view *view,
				 const struct plan *plan, uint32_t event,
				 const struct question *question)
{
	struct tsym_top_request request = {
		.event = event,
		.grouping = plan->grouping,
		.relation = question->relation,
		.function = question->function,
		.sort_by_total = plan->table.sort_by_total,
		.tag = plan->tag,
	};
	TSYM_SCOPED(tsym_top) top = { 0 };
	TSYM_TRY(tsym_top_init(&top, view, request));
	if (plan->table.json) {
		tsym_write_top_json(out, &top, plan->table.limit);
		return NULL;
	}
	if (event != view->events.items[0] || question != plan->questions)
		tsym_put_char(out, '\n');
	return tsym_write_top_table(out, &top, plan->table.limit, plan->table.terminal);
}

static struct tsym_error *answer_all(struct tsym_buffer *out, const struct tsym_view *view,
				     struct plan *plan)
{
	for (size_t i = 0; i < plan->question_count; i++) {
		struct question *question = &plan->questions[i];
		if (question->wanted)
			TSYM_TRY(tsym_find_function(view, question->wanted, &question->function));
	}
	TSYM_FOR_EACH (event, &view->events) {
		for (size_t i = 0; i < plan->question_count; i++)
			TSYM_TRY(answer(out, view, plan, *event, &plan->questions[i]));
	}
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	struct plan plan = { 0 };
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	output->holds_only_names = true;
	TSYM_TRY(make_plan(output, &plan));
	config.lines = plan.lines || plan.grouping == TSYM_BY_FILE;
	config.kept_tag = plan.tag;
	config.keeps_cpu = plan.grouping == TSYM_BY_CPU;
	config.may_repeat_rows = true;
	config.ignores_thread_ids = tsym_groups_frames(plan.grouping);
	TSYM_TRY(tsym_cli_load(&config, tsym_cli_inputs(cli), &loader));

	TSYM_SCOPED(tsym_view) view = { 0 };
	TSYM_TRY(tsym_view_init(
		&view, loader->profile,
		(struct tsym_view_options){ .lines = plan.lines, .pool = &loader->context->pool }));
	TSYM_TRY(answer_all(&output->buffer, &view, &plan));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	tsym_cli_warn_of_health(cli, loader->profile);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "by", 0, "WHAT",
	  "a row for each function (default), line, module, file, thread, process, cpu or tag:KEY",
	  .setting = &given.by },
	{ "callers", 0, "FUNCTION", "split the cost of FUNCTION by what called it",
	  .text = &given.callers },
	{ "callees", 0, "FUNCTION", "split the cost of FUNCTION by what it called",
	  .text = &given.callees },
	{ "output", 'o', "FILE", "write to FILE instead of standard output",
	  .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_top = {
	.name = "top",
	.operands = "[INPUT...]",
	.summary = "rank functions, lines, modules or threads by cost",
	.description =
		"Self is the cost of the samples that ended in a function. Total adds what it\n"
		"called, and counts a recursive function once in each stack. Percentages are of\n"
		"the whole event, and each event gets a table of its own.\n"
		"\n"
		"FUNCTION is a whole name, or a part that only one name has.\n",
	.examples = "tracesym top perf.data\n"
		    "tracesym top --by line --focus '^parse_' perf.data\n"
		    "tracesym top --callers malloc perf.data\n"
		    "tracesym top --by tag:route cpu.pb.gz\n"
		    "tracesym top --json -n 5 cpu.pb.gz | jq '.rows[].function'\n",
	.groups = { &output_options, &tsym_table_options, TSYM_PROFILE_OPTIONS },
	.unused = { &tsym_shared.modules },
	.run = run,
};
