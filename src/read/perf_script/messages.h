// What perf and simpleperf write to standard error. `2>&1` puts it wherever their buffered output
// had got to, which is most often the middle of a line.
#pragma once

#include "read/text_reader.h"

// One loss can be told in several ways, and by both `perf record` and `perf script`.
struct tsym_script_losses {
	uint64_t in_records; // by PERF_RECORD_LOST lines, which are emitted as they come
	uint64_t chunks, last_chunks;
	uint64_t samples, last_samples;
	uint64_t dropped, last_dropped; // by perf itself, and so beside those
};

// A zeroed one has seen no message.
struct tsym_script_messages {
	struct tsym_script_losses losses;
	bool is_open; // the next line may belong to a message, or end the one that it cut
	bool blank_line_is_owed;  // the last message ends with one
	struct tsym_buffer start; // of the line that a message cut
};

// Whether a line can end in a message that began in its middle.
static inline bool tsym_script_may_be_cut_by_message(struct tsym_span line)
{
	return tsym_span_ends_with(line, "Warning:") ||
	       tsym_span_ends_with(line, " without symbols") ||
	       tsym_span_ends_with(line, " package?");
}

// Whether the whole line is a message. Losses are noted.
bool tsym_script_take_message(struct tsym_script_messages *messages, struct tsym_span line);

// Call it with each line that may be cut, and each while `is_open` is set. `*line` becomes the
// line to read, which lasts until the next call; its `data` is NULL if there is none yet.
TSYM_CHECK struct tsym_error *tsym_script_mend_line(struct tsym_script_messages *messages,
						    struct tsym_span *line);

// Notes the total of one recording, which may have been told before.
void tsym_script_note_lost_samples(struct tsym_script_losses *losses, uint64_t count);
// Emits the losses that only messages have told of.
TSYM_CHECK struct tsym_error *tsym_script_emit_losses(const struct tsym_script_losses *losses,
						      const struct tsym_reading *reading);
