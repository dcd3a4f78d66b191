// The stacks of blocked threads, read from /proc and their memory without stopping them. This is
// for a user who may not sample at switches, for waits that began before the recording, and for
// stacks that the kernel could not copy whole.
#pragma once

#include "base/map.h"
#include "record/batch.h"
#include "record/counters.h"

// The kernel's IDs count up from 1.
#define TSYM_BLOCKED_EVENT_ID (UINT64_C(1) << 62)

// The waits that have no stack yet. A zeroed set is empty.
struct tsym_blocked {
	struct tsym_map by_tid;
	TSYM_VECTOR(struct tsym_blocked_thread) threads;
	struct tsym_buffer stacks;
	bool follows_switches, skips_short_waits;
};

void tsym_blocked_deinit(struct tsym_blocked *blocked);

// These return false when out of memory.

// For a thread that may be waiting when the recording begins.
TSYM_CHECK bool tsym_blocked_suspect(struct tsym_blocked *blocked, struct tsym_thread_id task,
				     uint64_t time);
// Takes each of the kernel's records, in time order.
TSYM_CHECK bool tsym_blocked_follow(struct tsym_blocked *blocked,
				    const struct perf_event_header *record);
// Reads the stacks. They count only if the records up to the end of this call show that their
// threads have not run, so follow those first, and then confirm.
TSYM_CHECK bool tsym_blocked_read(struct tsym_blocked *blocked);
// Adds a sample for each of those stacks.
TSYM_CHECK bool tsym_blocked_confirm(struct tsym_blocked *blocked, uint64_t time,
				     struct tsym_record_batch *batch);

static inline bool tsym_blocked_is_empty(const struct tsym_blocked *blocked)
{
	return blocked->threads.count == 0;
}

// The event of those samples.
struct perf_event_attr tsym_blocked_attr(void);
