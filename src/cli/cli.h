// The frame around every command: its options, its messages and its exit status.
#pragma once

#include "base/output.h"
#include "base/reporter.h"
#include "base/vector.h"

enum tsym_exit_status { TSYM_EXIT_DONE, TSYM_EXIT_CHECK_FAILED, TSYM_EXIT_ERROR };

struct tsym_strings {
	const char **items;
	size_t count, capacity;
};

// A value that is yet to be parsed, with the name of its option for messages.
struct tsym_setting {
	const char *option;
	const char *text; // NULL unless it was given
};

struct tsym_option {
	const char *name;  // without the dashes; NULL ends a table
	char letter;	   // or 0
	const char *value; // as --help shows it, such as "FILE"; NULL for a flag
	const char *help;  // one short line, which --help wraps

	// The field that receives it: one of these is set.
	bool *flag;
	const char **text;	      // the last value
	struct tsym_setting *setting; // likewise
	struct tsym_strings *list;    // every value

	size_t *position; // if set, receives the number of operands before the option
};

struct tsym_option_group {
	const char *title;
	const struct tsym_option *options;
};

struct tsym_cli;

#define TSYM_MOST_OPTION_GROUPS 8
#define TSYM_MOST_UNUSED_OPTIONS 12

struct tsym_command {
	const char *name;
	const char *operands;	 // "[INPUT...]"
	const char *summary;	 // one line for the list of commands
	const char *description; // lines of 80 columns at most, each ending in a newline
	const char *examples;	 // likewise; --help indents them
	// Every command also has --help, --quiet, --strict and --jobs. Of two options with one
	// name, the earlier group's counts.
	const struct tsym_option_group *groups[TSYM_MOST_OPTION_GROUPS];
	// The fields of those options in its groups that have no effect on it. They are accepted,
	// and --help leaves them out.
	const void *unused[TSYM_MOST_UNUSED_OPTIONS];
	bool takes_command; // the first operand ends the options
	// An error is printed, and gives TSYM_EXIT_ERROR.
	struct tsym_error *(*run)(struct tsym_cli *cli);
};

// Stands in for a replaced tool. It parses its own arguments, and returns its own exit status.
struct tsym_adapter {
	const char *name;
	const char *summary;
	int (*main)(struct tsym_cli *cli, int argc, char **argv); // argv[0] is the tool's name
};

struct tsym_offered_option {
	const struct tsym_option *option;
	const struct tsym_option_group *group;
	bool has_effect;
};

struct tsym_cli {
	const char *program; // messages begin with it
	const struct tsym_command *command;
	TSYM_VECTOR(struct tsym_offered_option) options;
	struct tsym_strings operands;
	TSYM_VECTOR(int32_t) pids; // these three are kept for a loader's config
	struct tsym_strings snapshots;
	char *cache_dir;

	struct tsym_reporter reporter; // prints to standard error
	bool saw_damage;
	bool check_failed; // a command sets this for TSYM_EXIT_CHECK_FAILED
	int passed_status; // that of a command that was run

	bool shows_progress, progress_is_drawn;
	uint64_t next_progress_time;
	struct tsym_progress_start {
		uint64_t time, done, total; // `time` is 0 between activities
	} progress_start;
};

void tsym_cli_init(struct tsym_cli *cli, const char *program);
void tsym_cli_deinit(struct tsym_cli *cli);

// The options that every command has, and -o, which each words for itself.
extern struct tsym_general_options {
	struct tsym_setting jobs;
	bool strict, help;
	bool quiet; // no notes, warnings or progress
	const char *output;
} tsym_general;

// Fills in `command`, `options`, `operands` and the options' fields from the arguments after the
// command's name.
TSYM_CHECK struct tsym_error *tsym_cli_parse(struct tsym_cli *cli,
					     const struct tsym_command *command, int argc,
					     char **argv);

// These three leave `*value` alone if the option was not given.
TSYM_CHECK struct tsym_error *tsym_setting_number(struct tsym_setting setting, uint64_t least,
						  uint64_t most, uint64_t *value);
// A number that is not negative, with or without "%".
TSYM_CHECK struct tsym_error *tsym_setting_percent(struct tsym_setting setting, double *value);
// The index of the value in `choices`, which ends in NULL.
TSYM_CHECK struct tsym_error *tsym_setting_choice(struct tsym_setting setting,
						  const char *const *choices, int *value);

// Prints "PROGRAM: MESSAGE" on standard error, even under --quiet. Control codes are escaped.
TSYM_PRINTF(2) void tsym_cli_say(struct tsym_cli *cli, const char *format, ...);
// Prints the error and destroys it.
void tsym_cli_print_error(struct tsym_cli *cli, struct tsym_error *err);

// Opens -o, else `default_path`, else standard output. A signal removes the unfinished file.
// Call it before the long work: it refuses a file that must not be replaced.
TSYM_CHECK struct tsym_error *tsym_cli_open_output(struct tsym_cli *cli, const char *default_path,
						   struct tsym_output **ret);
// Commits the output, unless --strict was given and the input was damaged.
TSYM_CHECK struct tsym_error *tsym_cli_commit_output(struct tsym_cli *cli,
						     struct tsym_output *output);
// Columns of the terminal that `output` goes to, or 0 if it goes elsewhere.
unsigned tsym_cli_terminal_width(const struct tsym_output *output);
bool tsym_cli_uses_colour(const struct tsym_output *output);
// Whether `fd` is a terminal whose user accepts colour and progress.
bool tsym_cli_may_decorate(int fd);
// The error that --strict makes of damaged input, or NULL.
TSYM_CHECK struct tsym_error *tsym_cli_check_strict(const struct tsym_cli *cli);
