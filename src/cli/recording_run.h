// One recording from its start to its end, with the command that it runs and the signals that come.
#pragma once

#include "cli/child.h"
#include "cli/cli.h"
#include "record/recorder.h"

struct tsym_recording_run {
	struct tsym_record_plan plan;
	const char *const *command; // ends in NULL; NULL if the plan has the processes
	const char *path;
	uint64_t duration; // nanoseconds, or 0 for no limit

	struct tsym_child child;
};

// Returns once the file is complete or has failed, and the command has ended.
TSYM_CHECK struct tsym_error *tsym_cli_record(struct tsym_cli *cli, struct tsym_recording_run *run);
