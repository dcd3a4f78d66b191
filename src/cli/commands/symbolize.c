// tracesym symbolize: copies a log, and names the frames in it.
#include <inttypes.h>

#include "api/target.h"
#include "cli/engine.h"
#include "cli/live.h"
#include "codec/json.h"
#include "codec/text.h"
#include "pipeline/logs/symbolize.h"

static struct {
	bool json;
	struct tsym_strings exe, pid;
} given;

static void warn_of_unnamed(struct tsym_cli *cli, const struct tsym_symbolizing *job)
{
	uint64_t total = 0;
	enum tsym_miss commonest = TSYM_MISS_NONE;
	for (enum tsym_miss miss = 0; miss < TSYM_MISS_COUNT; miss++) {
		total += job->unnamed[miss];
		commonest = job->unnamed[miss] > job->unnamed[commonest] ? miss : commonest;
	}
	if (!total)
		return;
	struct tsym_diagnosis diagnosis = { 0 };
	if (job->first_unnamed)
		diagnosis = tsym_module_diagnosis(job->first_unnamed);
	if (diagnosis.detail)
		tsym_cli_warn_of_module(cli, tsym_module_spec(job->first_unnamed)->path,
					&diagnosis);
	tsym_report(&cli->reporter, TSYM_WARNING,
		    "%" PRIu64 " of %" PRIu64 " frames have no name; mostly, %s%s", total,
		    job->frames, tsym_miss_text(commonest),
		    commonest == TSYM_MISS_OTHER_KERNEL ? "; add --kallsyms FILE or --vmlinux FILE"
							: "");
}

static struct tsym_error *open_target(struct tsym_cli *cli, struct tsym_target **ret)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.context.files.takes_any_slice = true;
	struct tsym_batch_config batch =
		tsym_target_defaults(config.name_style, !config.no_inline,
				     given.json ? tsym_put_json_string : tsym_put_printable);
	batch.wanted.columns = true;
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(tsym_target_create(&config.context, &batch, &target));
	if (given.pid.count + config.maps.count > 1)
		return tsym_error_usage(
			"bare addresses are of one process: give one --pid or --maps");
	TSYM_TRY(tsym_cli_add_live_processes(&given.pid, &target->processes));
	if (!given.pid.count)
		TSYM_TRY(tsym_processes_add_given(&target->processes, config.maps));
	*ret = TSYM_MOVE(target);
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_AUTO(tsym_placer) placer = NULL;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(open_target(cli, &target));
	struct tsym_placer_config config = { &target->processes,
					     { given.exe.items, given.exe.count },
					     .places_jit_code = true };
	TSYM_TRY(tsym_placer_create(&config, &placer));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));

	struct tsym_symbolizing job = { placer, &target->batch, &output->buffer, output,
					given.json };
	for (size_t i = 0; i < TSYM_MAX(cli->operands.count, 1); i++) {
		TSYM_AUTO(tsym_input) input = NULL;
		TSYM_TRY(tsym_input_open(cli->operands.count ? cli->operands.items[i] : "-",
					 &input));
		TSYM_TRY(tsym_symbolize(&job, input));
	}
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	warn_of_unnamed(cli, &job);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "exe", 'e', "FILE",
	  "use this binary for frames of its name or build ID, and for bare addresses (repeatable)",
	  .list = &given.exe },
	{ "pid", 'p', "PID", "bare addresses are in this running process", .list = &given.pid },
	{ "json", 0, NULL, "print one JSON object for each stack, and no other text",
	  .flag = &given.json },
	{ "output", 'o', "FILE", "write to FILE", .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group group = { "Options", options };

const struct tsym_command tsym_command_symbolize = {
	.name = "symbolize",
	.operands = "[FILE...]",
	.summary = "copy a log, and name the frames in it",
	.description =
		"Copies FILE or standard input, and adds the function, file and line to each\n"
		"frame. All other text passes unchanged, and a pipe is answered as it comes.\n"
		"\n"
		"It knows sanitizer reports, glibc's backtraces, LLVM's symbolizer markup, kernel\n"
		"oopses, Android tombstones, systemd-coredump's entries, Apple's .crash and .ips\n"
		"reports, and bare addresses with maps. Without a build ID, a binary is used only\n"
		"if the frames fit its code.\n",
	.examples = "./app 2>&1 | tracesym symbolize\n"
		    "journalctl -f | tracesym symbolize --debuginfod\n"
		    "dmesg | tracesym symbolize --vmlinux vmlinux\n"
		    "tracesym symbolize tombstone_00 --debug-dir obj/local/arm64-v8a\n",
	.groups = { &group, &tsym_naming_options, &tsym_finding_options },
	.unused = { &tsym_shared.lines, &tsym_shared.modules },
	.run = run,
};
