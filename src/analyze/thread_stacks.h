// The stacks of one process's threads, with equal ones gathered.
#pragma once

#include "model/profile.h"

struct tsym_thread_group {
	struct tsym_fatal_signal fault; // a thread that faulted is alone in its group
	enum tsym_truncation truncation;
	TSYM_VECTOR(uint32_t) threads; // of the profile
	size_t depth;
	const uint64_t *addresses; // at run time; innermost first
	const uint32_t *locations;
};

// A zeroed one is empty.
struct tsym_thread_stacks {
	struct tsym_intern keys;
	TSYM_VECTOR(struct tsym_thread_group) groups; // in the order of their first threads
};

TSYM_CHECK struct tsym_error *tsym_thread_stacks_add(
	struct tsym_thread_stacks *stacks, uint32_t thread, struct tsym_fatal_signal fault,
	const struct tsym_frame *frames, struct tsym_stack stack, enum tsym_truncation truncation);
void tsym_thread_stacks_deinit(struct tsym_thread_stacks *stacks);
