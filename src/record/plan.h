// What to record. All of it is borrowed for the life of the recorder.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tsym_record_plan {
	const char *event; // a generic name, perhaps with ":u" or ":k"
	uint64_t frequency;
	bool wall; // also follow each thread's waits
	const int32_t *pids;
	size_t pid_count;
	bool awaits_exec; // the one process is about to run the command, and nothing before that
			  // counts
};
