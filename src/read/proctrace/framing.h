// Finds the events of a process trace. Each is a magic, a big-endian length and a message. Many
// processes append to one file and may be killed while they write, so any record can be cut short.
#pragma once

#include "read/proctrace/schema.h"
#include "read/reader.h"

struct tsym_proc_framing {
	struct tsym_input *input;
	const struct tsym_reporter *reporter;
	struct tsym_messages room;
	uint64_t event_count;
	uint64_t gap_count, skipped_bytes;
};

enum tsym_match tsym_proc_probe(const struct tsym_probe *head);
// The event is valid until the next call. At the end of the input it is NULL.
TSYM_CHECK struct tsym_error *tsym_proc_next_event(struct tsym_proc_framing *framing,
						   const struct tsym_message **ret);
