// A stack as DTrace, bpftrace and BCC print it: a frame on each line, innermost first, in parts
// such as kernel and user. They print each distinct stack once, with its total.
#pragma once

#include "read/text_frame.h"
#include "read/tracers/losses.h"
#include "read/tracers/reports.h"

// The kernel gives a BPF program no more frames than this, unless both are set up for more.
#define TSYM_BPF_DEPTH_LIMIT 127

// Splits the text of a frame. The result points into it.
typedef struct tsym_text_frame tsym_tracer_frame_parser(struct tsym_span text);

struct tsym_tracer_frame {
	struct tsym_span text;
	struct tsym_text_frame parsed;
};

struct tsym_tracer_stack {
	struct tsym_text_reader *text;
	tsym_tracer_frame_parser *parse;
	size_t depth_limit; // 0 if unknown
	struct tsym_tracer_losses losses;

	struct tsym_buffer lines; // each ends in a newline; an empty one ends a part
	struct tsym_buffer key;	  // what else the total is kept by; it takes the place of a thread
	bool keeps_order;	  // the parts belong to different threads
	enum tsym_truncation truncation;
	TSYM_VECTOR(struct tsym_tracer_frame) frames;
};

static inline bool tsym_tracer_stack_has_frames(const struct tsym_tracer_stack *stack)
{
	return stack->lines.size > 0;
}

TSYM_CHECK struct tsym_error *tsym_tracer_stack_add_frame(struct tsym_tracer_stack *stack,
							  struct tsym_span text);
void tsym_tracer_stack_end_part(struct tsym_tracer_stack *stack);
// Keys are joined by blanks.
void tsym_tracer_stack_add_key(struct tsym_tracer_stack *stack, struct tsym_span key);
struct tsym_report_row tsym_tracer_stack_row(const struct tsym_tracer_stack *stack, uint64_t value);
// Emits the sample with these frames and this key, and clears the stack.
TSYM_CHECK struct tsym_error *tsym_tracer_stack_emit(struct tsym_tracer_stack *stack,
						     struct tsym_record *record);
void tsym_tracer_stack_clear(struct tsym_tracer_stack *stack);
// Clears the stack, and reports damage if it has frames, since they have no total.
void tsym_tracer_stack_abandon(struct tsym_tracer_stack *stack);
void tsym_tracer_stack_deinit(struct tsym_tracer_stack *stack);

// Names `frame`, unless `symbol` is an address or "[unknown]".
void tsym_tracer_frame_set_symbol(struct tsym_text_frame *frame, struct tsym_span symbol);
// A hex number, but no word such as "Face".
bool tsym_tracer_parse_address(struct tsym_span word, uint64_t *ret);
// Removes the address that some modes print before a symbol.
void tsym_tracer_frame_take_address(struct tsym_text_frame *frame, struct tsym_span *text);

// What people put in place of the frames that they leave out.
static inline bool tsym_tracer_is_elision(struct tsym_span text)
{
	return tsym_span_is(text, "...") || tsym_span_is(text, "[...]");
}

static inline size_t tsym_indent_of(struct tsym_span line)
{
	return line.size - tsym_span_trim_start(line).size;
}
