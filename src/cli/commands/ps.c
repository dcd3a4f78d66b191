#include <inttypes.h>

#include "analyze/health.h"
#include "cli/engine.h"
#include "write/processes.h"

#define USUAL_LIMIT 10

static struct {
	bool json;
	struct tsym_setting limit;
} given;

// They hold secrets as environments do: "env TOKEN=...".
static bool has_command_lines(const struct tsym_process_tree *tree)
{
	TSYM_FOR_EACH (run, &tree->runs) {
		if (tsym_intern_get(&tree->strings, run->command_line).size)
			return true;
	}
	return false;
}

static struct tsym_error *write_result(struct tsym_cli *cli, struct tsym_output *output,
				       const struct tsym_process_tree *tree, size_t limit)
{
	output->holds_only_names = !has_command_lines(tree);
	struct tsym_terminal terminal = { tsym_cli_terminal_width(output),
					  tsym_cli_uses_colour(output), "--limit 0" };
	if (given.json)
		tsym_write_process_json(&output->buffer, tree, limit);
	else
		TSYM_TRY(tsym_write_process_tables(&output->buffer, tree, limit, terminal));
	return tsym_cli_commit_output(cli, output);
}

struct listing {
	struct tsym_loader *loader;
	struct tsym_filter *filter; // NULL unless names matter
	struct tsym_process_tree tree;
	uint64_t frames, unnamed_frames; // that the patterns have met
};

static void listing_deinit(struct listing *listing)
{
	tsym_process_tree_deinit(&listing->tree);
	tsym_filter_destroy(listing->filter);
	tsym_loader_destroy(listing->loader);
}

static struct tsym_error *passes_filters(struct listing *listing, const struct tsym_record *record,
					 bool *ret)
{
	TSYM_TRY(tsym_loader_selects(listing->loader, record, ret));
	if (!*ret || !listing->filter)
		return NULL;
	struct tsym_resolved_sample sample;
	TSYM_TRY(tsym_loader_name_sample(listing->loader, record, &sample));
	tsym_process_tree_see_event(&listing->tree, record->sample.event);
	const struct tsym_location *locations = listing->loader->profile->locations.items;
	listing->frames += sample.stack.count;
	for (size_t i = 0; i < sample.stack.count; i++)
		listing->unnamed_frames +=
			locations[sample.stack.locations[i]].miss != TSYM_MISS_NONE;
	return tsym_filter_keeps(listing->filter, sample.stack, ret);
}

static struct tsym_error *take_record(void *context, const struct tsym_record *record)
{
	struct listing *listing = context;
	bool passes = true;
	if (listing->tree.is_filtered && record->type == TSYM_RECORD_SAMPLE)
		TSYM_TRY(passes_filters(listing, record, &passes));
	return passes ? tsym_process_tree_accept(&listing->tree, record) : NULL;
}

static struct tsym_error *start_listing(struct listing *listing, struct tsym_loader_config config)
{
	config.selection.pid_count = 0; // those choose subtrees, once the tree is known
	const struct tsym_selection *selection = &config.selection;
	bool has_patterns = tsym_filter_chooses_stacks(&config.filter);
	bool is_filtered = has_patterns || tsym_selection_picks_samples(selection);
	config.read.selects_tasks = is_filtered;
	TSYM_TRY(tsym_loader_create(&config, &listing->loader));
	struct tsym_profile *profile = listing->loader->profile;
	TSYM_TRY(tsym_process_tree_init(&listing->tree, profile, selection->event));
	listing->tree.is_filtered = is_filtered;
	return has_patterns ? tsym_filter_create(&config.filter, profile, &listing->filter) : NULL;
}

static void report_gaps(const struct listing *listing, const struct tsym_reporter *reporter)
{
	const struct tsym_process_tree *tree = &listing->tree;
	if (tree->has_other_events)
		tsym_report(reporter, TSYM_NOTE, "counting event %s; --event chooses another",
			    tree->profile->events.items[tree->event].name);
	struct tsym_health health = { .frames = listing->frames,
				      .named_frames = listing->frames - listing->unnamed_frames };
	if (tsym_health_needs_warning(&health))
		tsym_report(reporter, TSYM_WARNING,
			    "%" PRIu64 " of %" PRIu64
			    " frames have no name for the patterns to match; "
			    "'tracesym doctor' tells more",
			    listing->unnamed_frames, listing->frames);
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	uint64_t limit = USUAL_LIMIT;
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_setting_number(given.limit, 0, UINT32_MAX, &limit));
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));

	TSYM_SCOPED(listing) listing = { 0 };
	TSYM_TRY(start_listing(&listing, config));
	TSYM_TRY(tsym_loader_read(listing.loader, tsym_cli_inputs(cli),
				  (struct tsym_sink){ take_record, &listing }));
	report_gaps(&listing, &cli->reporter);
	TSYM_TRY(tsym_process_tree_finish(&listing.tree, cli->pids.items, cli->pids.count,
					  &cli->reporter));
	return write_result(cli, output, &listing.tree, limit ? limit : SIZE_MAX);
}

static const struct tsym_option options[] = {
	{ "pid", 0, "PID[,PID...]", "only these processes and their descendants",
	  .list = &tsym_shared.pid },
	{ "event", 0, "NAME", "count the samples of this event (default: the first with samples)",
	  .text = &tsym_shared.event },
	{ "limit", 'n', "N", "rank N programs and commands, or all for 0 (default: 10)",
	  .setting = &given.limit },
	{ "json", 0, NULL, "print JSON with exact values", .flag = &given.json },
	{ "output", 'o', "FILE", "write to FILE instead of standard output",
	  .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group own_options = { "Options", options };

const struct tsym_command tsym_command_ps = {
	.name = "ps",
	.operands = "[INPUT...]",
	.summary = "show the process tree, and the commands that cost most",
	.description =
		"Each process is under its parent, with what the input tells of its duration,\n"
		"CPU time and peak memory. 'a => b' is one process that ran a and then b.\n"
		"\n"
		"A process trace gives exact CPU times. In a perf recording they are estimated\n"
		"from cpu-clock or task-clock samples; for other events, samples are counted.\n",
	.examples = "tracesym ps build.upt\n"
		    "tracesym ps --pid 4711 perf.data\n"
		    "tracesym ps --json build.upt | jq '.costliest_programs[0]'\n",
	.groups = { &own_options, TSYM_PROFILE_OPTIONS },
	.unused = { &tsym_shared.weight, &tsym_shared.hide[TSYM_PART_NAME],
		    &tsym_shared.hide[TSYM_PART_MODULE], &tsym_shared.hide[TSYM_PART_FILE],
		    &tsym_shared.only[TSYM_PART_MODULE], &tsym_shared.only[TSYM_PART_FILE],
		    &tsym_shared.merge_threads, &tsym_shared.collapse_recursion, &tsym_shared.lines,
		    &tsym_shared.modules },
	.run = run,
};
