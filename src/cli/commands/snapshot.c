// tracesym snapshot: saves all that naming needs, for later or for another machine.
#include <sys/stat.h>

#include "base/format.h"
#include "cli/engine.h"
#include "cli/live.h"
#include "codec/tar.h"
#include "pipeline/trace/save_snapshot.h"
#include "symbols/snapshot/folder.h"

static struct {
	bool kernel, pre;
	struct tsym_strings pid;
} given;

// Looking at a pipe would use up its start, so a pipe holds a trace unless --from says otherwise.
static struct tsym_error *is_maps_file(const char *path, const char *format_name, bool *ret)
{
	struct stat status;
	*ret = format_name && strcmp(format_name, "maps") == 0;
	if (format_name || strcmp(path, "-") == 0 || stat(path, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return NULL;
	bool is_packed = false;
	TSYM_TRY(tsym_is_packed_snapshot(path, &is_packed));
	if (is_packed)
		return NULL;
	if (tsym_pid_of_maps_path(path) != TSYM_NO_PID) {
		*ret = true;
		return NULL;
	}
	TSYM_AUTO(tsym_input) input = NULL;
	const struct tsym_reader_format *format;
	TSYM_TRY(tsym_input_open(path, &input));
	TSYM_TRY(tsym_reader_format_detect(input, &format));
	*ret = strcmp(format->name, "maps") == 0;
	return NULL;
}

// Sorts the sources into processes and traces.
static struct tsym_error *add_sources(struct tsym_cli *cli, struct tsym_loader *loader,
				      struct tsym_paths *traces)
{
	struct tsym_processes *processes = &loader->processes;
	const struct tsym_loader_config *config = &loader->config;
	if (given.pid.count && cli->operands.count)
		return tsym_error_usage(
			"--pid names a running process, so it cannot go with a SOURCE");
	TSYM_TRY(tsym_cli_add_live_processes(&given.pid, processes));

	bool is_maps = false;
	if (cli->operands.count == 1)
		TSYM_TRY(is_maps_file(cli->operands.items[0], config->format, &is_maps));
	if (is_maps)
		TSYM_TRY(tsym_processes_add_file(processes, TSYM_NO_PID, cli->operands.items[0]));
	else
		*traces = (struct tsym_paths){ cli->operands.items, cli->operands.count };
	// Reading a trace adds those itself.
	return config->maps.count && !traces->count
		       ? tsym_processes_add_given(processes, config->maps)
		       : NULL;
}

// A pipe is read twice, so it is copied to a file first.
struct spool {
	struct tsym_input *input;
	char *path;
};

static void spool_deinit(struct spool *spool)
{
	tsym_input_destroy(spool->input);
	free(spool->path);
}

static struct tsym_error *spool_if_piped(struct spool *spool, struct tsym_snapshot_trace *trace)
{
	struct stat status;
	if (strcmp(trace->path, "-") != 0 &&
	    (stat(trace->path, &status) < 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return NULL;
	if (spool->input)
		return tsym_error_usage(
			"only one of the traces in a packed snapshot can come from a pipe");
	TSYM_TRY(tsym_input_open(trace->path, &spool->input));
	TSYM_TRY(tsym_input_make_seekable(spool->input));
	TSYM_TRY_ALLOC(trace->path = spool->path =
			       tsym_format("/proc/self/fd/%d", tsym_input_fd(spool->input)));
	return NULL;
}

static struct tsym_error *save_packed(struct tsym_cli *cli, struct tsym_loader *loader,
				      struct tsym_paths inputs)
{
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_AUTO_FREE struct tsym_traces traces = { 0 };
	TSYM_AUTO_FREE struct tsym_strings paths = { 0 };
	TSYM_SCOPED(spool) spool = { 0 };
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	TSYM_TRY(tsym_loader_list_traces(loader, inputs, &traces));
	TSYM_FOR_EACH (trace, &traces) {
		trace->name = strcmp(trace->name, "-") == 0 ? trace->name : trace->path;
		TSYM_TRY(spool_if_piped(&spool, trace));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&paths, trace->path));
	}
	TSYM_TRY(tsym_gather_files(loader, (struct tsym_paths){ paths.items, paths.count },
				   given.kernel));
	TSYM_TRY(tsym_cli_check_strict(cli));
	return tsym_save_gathered(
		loader,
		(struct tsym_snapshot_plan){ tsym_general.output, .packed = output,
					     .traces = traces.items, .trace_count = traces.count });
}

static struct tsym_error *save(struct tsym_cli *cli, struct tsym_loader *loader,
			       struct tsym_paths traces, const char *path)
{
	struct tsym_processes *processes = &loader->processes;
	bool pre = given.pre, kernel = given.kernel;
	if (pre && (processes->maps.count != 1 || traces.count || kernel))
		return tsym_error_usage("--pre holds one process: give one maps file or one --pid");

	if (tsym_is_tar_name(path))
		return pre ? tsym_error_usage("--pre writes a directory, not an archive")
			   : save_packed(cli, loader, traces);
	TSYM_TRY(tsym_folder_check(path)); // before the long part
	if (!pre)
		TSYM_TRY(tsym_gather_files(loader, traces, kernel));
	TSYM_TRY(tsym_cli_check_strict(cli));
	return pre ? tsym_save_pre(loader, NULL, 0, path)
		   : tsym_save_gathered(loader, (struct tsym_snapshot_plan){ path });
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.context.files.lists_used_files = true;
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_loader_create(&config, &loader));
	const struct tsym_processes *processes = &loader->processes;
	struct tsym_paths traces = { 0 };
	TSYM_TRY(add_sources(cli, loader, &traces));
	if (!traces.count && !processes->maps.count && !given.kernel)
		return tsym_error_usage("say what to save: a trace, a maps file or --pid PID");

	const char *source = traces.count	     ? traces.items[0]
			     : processes->maps.count ? processes->maps.items[0].path
						     : "kernel";
	TSYM_AUTO_FREE char *default_path =
		tsym_default_snapshot_path(source, given.pre ? ".pre" : ".snapshot");
	TSYM_TRY_ALLOC(default_path);
	const char *path = tsym_general.output;
	return save(cli, loader, traces, path ? path : default_path);
}

static const struct tsym_option options[] = {
	{ "output", 'o', "DIR|FILE",
	  "a new or empty directory (default: app.snapshot for app.data), or FILE.tar.zst",
	  .text = &tsym_general.output },
	{ "pid", 'p', "PID", "save this running process; may be repeated", .list = &given.pid },
	{ "kernel", 'k', NULL, "save the kernel's symbols even if no sample needs them",
	  .flag = &given.kernel },
	{ "pre", 0, NULL, "write Chromium's .pre layout of 2012, which holds names only",
	  .flag = &given.pre },
	{ 0 },
};

static const struct tsym_option_group group = { "Options", options };

const struct tsym_command tsym_command_snapshot = {
	.name = "snapshot",
	.operands = "[SOURCE...]",
	.summary = "save all that naming needs, for later or for another machine",
	.description =
		"Copies the binaries, debug files, kernel symbols and JIT maps that SOURCE needs\n"
		"into a directory. SOURCE is a trace or a copy of /proc/PID/maps; --pid takes a\n"
		"running process. Give the directory to any command as --snapshot, and it names\n"
		"addresses as it would have here and now.\n"
		"\n"
		"With -o FILE.tar.zst, the trace and its snapshot are packed into one file, which\n"
		"every command takes as its input.\n",
	.examples = "tracesym snapshot perf.data -o run.tar.zst\n"
		    "tracesym flame run.tar.zst\n"
		    "tracesym snapshot perf.data -o run.snapshot\n"
		    "tracesym flame perf.data --snapshot run.snapshot\n"
		    "tracesym snapshot --pid 4242 -o app.snapshot\n"
		    "tracesym addr --snapshot app.snapshot < addresses.txt\n",
	.groups = { &group, &tsym_input_options, &tsym_finding_options },
	.run = run,
};
