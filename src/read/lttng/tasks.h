// The processes and threads of an LTTng trace, and the records that describe their lives.
#pragma once

#include "read/lttng/calls.h"
#include "read/lttng/ids.h"
#include "read/lttng/objects.h"

struct tsym_lttng_thread {
	uint32_t name; // a string of the profile
	uint64_t gaps; // how many had passed at its last entry or exit
	struct tsym_lttng_calls calls;
};

struct tsym_lttng_process {
	struct tsym_lttng_objects objects;
	TSYM_VECTOR(struct tsym_lttng_thread) threads;
};

// Valid until the next call on the table.
struct tsym_lttng_task {
	struct tsym_lttng_process *process;
	struct tsym_lttng_thread *thread;
};

struct tsym_lttng_tasks {
	const struct tsym_reading *reading;
	struct tsym_lttng_ids ids;
	struct tsym_lttng_scope scope; // of the current event
	TSYM_VECTOR(struct tsym_lttng_process) processes;
	struct tsym_map process_of_pid;
	struct tsym_map thread_of_ids;
	struct tsym_map pid_of_tid; // for events that give only their thread
};

enum tsym_lttng_task_event {
	TSYM_LTTNG_FORK,
	TSYM_LTTNG_EXEC,
	TSYM_LTTNG_EXIT,
	TSYM_LTTNG_RUNNING_TASK, // from the kernel's state dump
	TSYM_LTTNG_PROCESS_NAME, // from a program's state dump
};

// Sets the task and the CPU of `origin` from the source's event, and emits a change of name.
TSYM_CHECK struct tsym_error *tsym_lttng_tasks_identify(struct tsym_lttng_tasks *tasks,
							const struct tsym_lttng_source *source,
							struct tsym_record *origin,
							struct tsym_lttng_task *ret);
TSYM_CHECK struct tsym_error *tsym_lttng_tasks_follow(struct tsym_lttng_tasks *tasks,
						      const struct tsym_record *origin,
						      enum tsym_lttng_task_event kind,
						      const struct tsym_lttng_source *source);
// Drops the calls of a program that the process no longer runs.
void tsym_lttng_process_forget_calls(struct tsym_lttng_process *process);
void tsym_lttng_tasks_deinit(struct tsym_lttng_tasks *tasks);
