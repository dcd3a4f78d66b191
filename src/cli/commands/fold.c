#include "cli/engine.h"
#include "cli/view_options.h"
#include "write/folded.h"

static struct {
	bool annotate;
} given;

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	output->holds_only_names = true;
	config.may_repeat_rows = config.ignores_thread_ids = true;
	TSYM_TRY(tsym_cli_load(&config, tsym_cli_inputs(cli), &loader));

	TSYM_SCOPED(tsym_view) view = { 0 };
	TSYM_TRY(tsym_view_init(&view, loader->profile,
				tsym_cli_view_options(&loader->context->pool)));
	TSYM_TRY(tsym_write_folded(&output->buffer, &view, given.annotate, &loader->context->pool));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	tsym_cli_warn_of_health(cli, loader->profile);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "output", 'o', "FILE", "write to FILE instead of standard output",
	  .text = &tsym_general.output },
	{ "annotate", 0, NULL, "end kernel, inlined and JIT frames in _[k], _[i] and _[j]",
	  .flag = &given.annotate },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_fold = {
	.name = "fold",
	.operands = "[INPUT...]",
	.summary = "print folded stacks",
	.description =
		"Prints one line for each distinct stack, sorted by bytes:\n"
		"\n"
		"  thread name;outermost;...;innermost VALUE\n"
		"\n"
		"VALUE is the sum of the samples' periods, or their number with --weight samples.\n"
		"Inlined calls are frames. A stack that was cut short has [truncated] after the\n"
		"thread name. Several inputs are merged.\n",
	.examples = "tracesym fold perf.data > cpu.folded\n"
		    "tracesym fold --focus '^parse_' --lines perf.data\n"
		    "perf script | tracesym fold --annotate | flamegraph.pl > cpu.svg\n",
	.groups = { &output_options, TSYM_PROFILE_OPTIONS },
	.run = run,
};
