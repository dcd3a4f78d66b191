// The options that commands share, and the loader that they describe.
#pragma once

#include "cli/cli.h"
#include "pipeline/trace/loader.h"

extern const struct tsym_option_group tsym_input_options;   // --from, --no-idle
extern const struct tsym_option_group tsym_finding_options; // --snapshot, --sysroot, --maps...
extern const struct tsym_option_group tsym_naming_options;  // --no-inline, --lines, --full-names...
extern const struct tsym_option_group tsym_choosing_options; // --event, --pid, --time, --focus...

// The fields of those groups.
extern struct tsym_shared_options {
	bool no_idle, merge_threads, collapse_recursion, lines, modules, full_names, no_demangle,
		no_inline, debuginfod, no_cache;
	const char *from, *event, *time, *sysroot, *kallsyms, *vmlinux;
	struct tsym_setting weight;
	struct tsym_strings pid, thread, tag, snapshot, debug_dir, maps, jit_map;
	struct tsym_strings focus[TSYM_PART_COUNT], ignore[TSYM_PART_COUNT], hide[TSYM_PART_COUNT],
		only[TSYM_PART_COUNT];
} tsym_shared;

// For `groups`, in a command that loads a profile.
#define TSYM_PROFILE_OPTIONS                                                                       \
	&tsym_input_options, &tsym_choosing_options, &tsym_naming_options, &tsym_finding_options

// Reads those of the groups above that the command has. Adjust the result, then create a loader.
// An adapter, which has no options, gets the defaults.
TSYM_CHECK struct tsym_error *tsym_cli_config(struct tsym_cli *cli, struct tsym_loader_config *ret);

// Sets the snapshots to those of --snapshot and the packed ones among `inputs`, until the next
// call. tsym_cli_config() does that for all operands.
TSYM_CHECK struct tsym_error *tsym_cli_choose_snapshots(struct tsym_cli *cli,
							struct tsym_paths inputs,
							struct tsym_context_config *config);

// The operands. With none: standard input if it is a pipe or a file, else perf.data.
struct tsym_paths tsym_cli_inputs(const struct tsym_cli *cli);

// Creates a loader and loads `inputs` into its profile.
TSYM_CHECK struct tsym_error *tsym_cli_load(const struct tsym_loader_config *config,
					    struct tsym_paths inputs, struct tsym_loader **ret);

// The closing line on standard error, if the verdict is not good, a file was refused or a check
// failed. It cannot fail, since the result is already in place.
void tsym_cli_warn_of_health(struct tsym_cli *cli, const struct tsym_profile *profile);
// For commands that give no verdict: says `what` is unnamed, with the cause and the remedy.
void tsym_cli_warn_of_module(struct tsym_cli *cli, const char *what,
			     const struct tsym_diagnosis *diagnosis);
