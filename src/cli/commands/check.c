#include <inttypes.h>

#include "analyze/expectation.h"
#include "cli/engine.h"

static struct {
	bool every, ordered, user, kernel;
} given;

struct tally {
	uint64_t stacks, holding; // in samples
	// Of the rows that fail, the one with the most functions, and then the most samples.
	const struct tsym_row *nearest;
	size_t nearest_found;
};

static struct tsym_error *count_stacks(struct tsym_expectation *expectation,
				       const struct tsym_profile *profile, struct tally *tally)
{
	TSYM_FOR_EACH (row, &profile->rows) {
		TSYM_TRY(tsym_expectation_compare(expectation, profile,
						  tsym_profile_stack(profile, row->key.stack)));
		if (expectation->frames.count == 0 && expectation->part != TSYM_WHOLE_STACK)
			continue;
		uint64_t count = TSYM_MAX(row->count, 1); // some inputs give only weights
		tally->stacks += count;
		if (tsym_expectation_is_met(expectation)) {
			tally->holding += count;
		} else if (!tally->nearest || expectation->found_count > tally->nearest_found ||
			   (expectation->found_count == tally->nearest_found &&
			    row->count > tally->nearest->count)) {
			tally->nearest = row;
			tally->nearest_found = expectation->found_count;
		}
	}
	return NULL;
}

static struct tsym_error *write_verdict(struct tsym_cli *cli, struct tsym_expectation *expectation,
					const struct tally *tally, struct tsym_buffer *out)
{
	static const char *const parts[] = { "", "user ", "kernel " };
	const char *part = parts[expectation->part];
	if (tally->stacks == 0) {
		tsym_put_format(out, "failed: no stack has %sframes\n", part);
		return NULL;
	}
	tsym_put_format(out, "%s: %" PRIu64 " of %" PRIu64 " %sstacks hold the function%s%s\n",
			cli->check_failed ? "failed" : "passed", tally->holding, tally->stacks,
			part, expectation->function_count > 1 ? "s" : "",
			expectation->ordered ? " in order" : "");
	if (!cli->check_failed || !tally->nearest)
		return NULL;
	struct tsym_stack nearest =
		tsym_profile_stack(expectation->profile, tally->nearest->key.stack);
	TSYM_TRY(tsym_expectation_compare(expectation, expectation->profile, nearest));
	TSYM_TRY(tsym_expectation_explain(expectation, out));
	if (tally->nearest->key.truncation != TSYM_TRUNCATION_NONE)
		tsym_put_text(out, "that stack is truncated: it lacks its outermost frames\n");
	return NULL;
}

static struct tsym_error *read_expectation(const struct tsym_cli *cli, struct tsym_expectation *ret)
{
	bool user = given.user, kernel = given.kernel;
	if (cli->operands.count < 2)
		return tsym_error_usage("check needs an input and at least one function");
	if (user && kernel)
		return tsym_error_usage("give --user or --kernel, or neither for whole stacks");
	enum tsym_stack_part part = user     ? TSYM_USER_FRAMES
				    : kernel ? TSYM_KERNEL_FRAMES
					     : TSYM_WHOLE_STACK;
	tsym_expectation_init(ret, cli->operands.items + 1, cli->operands.count - 1, part,
			      given.ordered);
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	struct tsym_loader_config config;
	TSYM_SCOPED(tsym_expectation) expectation = { 0 };
	TSYM_TRY(read_expectation(cli, &expectation));
	TSYM_TRY(tsym_cli_config(cli, &config));
	if (!config.selection.event)
		config.selection.event = "all";
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_cli_load(&config, (struct tsym_paths){ cli->operands.items, 1 }, &loader));

	struct tally tally = { 0 };
	TSYM_TRY(count_stacks(&expectation, loader->profile, &tally));
	cli->check_failed = tally.holding == 0 || (tally.nearest && given.every);

	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	output->holds_only_names = true;
	if (cli->check_failed || !tsym_general.quiet)
		TSYM_TRY(write_verdict(cli, &expectation, &tally, &output->buffer));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	if (cli->check_failed) // frames without names are a likely cause
		tsym_cli_warn_of_health(cli, loader->profile);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "every", 0, NULL, "all stacks must hold the functions, not just one",
	  .flag = &given.every },
	{ "ordered", 0, NULL, "in the given order, outermost first; others may be between them",
	  .flag = &given.ordered },
	{ "user", 0, NULL, "look only at user frames, and at stacks that have some",
	  .flag = &given.user },
	{ "kernel", 0, NULL, "look only at kernel frames, and at stacks that have some",
	  .flag = &given.kernel },
	{ 0 },
};

static const struct tsym_option_group own_options = { "Checking", options };

const struct tsym_command tsym_command_check = {
	.name = "check",
	.operands = "INPUT FUNCTION...",
	.summary = "assert that a call stack holds these functions",
	.description =
		"Exits with 0 if some stack, of any event, holds all the functions. Otherwise it\n"
		"exits with 1, names what is missing and shows the nearest stack.\n"
		"\n"
		"FUNCTION is a whole name, demangled or as stored. Inlined calls count, and so do\n"
		"compiler-made clones such as parse.isra.0.\n",
	.examples = "tracesym check perf.data main parse_config\n"
		    "tracesym check --ordered --every --user trace/ main fct_a fct_b\n"
		    "babeltrace2 trace/ | tracesym check --maps app.maps - fct_c\n",
	.groups = { &own_options, TSYM_PROFILE_OPTIONS },
	.unused = { &tsym_shared.weight, &tsym_shared.merge_threads, &tsym_shared.lines,
		    &tsym_shared.modules },
	.run = run,
};
