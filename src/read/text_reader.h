// What the readers of named stacks share: the lines, and the stack of the sample being read.
#pragma once

#include "codec/lines.h"
#include "read/bad_lines.h"
#include "read/location_cache.h"
#include "read/reader.h"

struct tsym_text_reader {
	const struct tsym_reading *reading;
	struct tsym_lines lines;
	struct tsym_bad_lines bad;
	struct tsym_location_cache cache;
	TSYM_VECTOR(struct tsym_frame) frames; // innermost first
	uint64_t idle_samples;		       // that were dropped for `no_idle`
};

// Before the first line is read, a format may set its own `lines.find_indent`.
struct tsym_text_reader tsym_text_reader_over(const struct tsym_reading *reading);
void tsym_text_reader_deinit(struct tsym_text_reader *text);

// Reports the line that was read last as damage. Returns NULL, as reading goes on.
struct tsym_error *tsym_text_skip_line(struct tsym_text_reader *text, const char *reason,
				       struct tsym_span line);
// An error that ends the reading at the line that was read last.
TSYM_NEW_ERROR struct tsym_error *tsym_text_refuse(const struct tsym_text_reader *text,
						   const char *reason);
// Reports the totals of what was left out.
void tsym_text_finish(const struct tsym_text_reader *text);

// Passes each line to `take`. It is inline so that `take` can be too.
static inline TSYM_CHECK struct tsym_error *
tsym_text_each_line(struct tsym_text_reader *text,
		    struct tsym_error *(*take)(void *context, struct tsym_span line), void *context)
{
	for (;;) {
		struct tsym_span line;
		TSYM_TRY(tsym_lines_next(&text->lines, &line));
		if (!line.data)
			return NULL;
		TSYM_TRY(take(context, line));
	}
}

// Whether the line that was read last ends the input with no newline, and so may be incomplete.
static inline bool tsym_text_line_may_be_cut(const struct tsym_text_reader *text)
{
	return text->lines.last_was_cut && !tsym_lines_ready(&text->lines);
}

static inline TSYM_CHECK struct tsym_error *tsym_text_push_frame(struct tsym_text_reader *text,
								 uint32_t location)
{
	if (TSYM_UNLIKELY(text->frames.count >= TSYM_DEEPEST_STACK))
		return tsym_text_refuse(text, "a stack has over a million frames");
	struct tsym_frame frame = { .value = location, .kind = TSYM_FRAME_LOCATION };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&text->frames, frame));
	return NULL;
}

// A sample record that stands for `count` samples of weight 1.
static inline struct tsym_record tsym_text_sample(uint32_t event, uint64_t count)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_SAMPLE);
	record.sample = (struct tsym_sample){ .event = event, .weight = count, .count = count };
	return record;
}

// Emits the sample with the frames that were pushed, and forgets them.
TSYM_CHECK struct tsym_error *tsym_text_emit(struct tsym_text_reader *text,
					     struct tsym_record *record);
// The event of an input that does not say what it counts.
TSYM_CHECK struct tsym_error *tsym_text_add_plain_event(struct tsym_text_reader *text,
							uint32_t *ret);
