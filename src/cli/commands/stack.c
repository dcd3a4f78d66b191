// tracesym stack: the stack of each thread, in a core or in a running process.
#include "cli/engine.h"
#include "pipeline/live/capture.h"
#include "write/thread_stacks.h"

static struct {
	bool json;
	struct tsym_setting pid;
} given;

struct job {
	struct tsym_loader *loader;
	struct tsym_output *output;
	struct tsym_thread_stacks stacks;
};

static void job_deinit(struct job *job)
{
	tsym_thread_stacks_deinit(&job->stacks);
	tsym_output_destroy(job->output);
	tsym_loader_destroy(job->loader);
}

static struct tsym_error *add_thread(void *context, const struct tsym_record *record)
{
	struct job *job = context;
	if (record->type != TSYM_RECORD_SAMPLE)
		return NULL;
	const struct tsym_user_state *user = record->sample.user;
	struct tsym_resolved_sample sample;
	TSYM_TRY(tsym_loader_name_sample(job->loader, record, &sample));
	return tsym_thread_stacks_add(&job->stacks, sample.thread,
				      user ? user->fault : (struct tsym_fatal_signal){ 0 },
				      sample.frames, sample.stack, sample.truncation);
}

static struct tsym_error *read_live(struct tsym_cli *cli, struct job *job)
{
	struct tsym_loader *loader = job->loader;
	uint64_t pid = 0;
	TSYM_TRY(tsym_setting_number(given.pid, 1, INT32_MAX, &pid));
	TSYM_SCOPED(tsym_capture) capture = { 0 };
	TSYM_TRY(tsym_capture_take(&capture, (int32_t)pid, &cli->reporter));
	// The first thread is the main one, unless that has ended and has no maps.
	TSYM_TRY(tsym_processes_add_live(&loader->processes, capture.process.threads.items->tid));
	TSYM_TRY(tsym_processes_copy_to(&loader->processes, loader->machine));
	return tsym_stopped_process_emit(&capture.process, loader->profile,
					 &(struct tsym_sink){ add_thread, job });
}

static struct tsym_error *warn_of_missing_files(struct tsym_cli *cli,
						const struct tsym_profile *profile)
{
	TSYM_AUTO_FREE bool *has_warned = calloc(profile->modules.count, sizeof(*has_warned));
	TSYM_TRY_ALLOC(has_warned);
	TSYM_FOR_EACH (location, &profile->locations) {
		const struct tsym_profile_module *module =
			&profile->modules.items[location->module];
		if (!location->miss || !module->diagnosis.detail || has_warned[location->module])
			continue;
		has_warned[location->module] = true;
		tsym_cli_warn_of_module(cli, module->label, &module->diagnosis);
	}
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	if (cli->operands.count + (given.pid.text != NULL) != 1)
		return tsym_error_usage("give one core file, or --pid PID");
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.format = "core";
	config.lines = config.keeps_symbols = true;
	TSYM_SCOPED(job) job = { 0 };
	TSYM_TRY(tsym_loader_create(&config, &job.loader));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &job.output));
	TSYM_TRY(given.pid.text ? read_live(cli, &job)
				: tsym_loader_read(job.loader, tsym_cli_inputs(cli),
						   (struct tsym_sink){ add_thread, &job }));
	TSYM_TRY(tsym_cli_check_strict(cli));
	(given.json ? tsym_write_thread_stacks_json : tsym_write_thread_stacks)(
		&job.output->buffer, job.loader->profile, &job.stacks);
	TSYM_TRY(warn_of_missing_files(cli, job.loader->profile));
	return tsym_cli_commit_output(cli, job.output);
}

static const struct tsym_option options[] = {
	{ "pid", 'p', "PID", "this running process, in place of a core", .setting = &given.pid },
	{ "json", 0, NULL, "print one JSON object for each distinct stack", .flag = &given.json },
	{ "output", 'o', "FILE", "write to FILE", .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group group = { "Options", options };

const struct tsym_command tsym_command_stack = {
	.name = "stack",
	.operands = "[CORE]",
	.summary = "show the stack of each thread, in a core or a running process",
	.description =
		"Unwinds every thread, and names its frames with their inlined calls and lines.\n"
		"The thread that faulted comes first, and equal stacks are shown once. CORE is\n"
		"from the kernel or from gcore, and may be compressed.\n"
		"\n"
		"With --pid, each thread is stopped only while its stack is copied.\n",
	.examples = "tracesym stack core\n"
		    "tracesym stack --pid 4242\n"
		    "tracesym stack core.zst --sysroot image/ --debuginfod\n",
	.groups = { &group, &tsym_naming_options, &tsym_finding_options },
	.unused = { &tsym_shared.lines, &tsym_shared.modules, &tsym_shared.kallsyms,
		    &tsym_shared.vmlinux },
	.run = run,
};
