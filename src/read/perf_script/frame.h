// The frames of `perf script`. One address may take several lines: one for each inlined call, and
// with -F +srcline one more after each. They are gathered as text, so that a frame which recurs
// costs one lookup.
#pragma once

#include "read/text_reader.h"

struct tsym_script_line {
	uint64_t address;
	struct tsym_span symbol; // "main+0x1f (/bin/app)", or as much of it as -F chose
	bool is_in_chain;	 // false for a sample that is all on one line
};

// "ADDRESS SYMBOL (MODULE)", with any blanks before it.
bool tsym_script_line_parse(struct tsym_span text, struct tsym_script_line *ret);

// Whether it ends in a module that cannot be the parameters of a function.
bool tsym_script_line_has_module(const struct tsym_script_line *line);

// Whether it is what -F +srcline puts under a frame, however it is indented.
bool tsym_script_is_source(struct tsym_span line);

// The lines of one address. A zeroed one is empty.
struct tsym_script_frame {
	struct tsym_buffer text;
	uint64_t address;
};

static inline bool tsym_script_frame_is_empty(const struct tsym_script_frame *frame)
{
	return frame->text.size == 0;
}

// Whether it has a line that is not an inlined call, after which only a source line can follow.
bool tsym_script_frame_is_complete(const struct tsym_script_frame *frame);

// Adds the line to `frame` if it belongs there. Else pushes that frame and starts the next.
TSYM_CHECK struct tsym_error *tsym_script_frame_add_line(struct tsym_script_frame *frame,
							 struct tsym_text_reader *text,
							 const struct tsym_script_line *line);
// The line that -F +srcline puts under a frame.
void tsym_script_frame_add_source(struct tsym_script_frame *frame, struct tsym_span line);
// Pushes the frame, if there is one, on the stack of `text`, and leaves it empty.
TSYM_CHECK struct tsym_error *tsym_script_frame_push(struct tsym_script_frame *frame,
						     struct tsym_text_reader *text);
