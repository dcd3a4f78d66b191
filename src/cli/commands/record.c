#include <math.h>

#include "cli/catalog.h"
#include "cli/engine.h"
#include "cli/graph_options.h"
#include "cli/recording_run.h"
#include "cli/recording_summary.h"

#define USUAL_FREQUENCY 999
#define HIGHEST_FREQUENCY 1000000
#define LONGEST_DURATION 1e9

static struct {
	const char *event, *flame, *duration;
	struct tsym_setting frequency;
	bool wall;
} given;

static struct tsym_error *read_duration(uint64_t *ret)
{
	if (!given.duration)
		return NULL;
	char *end;
	double seconds = strtod(given.duration, &end);
	if ((*end && strcmp(end, "s") != 0) || !(seconds > 0 && seconds <= LONGEST_DURATION))
		return tsym_error_usage("--duration takes seconds, such as 10 or 0.5, not '%s'",
					given.duration);
	*ret = (uint64_t)ceil(seconds * (double)TSYM_SECOND);
	return NULL;
}

// A mistake in it must show before the recording, not after.
static struct tsym_error *check_flame_path(struct tsym_cli *cli, const char *recording)
{
	struct tsym_graph_plan plan = { 0 };
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_graph_plan(given.flame, false, &plan));
	if (plan.format == TSYM_GRAPH_NONE)
		return tsym_error_usage("--flame takes a file that ends in .html or .svg, not '%s'",
					given.flame);
	if (strcmp(given.flame, recording) == 0)
		return tsym_error_usage("%s cannot be both the recording and its graph", recording);
	tsym_general.output = given.flame;
	struct tsym_strings command = cli->operands;
	cli->operands = (struct tsym_strings){ &recording, 1 };
	struct tsym_error *err = tsym_cli_open_output(cli, NULL, &output);
	cli->operands = command;
	return err;
}

static struct tsym_error *make_plan(struct tsym_cli *cli, struct tsym_recording_run *run)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	if (!cli->pids.count == !cli->operands.count)
		return tsym_error_usage(
			"record takes either a command or --pid; see 'tracesym record --help'");
	*run = (struct tsym_recording_run){
		{ given.event ?: "cpu-clock", USUAL_FREQUENCY, given.wall, cli->pids.items,
		  cli->pids.count },
		.path = tsym_general.output ?: "perf.data",
	};
	TSYM_TRY(tsym_setting_number(given.frequency, 1, HIGHEST_FREQUENCY, &run->plan.frequency));
	TSYM_TRY(read_duration(&run->duration));
	if (cli->operands.count) {
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&cli->operands, NULL));
		run->command = cli->operands.items;
	}
	return given.flame ? check_flame_path(cli, run->path) : NULL;
}

static struct tsym_error *show_result(struct tsym_cli *cli, const char *path)
{
	bool is_empty = false;
	if (!tsym_general.quiet || given.flame)
		TSYM_TRY(tsym_cli_summarize_recording(cli, path, &is_empty));
	if (!given.flame)
		return NULL;
	if (is_empty)
		return tsym_error_input("%s was not drawn, since there are no samples",
					given.flame);
	cli->operands.count = tsym_shared.pid.count =
		0; // the children of those processes count too
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&cli->operands, path));
	TSYM_TRY(tsym_command_named("flame")->run(cli));
	tsym_report(&cli->reporter, TSYM_NOTE, "wrote %s; open it in a browser", given.flame);
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_recording_run recording = { 0 };
	TSYM_TRY(make_plan(cli, &recording));
	struct tsym_error *err =
		tsym_cli_record(cli, &recording) ?: show_result(cli, recording.path);
	if (!recording.child.status)
		return err;
	if (err)
		tsym_cli_print_error(cli, err);
	cli->passed_status = tsym_child_pass_on_status(&recording.child);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "output", 'o', "FILE", "write to FILE (perf.data); an older one becomes FILE.old",
	  .text = &tsym_general.output },
	{ "flame", 0, "FILE", "also draw a flame graph, into FILE.html or FILE.svg",
	  .text = &given.flame },
	{ "wall", 0, NULL, "also record where threads wait, and make wall time the default",
	  .flag = &given.wall },
	{ "pid", 'p', "PID[,PID...]", "record these running processes, in place of a command",
	  .list = &tsym_shared.pid },
	{ "duration", 0, "SECONDS", "end the recording after this time", .text = &given.duration },
	{ "frequency", 'F', "HZ", "samples for each second that a thread runs (999)",
	  .setting = &given.frequency },
	{ "event", 'e', "EVENT",
	  "sample this generic event, such as cycles or page-faults (cpu-clock)",
	  .text = &given.event },
	{ 0 },
};

static const struct tsym_option_group recording_options = { "Recording", options };

static const struct tsym_option_group finding_options = {
	"Finding names",
	(const struct tsym_option[]){
		{ "debug-dir", 0, "DIR", "also look here for debug files (repeatable)",
		  .list = &tsym_shared.debug_dir },
		{ "no-cache", 0, NULL, "neither read nor write the symbol cache",
		  .flag = &tsym_shared.no_cache },
		{ 0 },
	},
};

const struct tsym_command tsym_command_record = {
	.name = "record",
	.operands = "[COMMAND...]",
	.summary = "record where a program spends its time",
	.description =
		"Samples a command and all that it starts, or running processes. It needs neither\n"
		"perf nor root. The file has whole stacks and their names, so it can be read\n"
		"anywhere, by tracesym or by perf report.\n"
		"\n"
		"Options end at the command, whose input, output, signals and exit status pass\n"
		"through. Ctrl-C ends the recording.\n",
	.examples = "tracesym record ./app && tracesym top\n"
		    "tracesym record --flame cpu.html -- make -j8\n"
		    "tracesym record --wall --pid 4242 --duration 10\n",
	.groups = { &recording_options, &finding_options },
	.takes_command = true,
	.run = run,
};
