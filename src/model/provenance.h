// Where and when an input was made. The rule of trust weighs this against the files at hand.
#pragma once

#include "base/stamp.h"
#include "base/vector.h"

enum tsym_clock {
	TSYM_CLOCK_NONE,  // the records have no times, or those say nothing about the calendar
	TSYM_CLOCK_PERF,  // the scheduler's, which starts at boot
	TSYM_CLOCK_POSIX, // the one of `clock_id`
};

// How an input shows that threads leave a CPU and come back.
enum tsym_switching {
	TSYM_SWITCHING_UNSEEN,
	TSYM_SWITCHING_RECORDS, // there is a record of each
	TSYM_SWITCHING_SAMPLES, // a sample of each that leaves; the other half must be inferred
};

// Strings live as long as the profile, and are NULL when unknown. Numbers are 0 when unknown.
struct tsym_provenance {
	// From the reader.
	const char *host, *kernel_release;
	enum tsym_clock clock;
	clockid_t clock_id;
	int64_t clock_origin; // the calendar's time when the clock read 0, if the input states it
	enum tsym_switching switching;
	bool has_wait_stacks; // it was made to show where threads wait
	// The names that it carries for a process's JIT code, or NULL. Only while it is being read.
	const struct tsym_recorded_names *(*jit_names)(void *reader, int32_t pid);
	void *reader;

	// From the pipeline.
	const char *path;
	struct tsym_stamp file;		// the input's own
	uint64_t first_time, last_time; // of the records so far
	bool is_complete;		// all of its mappings and times have been seen
	bool is_from_snapshot;
	TSYM_VECTOR(int32_t) pids; // of the processes that mapped files; some repeat
};

static inline void tsym_provenance_note_time(struct tsym_provenance *provenance, uint64_t time)
{
	if (time <= provenance->last_time)
		return;
	provenance->first_time = provenance->first_time ?: time;
	provenance->last_time = time;
}

// The files that one path has stood for in one input, so far.
struct tsym_path_history {
	struct tsym_inode last;
	struct tsym_inode previous; // unknown if there has been just one
};

#define TSYM_MOST_WITNESSES 64

// The first distinct return addresses that an input has in one module, of its address kind.
struct tsym_witnesses {
	size_t count;
	uint64_t addresses[TSYM_MOST_WITNESSES];
};

// Accepts NULL.
void tsym_witnesses_add(struct tsym_witnesses *witnesses, uint64_t address);
