// A way of printing frames. Each is one file here and one row in the table of layouts.c.
#pragma once

#include "base/buffer.h"
#include "read/logs/log.h"

// What a layout sees of the scan.
struct tsym_log {
	const struct tsym_log_scan *scan;
	uint64_t line_number;
	// Those of the passage so far. A layout may amend them, as when a list of images follows.
	TSYM_VECTOR(struct tsym_log_frame) frames;
	// While it is set the passage goes on, past quiet lines, new stacks and a slow pipe, up to
	// TSYM_LARGEST_PASSAGE. The scan clears it when the passage ends.
	bool holds_passage;
	// These two are cleared before each line.
	bool ends_passage;   // after this line
	bool has_taken_line; // so the layouts below in the table do not see it
};

// One function at a frame's address. The strings have no control codes.
struct tsym_log_call {
	struct tsym_span function, file;
	uint32_t line; // 0 if unknown
};

struct tsym_log_naming {
	const struct tsym_log_call *calls; // innermost first; at least one
	size_t count;
	uint64_t offset; // of the logged address in the outermost
	struct tsym_span replaced;
};

#define TSYM_LARGEST_PASSAGE ((size_t)16 << 20)
#define TSYM_MOST_MARKS 5

struct tsym_log_layout {
	const char *name;
	// A line is sure to be parsed only if it has a mark of some layout, is within a report that
	// joins stacks, follows a line of the passage, or the passage is held. Each mark has two
	// bytes or more.
	const char *marks[TSYM_MOST_MARKS];
	size_t state_size;	     // zeroed at the start of each input
	void (*deinit)(void *state); // may be NULL
	// `line` has any prefix that a log has added, and no ending. Once a layout has added a
	// frame, those below it in the table do not see the line.
	struct tsym_error *(*parse)(struct tsym_log *log, void *state, struct tsym_span line);
	// Called with the whole text before a passage ends. May be NULL.
	struct tsym_error *(*finish)(struct tsym_log *log, void *state, struct tsym_span text);
	// For a format with fields of its own for names: writes what replaces the frame's text, or
	// returns false to leave it to the next member. May be NULL.
	bool (*rewrite)(struct tsym_buffer *out, const struct tsym_log_frame *frame,
			const struct tsym_log_naming *naming);
	// Writes what replaces the frame's text. If NULL, that is " in " and `name`.
	void (*put_name)(struct tsym_buffer *out, const struct tsym_log_frame *frame,
			 struct tsym_span name);
	bool joins_stacks; // they are of one report, until tsym_log_end_report()
	bool has_uuids;	   // as its build IDs
};

// Walks the table. Returns NULL past its end.
const struct tsym_log_layout *tsym_log_layout_at(size_t index);

// `replaced` is a part of the line that is being parsed, and is usually empty. Frames of one line
// are added from left to right.
TSYM_CHECK struct tsym_error *tsym_log_add_frame(struct tsym_log *log, struct tsym_log_frame frame,
						 struct tsym_span replaced);
// For `finish`: `replaced` is a part of its text, after all frames so far. Set `frame.line_number`.
TSYM_CHECK struct tsym_error *tsym_log_add_held_frame(struct tsym_log *log,
						      struct tsym_log_frame frame,
						      struct tsym_span replaced);
// Where the line at hand will begin in the passage.
size_t tsym_log_held_size(const struct tsym_log *log);
// The next frame of this layout is of another process, or of another event in it.
void tsym_log_end_report(struct tsym_log *log);
// The line has something for the frames around it, so the passage starts or goes on.
void tsym_log_keep_open(struct tsym_log *log);
// Whether the last frame is of this layout, and near.
bool tsym_log_is_in_report(const struct tsym_log *log);
// Whether the line before this one has a frame of this layout.
bool tsym_log_follows_frame(const struct tsym_log *log);
// A lasting copy, or NULL for empty text.
TSYM_CHECK struct tsym_error *tsym_log_keep(struct tsym_log *log, struct tsym_span text,
					    const char **ret);

static inline struct tsym_span tsym_span_end(struct tsym_span span)
{
	return tsym_span_skip(span, span.size);
}
