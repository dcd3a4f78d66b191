// tracesym doctor: how far a profile can be trusted, and how to mend it.
#include <math.h>

#include "cli/engine.h"
#include "cli/remedies.h"
#include "write/health_report.h"

enum { UNNAMED, TRUNCATED, LOST, LIMIT_COUNT };

static struct {
	bool all, json;
	struct tsym_setting limits[LIMIT_COUNT];
} given;

static const char *const faults[LIMIT_COUNT] = {
	[UNNAMED] = "have an unnamed leaf",
	[TRUNCATED] = "have a stack that was cut short",
	[LOST] = "were lost",
};

static void check_limits(struct tsym_cli *cli, const struct tsym_health *health,
			 const double percents[LIMIT_COUNT])
{
	const double rounding_error = 1e-12; // 7 of 100 is not over 7%
	const double shares[LIMIT_COUNT] = {
		[UNNAMED] = tsym_share(health->samples - health->named_leaves, health->samples),
		[TRUNCATED] = tsym_share(health->truncated, health->samples),
		[LOST] = tsym_health_lost_share(health),
	};
	for (int i = 0; i < LIMIT_COUNT; i++) {
		if (100 * shares[i] <= percents[i] * (1 + rounding_error))
			continue;
		cli->check_failed = true;
		tsym_cli_say(cli, "%.4g%% of samples %s, which is over --%s %g%%", 100 * shares[i],
			     faults[i], given.limits[i].option, percents[i]);
	}
}

static bool has_address(const char *text)
{
	return text && (strstr(text, " 0x") || strstr(text, "/map_files/"));
}

// As when it says that the kernel was loaded elsewhere.
static bool quotes_addresses(const struct tsym_profile *profile)
{
	TSYM_FOR_EACH (module, &profile->modules) {
		if (has_address(module->diagnosis.detail) || has_address(module->diagnosis.tried))
			return true;
	}
	return false;
}

static struct tsym_error *write_report(struct tsym_cli *cli, struct tsym_output *output,
				       const struct tsym_health_report *report)
{
	output->holds_only_names = !quotes_addresses(report->profile);
	if (given.json)
		tsym_put_health_json(&output->buffer, report);
	else
		tsym_put_health_text(&output->buffer, report);
	return tsym_cli_commit_output(cli, output);
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	double percents[LIMIT_COUNT];
	for (int i = 0; i < LIMIT_COUNT; i++) {
		percents[i] = INFINITY;
		TSYM_TRY(tsym_setting_percent(given.limits[i], &percents[i]));
	}

	struct tsym_loader_config config;
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_SCOPED(tsym_health) health = { 0 };
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	TSYM_TRY(tsym_cli_load(&config, tsym_cli_inputs(cli), &loader));
	TSYM_TRY(tsym_health_measure(loader->profile, &health));

	struct tsym_health_report report = { .health = &health,
					     .profile = loader->profile,
					     .input_is_damaged = cli->saw_damage,
					     .lists_all = given.all,
					     .how_to_list_all = "--all",
					     .put_remedy = tsym_cli_put_remedy };
	TSYM_TRY(write_report(cli, output, &report));
	check_limits(cli, &health, percents);
	return NULL;
}

static const struct tsym_option_group options = {
	"Report",
	(const struct tsym_option[]){
		{ "max-unnamed", 0, "P%", "exit 1 if more samples than this have an unnamed leaf",
		  .setting = &given.limits[UNNAMED] },
		{ "max-truncated", 0, "P%", "exit 1 if more stacks than this were cut short",
		  .setting = &given.limits[TRUNCATED] },
		{ "max-lost", 0, "P%", "exit 1 if more samples than this were lost",
		  .setting = &given.limits[LOST] },
		{ "all", 0, NULL, "list every module and every place tried", .flag = &given.all },
		{ "json", 0, NULL, "print one JSON object, with everything", .flag = &given.json },
		{ "output", 'o', "FILE", "write to FILE instead of standard output",
		  .text = &tsym_general.output },
		{ 0 },
	},
};

const struct tsym_command tsym_command_doctor = {
	.name = "doctor",
	.operands = "[INPUT...]",
	.summary = "say how far a profile can be trusted, and how to mend it",
	.description =
		"Gives the share of samples whose leaf is named, of frames named, of stacks cut\n"
		"short and of samples lost. For each module that costs names, it gives the\n"
		"cause, the places tried and the remedy.\n",
	.examples = "tracesym doctor perf.data\n"
		    "tracesym doctor --debug-dir ./symbols --all\n"
		    "tracesym doctor --max-unnamed 2% --max-truncated 5% --max-lost 0%\n",
	.groups = { &options, &tsym_input_options, &tsym_choosing_options, &tsym_finding_options },
	.unused = { &tsym_shared.merge_threads },
	.run = run,
};
