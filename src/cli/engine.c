#include "cli/engine.h"

#include <malloc.h>
#include <sys/stat.h>

#include "analyze/health.h"
#include "base/format.h"

#define LARGE_BLOCK_SIZE (512 << 10)

struct tsym_shared_options tsym_shared;

const struct tsym_option_group tsym_input_options = {
	"Input",
	(const struct tsym_option[]){
		{ "from", 0, "FORMAT",
		  "read this format instead of detecting it; 'tracesym --help' lists them",
		  .text = &tsym_shared.from },
		{ "no-idle", 0, NULL,
		  "drop the stacks of waiting threads (macOS sample, V8) and of idle CPUs (perf "
		  "script)",
		  .flag = &tsym_shared.no_idle },
		{ 0 },
	},
};

const struct tsym_option_group tsym_choosing_options = {
	"Choosing samples",
	(const struct tsym_option[]){
		{ "event", 0, "NAME|all",
		  "this event, or each under a root of its own (default: the first with samples; "
		  "in dump, all)",
		  .text = &tsym_shared.event },
		{ "weight", 0, "period|samples|field:NAME",
		  "weigh a sample by its period (the default), as 1, or by a tracepoint's field",
		  .setting = &tsym_shared.weight },
		{ "pid", 0, "PID[,PID...]", "only these processes", .list = &tsym_shared.pid },
		{ "thread", 0, "TID|NAME", "only this thread; a name may have * and ? (repeatable)",
		  .list = &tsym_shared.thread },
		{ "time", 0, "FROM,TO",
		  "only this time, in seconds on the trace's clock, or with + from the first "
		  "sample; either may be empty",
		  .text = &tsym_shared.time },
		{ "tag", 0, "KEY=VALUE",
		  "only samples with this label or tracepoint field; VALUE may have * and ? "
		  "(repeatable)",
		  .list = &tsym_shared.tag },
		{ "focus", 0, "REGEX", "only stacks with a matching function (repeatable)",
		  .list = &tsym_shared.focus[TSYM_PART_NAME] },
		{ "ignore", 0, "REGEX", "no stacks with a matching function (repeatable)",
		  .list = &tsym_shared.ignore[TSYM_PART_NAME] },
		{ "hide", 0, "REGEX",
		  "remove matching frames; their callers get their cost (repeatable)",
		  .list = &tsym_shared.hide[TSYM_PART_NAME] },
		{ "focus-module", 0, "REGEX", "as --focus, by the module's path",
		  .list = &tsym_shared.focus[TSYM_PART_MODULE] },
		{ "focus-file", 0, "REGEX", "as --focus, by the source file's path",
		  .list = &tsym_shared.focus[TSYM_PART_FILE] },
		{ "ignore-module", 0, "REGEX", "as --ignore, by the module's path",
		  .list = &tsym_shared.ignore[TSYM_PART_MODULE] },
		{ "ignore-file", 0, "REGEX", "as --ignore, by the source file's path",
		  .list = &tsym_shared.ignore[TSYM_PART_FILE] },
		{ "hide-module", 0, "REGEX", "as --hide, by the module's path",
		  .list = &tsym_shared.hide[TSYM_PART_MODULE] },
		{ "hide-file", 0, "REGEX", "as --hide, by the source file's path",
		  .list = &tsym_shared.hide[TSYM_PART_FILE] },
		{ "only-module", 0, "REGEX",
		  "remove all frames but those that match by the module's path",
		  .list = &tsym_shared.only[TSYM_PART_MODULE] },
		{ "only-file", 0, "REGEX",
		  "remove all frames but those that match by the source file's path",
		  .list = &tsym_shared.only[TSYM_PART_FILE] },
		{ "merge-threads", 0, NULL, "add all threads together, with no thread frame",
		  .flag = &tsym_shared.merge_threads },
		{ "collapse-recursion", 0, NULL, "show a function that calls itself as one frame",
		  .flag = &tsym_shared.collapse_recursion },
		{ 0 },
	},
};

const struct tsym_option_group tsym_naming_options = {
	"Showing names",
	(const struct tsym_option[]){
		{ "lines", 0, NULL, "add the file and line to each frame",
		  .flag = &tsym_shared.lines },
		{ "modules", 0, NULL, "put each frame's module before its name",
		  .flag = &tsym_shared.modules },
		{ "full-names", 0, NULL,
		  "keep parameter lists, and keep clones and JIT tiers apart",
		  .flag = &tsym_shared.full_names },
		{ "no-demangle", 0, NULL, "show names as they are stored",
		  .flag = &tsym_shared.no_demangle },
		{ "no-inline", 0, NULL, "give inlined calls no frames of their own",
		  .flag = &tsym_shared.no_inline },
		{ 0 },
	},
};

const struct tsym_option_group tsym_finding_options = {
	"Finding names",
	(const struct tsym_option[]){
		{ "snapshot", 0, "DIR|FILE", "take every file from this snapshot (repeatable)",
		  .list = &tsym_shared.snapshot },
		{ "sysroot", 0, "DIR", "look for the traced machine's files under DIR",
		  .text = &tsym_shared.sysroot },
		{ "debug-dir", 0, "DIR", "also look here for binaries and debug files (repeatable)",
		  .list = &tsym_shared.debug_dir },
		{ "maps", 0, "[PID=]FILE",
		  "a saved /proc/PID/maps, for load addresses that the input lacks (repeatable)",
		  .list = &tsym_shared.maps },
		{ "jit-map", 0, "[PID=]FILE",
		  "a process's perf map or jitdump, on your word (repeatable)",
		  .list = &tsym_shared.jit_map },
		{ "kallsyms", 0, "FILE", "the traced kernel's /proc/kallsyms",
		  .text = &tsym_shared.kallsyms },
		{ "vmlinux", 0, "FILE", "the traced kernel, for its lines and inlined calls",
		  .text = &tsym_shared.vmlinux },
		{ "debuginfod", 0, NULL, "fetch missing files from $DEBUGINFOD_URLS",
		  .flag = &tsym_shared.debuginfod },
		{ "no-cache", 0, NULL, "neither read nor write the symbol cache",
		  .flag = &tsym_shared.no_cache },
		{ 0 },
	},
};

static struct tsym_error *parse_pids(struct tsym_cli *cli)
{
	cli->pids.count = 0;
	TSYM_FOR_EACH (list, &tsym_shared.pid) {
		struct tsym_span rest = tsym_span_of(*list);
		do {
			uint64_t pid;
			struct tsym_span text = tsym_span_trim(tsym_span_take_until(&rest, ','));
			if (!tsym_parse_decimal(text, &pid) || pid > INT32_MAX)
				return tsym_error_usage("--pid takes process IDs, not '%s'", *list);
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&cli->pids, (int32_t)pid));
		} while (rest.size);
	}
	return NULL;
}

static struct tsym_error *read_selection(struct tsym_cli *cli, struct tsym_selection *ret)
{
	static const char *const weights[] = { "period", "samples", "field:NAME", NULL };
	int weight = 0;
	struct tsym_span field = tsym_span_of(tsym_shared.weight.text);
	bool is_field = tsym_span_take_prefix(&field, "field:") && field.size;
	if (!is_field)
		TSYM_TRY(tsym_setting_choice(tsym_shared.weight, weights, &weight));
	TSYM_FOR_EACH (tag, &tsym_shared.tag) {
		if (**tag == '=' || !strchr(*tag, '='))
			return tsym_error_usage("--tag takes KEY=VALUE, not '%s'", *tag);
	}
	TSYM_TRY(parse_pids(cli));

	struct tsym_strings threads = tsym_shared.thread;
	*ret = (struct tsym_selection){ .event = tsym_shared.event,
					.count_samples = weight == 1,
					.weight_tag = is_field ? field.data : NULL,
					.tags = tsym_shared.tag.items,
					.tag_count = tsym_shared.tag.count,
					.pids = cli->pids.items,
					.pid_count = cli->pids.count,
					.threads = threads.items,
					.thread_count = threads.count };
	const char *time = tsym_shared.time;
	return time ? tsym_selection_parse_time(ret, "--time", time) : NULL;
}

static struct tsym_patterns patterns_of(const char *option, struct tsym_strings values)
{
	return (struct tsym_patterns){ values.items, values.count, option };
}

#define RULES(part, suffix)                                                                        \
	[part] = { patterns_of("--focus" suffix, tsym_shared.focus[part]),                         \
		   patterns_of("--ignore" suffix, tsym_shared.ignore[part]),                       \
		   patterns_of("--hide" suffix, tsym_shared.hide[part]),                           \
		   patterns_of("--only" suffix, tsym_shared.only[part]) }

static struct tsym_filter_config read_filter(void)
{
	return (struct tsym_filter_config){
		.rules = { RULES(TSYM_PART_NAME, ""), RULES(TSYM_PART_MODULE, "-module"),
			   RULES(TSYM_PART_FILE, "-file") },
		.collapse_recursion = tsym_shared.collapse_recursion,
		.no_inline = tsym_shared.no_inline,
		.merge_threads = tsym_shared.merge_threads,
	};
}

static struct tsym_error *find_cache_dir(struct tsym_cli *cli)
{
	const char *chosen = getenv("TRACESYM_CACHE_DIR");
	const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (cli->cache_dir || tsym_shared.no_cache || (chosen && !*chosen))
		return NULL;

	if (chosen)
		cli->cache_dir = strdup(chosen);
	else if (caches && caches[0] == '/')
		cli->cache_dir = tsym_format("%s/tracesym", caches);
	else if (home && home[0] == '/')
		cli->cache_dir = tsym_format("%s/.cache/tracesym", home);
	else
		return NULL;
	TSYM_TRY_ALLOC(cli->cache_dir);
	return NULL;
}

static struct tsym_error *read_finding(struct tsym_cli *cli, struct tsym_loader_config *config)
{
	TSYM_TRY(find_cache_dir(cli));
	struct tsym_strings debug_dirs = tsym_shared.debug_dir;
	struct tsym_strings maps = tsym_shared.maps;
	config->context.files = (struct tsym_registry_config){
		.sysroot = tsym_shared.sysroot,
		.debug_dirs = debug_dirs.items,
		.debug_dir_count = debug_dirs.count,
		.kallsyms = tsym_shared.kallsyms,
		.vmlinux = tsym_shared.vmlinux,
		.jit_maps = tsym_shared.jit_map.items,
		.jit_map_count = tsym_shared.jit_map.count,
		.cache_dir = cli->cache_dir,
		.debuginfod = tsym_shared.debuginfod,
		.trusts_paths = !cli->command, // as the tools do that the adapters replace
		.reporter = &cli->reporter,
	};
	config->maps = (struct tsym_paths){ maps.items, maps.count };
	return NULL;
}

struct tsym_error *tsym_cli_choose_snapshots(struct tsym_cli *cli, struct tsym_paths inputs,
					     struct tsym_context_config *config)
{
	struct tsym_strings *all = &cli->snapshots;
	all->count = 0;
	TSYM_FOR_EACH (given, &tsym_shared.snapshot)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(all, *given));
	for (size_t i = 0; i < inputs.count; i++) {
		bool is_packed = false;
		TSYM_TRY(tsym_is_packed_snapshot(inputs.items[i], &is_packed));
		TSYM_TRY_ALLOC(!is_packed || TSYM_VECTOR_PUSH(all, inputs.items[i]));
	}
	config->snapshot = all->count ? all->items[0] : NULL;
	config->more_snapshots = all->count ? all->items + 1 : NULL;
	config->more_snapshot_count = all->count ? all->count - 1 : 0;
	return NULL;
}

static bool reads_traces(const struct tsym_cli *cli)
{
	TSYM_FOR_EACH (offered, &cli->options) {
		if (offered->group == &tsym_input_options)
			return true;
	}
	return false;
}

static enum tsym_name_style read_name_style(void)
{
	if (tsym_shared.no_demangle)
		return TSYM_NAME_RAW;
	return tsym_shared.full_names ? TSYM_NAME_FULL : TSYM_NAME_SHORT;
}

// Much of what naming takes is mapped files, which cannot reuse freed heap.
static void give_back_free_heap(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

struct tsym_error *tsym_cli_config(struct tsym_cli *cli, struct tsym_loader_config *ret)
{
	uint64_t jobs = 0;
	TSYM_TRY(tsym_setting_number(tsym_general.jobs, 1, TSYM_MOST_JOBS, &jobs));
	struct tsym_loader_config config = {
		.format = tsym_shared.from,
		.read.no_idle = tsym_shared.no_idle,
		.filter = read_filter(),
		.no_inline = tsym_shared.no_inline,
		.lines = tsym_shared.lines,
		.name_style = read_name_style(),
		.merges_clones = cli->command && read_name_style() == TSYM_NAME_SHORT,
		.context.jobs = (unsigned)jobs,
		.before_naming = give_back_free_heap,
		.reporter = &cli->reporter,
	};
	TSYM_TRY(read_selection(cli, &config.selection));
	TSYM_TRY(read_finding(cli, &config));
	TSYM_TRY(tsym_cli_choose_snapshots(
		cli,
		(struct tsym_paths){ cli->operands.items,
				     reads_traces(cli) ? cli->operands.count : 0 },
		&config.context));
	*ret = config;
	return NULL;
}

struct tsym_paths tsym_cli_inputs(const struct tsym_cli *cli)
{
	static const char *const standard_input = "-", *const usual_recording = "perf.data";
	if (cli->operands.count)
		return (struct tsym_paths){ cli->operands.items, cli->operands.count };

	struct stat status;
	bool is_fed =
		fstat(STDIN_FILENO, &status) == 0 &&
		(S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode));
	return (struct tsym_paths){ is_fed ? &standard_input : &usual_recording, 1 };
}

// glibc raises this threshold as large blocks are freed. Tables that have grown or are done with
// would then stay in the heap, and add a fifth to the peak of memory. Batches of addresses are
// better off without this: each reuses the blocks of the last.
static void keep_large_blocks_off_the_heap(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_SIZE);
#endif
}

struct tsym_error *tsym_cli_load(const struct tsym_loader_config *config, struct tsym_paths inputs,
				 struct tsym_loader **ret)
{
	keep_large_blocks_off_the_heap();
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_loader_create(config, &loader));
	TSYM_TRY(tsym_loader_load(loader, inputs));
	*ret = TSYM_MOVE(loader);
	return NULL;
}

static struct tsym_error *report_health(struct tsym_cli *cli, const struct tsym_profile *profile)
{
	TSYM_SCOPED(tsym_health) health = { 0 };
	if (!tsym_general.quiet)
		TSYM_TRY(tsym_health_measure(profile, &health));
	// Any gap may be why a check has failed.
	if (cli->check_failed ? tsym_health_is_perfect(&health)
			      : !tsym_health_needs_warning(&health))
		return NULL;

	TSYM_SCOPED(tsym_buffer) summary = { 0 };
	tsym_put_health_summary(&summary, &health, profile);
	TSYM_TRY_ALLOC(tsym_buffer_text(&summary));
	tsym_report(&cli->reporter, TSYM_WARNING, "%s; 'tracesym doctor' tells more", summary.data);
	return NULL;
}

void tsym_cli_warn_of_health(struct tsym_cli *cli, const struct tsym_profile *profile)
{
	struct tsym_error *err = report_health(cli, profile);
	if (err)
		tsym_report(&cli->reporter, TSYM_WARNING, "the result was not checked for gaps: %s",
			    err->message);
	tsym_error_destroy(err);
}

void tsym_cli_warn_of_module(struct tsym_cli *cli, const char *what,
			     const struct tsym_diagnosis *diagnosis)
{
	TSYM_SCOPED(tsym_buffer) remedy = { 0 };
	if (diagnosis->remedy)
		cli->reporter.put_remedy(&remedy, diagnosis->remedy, diagnosis->remedy_subject);
	tsym_report(&cli->reporter, TSYM_WARNING, "frames in %s have no name: %s%s%.*s", what,
		    diagnosis->detail, remedy.size ? "; " : "",
		    TSYM_SPAN_ARGS(tsym_buffer_span(&remedy)));
}
