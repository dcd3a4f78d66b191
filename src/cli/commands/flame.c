#include "cli/engine.h"
#include "cli/graph_options.h"
#include "cli/source_options.h"
#include "cli/view_options.h"

static struct {
	bool chart, source, no_timeline;
} given;

static struct tsym_error *make_plan(struct tsym_cli *cli, struct tsym_graph_plan *plan)
{
	const char *path = tsym_general.output;
	TSYM_TRY(tsym_cli_graph_plan(path, given.chart, plan));
	if (plan->format == TSYM_GRAPH_NONE) {
		if (path && tsym_span_find(tsym_span_basename(tsym_span_of(path)), "."))
			return tsym_error_usage(
				"%s ends in neither .html nor .svg; choose with --to", path);
		plan->format = TSYM_GRAPH_HTML;
	}
	if (given.source && plan->format != TSYM_GRAPH_HTML)
		return tsym_error_usage("--source is for the HTML page; an SVG has no room for it");
	if (tsym_cli_graph_is_sized() && plan->format == TSYM_GRAPH_HTML)
		tsym_report(&cli->reporter, TSYM_NOTE,
			    "--width and --min-width apply to SVG; the page fits its window");
	return NULL;
}

static struct tsym_error *load(struct tsym_cli *cli, const struct tsym_graph_plan *plan,
			       struct tsym_loader **ret)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.keep_timeline = plan->chart;
	if (plan->format == TSYM_GRAPH_HTML) {
		config.keep_timeline |= !given.no_timeline;
		config.lines = true;
		if (!config.selection.event) // the viewer has a picker
			config.selection.event = "all";
	}
	config.may_repeat_rows = plan->format != TSYM_GRAPH_HTML; // the page stores each row
	config.ignores_thread_ids = plan->format != TSYM_GRAPH_HTML && !plan->chart;
	TSYM_TRY(tsym_cli_load(&config, tsym_cli_inputs(cli), ret));
	if (plan->chart && (*ret)->profile->first_time == TSYM_NO_TIME)
		tsym_report(&cli->reporter, TSYM_WARNING,
			    "the input has no times, so the chart keeps the order of the input");
	return NULL;
}

static void put_input_name(struct tsym_buffer *out, struct tsym_paths inputs)
{
	struct tsym_span path = tsym_span_of(inputs.items[0]);
	while (tsym_span_take_suffix(&path, "/"))
		continue;
	tsym_put_span(out, tsym_span_is(path, "-") ? TSYM_SPAN("Flame graph")
						   : tsym_span_basename(path));
	if (inputs.count > 1)
		tsym_put_format(out, " and %zu more", inputs.count - 1);
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_graph_plan plan = { 0 };
	struct tsym_source_config source_config;
	TSYM_TRY(make_plan(cli, &plan));
	TSYM_TRY(tsym_cli_source_config(&source_config));
	const char *default_path = plan.format == TSYM_GRAPH_SVG ? "flame.svg" : "flame.html";
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_cli_open_output(cli, default_path, &output));
	output->holds_only_names = !given.source;
	TSYM_TRY(load(cli, &plan, &loader));

	TSYM_SCOPED(tsym_view) view = { 0 };
	TSYM_SCOPED(tsym_buffer) input_name = { 0 };
	plan.pool = &loader->context->pool;
	struct tsym_view_options view_options = tsym_cli_view_options(&loader->context->pool);
	view_options.by_line = plan.format == TSYM_GRAPH_HTML;
	TSYM_TRY(tsym_view_init(&view, loader->profile, view_options));

	TSYM_SCOPED(tsym_source_files) sources = { 0 };
	if (given.source) {
		TSYM_TRY(tsym_source_files_init(&sources, &view));
		TSYM_TRY(tsym_loader_read_sources(loader, &source_config, NULL, &sources));
		TSYM_TRY(tsym_cli_warn_of_sources(cli, &sources));
		plan.sources = &sources;
	}
	put_input_name(&input_name, tsym_cli_inputs(cli));
	TSYM_TRY_ALLOC(tsym_buffer_text(&input_name));
	TSYM_TRY(tsym_write_graph(&output->buffer, &view, input_name.data, &plan));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	if (!tsym_general.output)
		tsym_report(&cli->reporter, TSYM_NOTE, "wrote %s; open it in a browser",
			    default_path);
	tsym_cli_warn_of_health(cli, loader->profile);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, which ends in .html or .svg (flame.html)",
	  .text = &tsym_general.output },
	{ "chart", 0, NULL, "keep the samples of each thread in time order", .flag = &given.chart },
	{ "source", 0, NULL, "put the source code around each sampled line into the page",
	  .flag = &given.source },
	{ "no-timeline", 0, NULL, "leave the samples' times out of the page, and out of memory",
	  .flag = &given.no_timeline },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_flame = {
	.name = "flame",
	.operands = "[INPUT...]",
	.summary = "draw a flame graph, as HTML or SVG",
	.description =
		"Writes one file that needs no network. The HTML page has zoom, search, inverted\n"
		"and icicle views, a timeline of threads, a table of functions with callers,\n"
		"callees and lines, and pickers for thread and event. The SVG is a picture for\n"
		"documents, with zoom and search when it is opened by itself.\n",
	.examples = "tracesym flame perf.data\n"
		    "tracesym flame --source perf.data\n"
		    "tracesym flame perf.data -o cpu.svg --title 'Nightly build'\n"
		    "tracesym flame --chart --time +1,+2 -o startup.svg\n"
		    "tracesym flame --to svg -o - < cpu.folded > cpu.svg\n",
	.groups = { &output_options, &tsym_graph_options, &tsym_source_options,
		    TSYM_PROFILE_OPTIONS },
	.run = run,
};
