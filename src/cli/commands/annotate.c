#include "cli/engine.h"
#include "cli/source_options.h"
#include "write/annotation.h"

#define USUAL_FUNCTIONS 10
#define MOST_CONTEXT 1000000

static struct {
	bool json;
	struct tsym_strings functions;
	struct tsym_setting sort, limit, context;
} given;

struct plan {
	int sort_by_total;
	uint64_t limit;
	struct tsym_annotation_style style;
	struct tsym_source_config sources;
	struct tsym_map names; // that were asked for, as strings of the profile
};

static void plan_deinit(struct plan *plan)
{
	tsym_map_deinit(&plan->names);
}

static struct tsym_error *make_plan(const struct tsym_output *output, struct plan *plan)
{
	static const char *const orders[] = { "self", "total", NULL };
	uint64_t context = TSYM_USUAL_CONTEXT;
	plan->limit = given.json || given.functions.count ? 0 : USUAL_FUNCTIONS;
	TSYM_TRY(tsym_setting_choice(given.sort, orders, &plan->sort_by_total));
	TSYM_TRY(tsym_setting_number(given.limit, 0, UINT32_MAX, &plan->limit));
	TSYM_TRY(tsym_setting_number(given.context, 0, MOST_CONTEXT, &context));
	plan->limit = plan->limit ?: SIZE_MAX;
	plan->style = (struct tsym_annotation_style){
		(uint32_t)context,
		{ tsym_cli_terminal_width(output), tsym_cli_uses_colour(output), "--limit 0" },
	};
	return tsym_cli_source_config(&plan->sources);
}

// Keeps the functions to be shown, and returns how many more the limit leaves out.
static size_t choose_functions(struct tsym_annotation *annotation, const struct plan *plan)
{
	size_t count = 0;
	TSYM_FOR_EACH (function, &annotation->functions) {
		uint32_t name = annotation->files->view->frames.items[function->frame].name;
		bool is_wanted = plan->names.count ? tsym_map_get(&plan->names, name) != TSYM_NO_ID
						   : function->own_code || plan->sort_by_total;
		if (is_wanted && function->total)
			annotation->functions.items[count++] = *function;
	}
	annotation->functions.count = TSYM_MIN(count, plan->limit);
	return count - annotation->functions.count;
}

static struct tsym_error *read_sources(struct tsym_loader *loader, const struct plan *plan,
				       const struct tsym_annotation *annotation,
				       struct tsym_source_files *files)
{
	TSYM_AUTO_FREE bool *is_wanted = calloc(files->list.count + 1, sizeof(*is_wanted));
	TSYM_TRY_ALLOC(is_wanted);
	TSYM_FOR_EACH (function, &annotation->functions) {
		if (function->file != TSYM_NO_ID)
			is_wanted[function->file] = !files->list.items[function->file].lines.count;
	}
	return tsym_loader_read_sources(loader, &plan->sources, is_wanted, files);
}

static struct tsym_error *annotate(struct tsym_buffer *out, struct tsym_loader *loader,
				   const struct plan *plan, struct tsym_source_files *files,
				   uint32_t event)
{
	TSYM_SCOPED(tsym_annotation) annotation = { 0 };
	TSYM_TRY(tsym_annotation_init(&annotation, files, event, plan->sort_by_total));
	size_t left_out = choose_functions(&annotation, plan);
	TSYM_TRY(read_sources(loader, plan, &annotation, files));
	if (given.json) {
		TSYM_FOR_EACH (function, &annotation.functions)
			tsym_write_annotated_json(out, &annotation, function, plan->style.context);
		return NULL;
	}

	tsym_put_text(out, event == files->view->events.items[0] ? "" : "\n");
	tsym_write_annotation_heading(out, &annotation);
	TSYM_FOR_EACH (function, &annotation.functions)
		TSYM_TRY(tsym_write_annotated_text(out, &annotation, function, &plan->style));
	tsym_put_text(out, left_out ? "\n" : "");
	tsym_put_rows_left_out(out, left_out, plan->style.terminal);
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	TSYM_SCOPED(plan) plan = { 0 };
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	TSYM_TRY(make_plan(output, &plan));
	config.lines = true;
	config.may_repeat_rows = config.ignores_thread_ids = true;
	TSYM_TRY(tsym_cli_load(&config, tsym_cli_inputs(cli), &loader));

	TSYM_SCOPED(tsym_view) view = { 0 };
	TSYM_SCOPED(tsym_source_files) files = { 0 };
	TSYM_TRY(tsym_view_init(
		&view, loader->profile,
		(struct tsym_view_options){ .by_line = true, .pool = &loader->context->pool }));
	TSYM_TRY(tsym_source_files_init(&files, &view));
	TSYM_FOR_EACH (wanted, &given.functions) {
		uint32_t name;
		TSYM_TRY(tsym_find_function(&view, *wanted, &name));
		TSYM_TRY_ALLOC(tsym_map_put(&plan.names, name, 0));
	}
	TSYM_FOR_EACH (event, &view.events)
		TSYM_TRY(annotate(&output->buffer, loader, &plan, &files, *event));
	TSYM_TRY(tsym_cli_warn_of_sources(cli, &files));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	tsym_cli_warn_of_health(cli, loader->profile);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "function", 0, "NAME", "this function, in place of the costliest (repeatable)",
	  .list = &given.functions },
	{ "sort", 0, "COST", "order the functions by self or total cost", .setting = &given.sort },
	{ "limit", 'n', "N", "show N functions, or all for 0 (default: 10; with --json, all)",
	  .setting = &given.limit },
	{ "context", 'C', "N", "show N lines around each that has a cost (4)",
	  .setting = &given.context },
	{ "json", 0, NULL, "print one JSON object a line for each function", .flag = &given.json },
	{ "output", 'o', "FILE", "write to FILE instead of standard output",
	  .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_annotate = {
	.name = "annotate",
	.operands = "[INPUT...]",
	.summary = "show source code with the cost of each line",
	.description =
		"Self is the cost of the samples that ended on a line. Total adds what the line\n"
		"called, inlined or not; each callee is named below it, for --function to follow.\n"
		"A file that is not known to be the one that was built is left out, and its lines\n"
		"are listed by number.\n"
		"\n"
		"NAME is a whole name, or a part that only one name has.\n",
	.examples = "tracesym annotate perf.data\n"
		    "tracesym annotate --function parse_line -C 10\n"
		    "tracesym annotate --source-map /builds/app=$HOME/app perf.data\n",
	.groups = { &output_options, &tsym_source_options, TSYM_PROFILE_OPTIONS },
	.unused = { &tsym_shared.lines, &tsym_shared.modules, &tsym_shared.merge_threads },
	.run = run,
};
