// The processes of a trace, each under its parent, with what it cost.
#pragma once

#include "base/reporter.h"
#include "model/profile.h"

// One of the programs that a process ran in turn. Strings are IDs in the tree's table.
struct tsym_program_run {
	uint32_t name;
	uint32_t command_line; // each argument ends in NUL; empty if unknown
	uint32_t next;	       // or TSYM_NO_ID
};

struct tsym_cost {
	bool has_cpu_time;
	uint64_t cpu_time;    // nanoseconds
	uint64_t samples;     // of the tree's event
	uint64_t peak_memory; // bytes; 0 if unknown
};

struct tsym_process {
	int32_t pid;
	uint32_t parent;	      // or TSYM_NO_ID
	uint32_t namesake;	      // the last one before it with this PID, or TSYM_NO_ID
	uint32_t first_run, last_run; // TSYM_NO_ID if it started no program
	uint64_t start, end;	      // TSYM_NO_TIME if the trace lacks them
	struct tsym_cost self;
	bool is_traced; // otherwise it is known only as a parent
	bool is_gone;	// so a later record with its PID is of another process
	bool has_sample;

	// Set when the tree is finished:
	uint32_t name;		// of its last program, or else of its parent's
	struct tsym_cost total; // with its descendants
	uint32_t depth;
};

// All processes whose last program has one name.
struct tsym_program_cost {
	uint32_t name;
	uint64_t process_count;
	struct tsym_cost cost;
};

struct tsym_process_tree {
	const struct tsym_profile *profile;
	const char *wanted_event; // or NULL for the first that has a sample
	bool is_filtered; // only processes with samples count, and they and their ancestors are
			  // shown
	uint32_t event;	  // whose samples are counted, or TSYM_NO_ID
	bool has_other_events;
	struct tsym_intern strings;
	TSYM_VECTOR(struct tsym_process) processes;
	TSYM_VECTOR(struct tsym_program_run) runs;
	struct tsym_map process_of_pid;

	// Set when the tree is finished, for the chosen processes:
	TSYM_VECTOR(uint32_t) order;			// parents before their children
	TSYM_VECTOR(uint32_t) costliest;		// those that have a cost
	TSYM_VECTOR(struct tsym_program_cost) programs; // likewise, the costliest first
	struct tsym_cost total;
};

TSYM_CHECK struct tsym_error *tsym_process_tree_init(struct tsym_process_tree *tree,
						     const struct tsym_profile *profile,
						     const char *wanted_event);
void tsym_process_tree_deinit(struct tsym_process_tree *tree);
// A sink for records. `context` is the tree.
TSYM_CHECK struct tsym_error *tsym_process_tree_accept(void *context,
						       const struct tsym_record *record);
// Notes an event that has a sample. As in a profile, the first such that the input declares counts.
void tsym_process_tree_see_event(struct tsym_process_tree *tree, uint32_t id);
// Chooses the processes with these PIDs and their descendants, or all if there is no PID.
TSYM_CHECK struct tsym_error *tsym_process_tree_finish(struct tsym_process_tree *tree,
						       const int32_t *pids, size_t pid_count,
						       const struct tsym_reporter *reporter);

void tsym_cost_add(struct tsym_cost *sum, const struct tsym_cost *cost);

static inline bool tsym_process_has_duration(const struct tsym_process *process)
{
	return process->start != TSYM_NO_TIME && process->end >= process->start;
}
