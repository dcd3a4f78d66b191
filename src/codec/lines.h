// The one reader of text. Lines come out as UTF-8 with no BOM and no line ending, whether the file
// has LF, CRLF or CR, any encoding that a BOM announces, or no final newline.
#pragma once

#include "codec/encoding.h"
#include "codec/input.h"
#include "codec/pasted.h"

#define TSYM_LONGEST_LINE ((size_t)64 << 20)

struct tsym_lines {
	struct tsym_input *input;
	uint64_t number;       // of the line last returned, from 1
	struct tsym_span text; // whole lines that are waiting, each with its newline
	bool last_was_cut;     // the input ended without a newline

	bool has_begun, ends_lines_with_cr, may_be_pasted;
	struct tsym_encoding encoding;
	struct tsym_buffer converted;
	tsym_indent_finder *find_indent;
	struct tsym_pasted *pasted; // NULL for clean text
};

static inline struct tsym_lines tsym_lines_over(struct tsym_input *input)
{
	return (struct tsym_lines){ .input = input };
}

// The lines of a tool, less what a ticket or a log has added. It waits for the head of the input.
static inline struct tsym_lines tsym_lines_of_tool(struct tsym_input *input,
						   tsym_indent_finder *find_indent)
{
	return (struct tsym_lines){ .input = input,
				    .may_be_pasted = true,
				    .find_indent = find_indent };
}

void tsym_lines_deinit(struct tsym_lines *lines);

// Replaces an empty `text` with more lines. It stays empty at the end of the input.
TSYM_CHECK struct tsym_error *tsym_lines_refill(struct tsym_lines *lines);

// The line is valid until the next call. At the end of the input its `data` is NULL.
static inline TSYM_CHECK struct tsym_error *tsym_lines_next(struct tsym_lines *lines,
							    struct tsym_span *ret)
{
	if (TSYM_UNLIKELY(lines->text.size == 0)) {
		TSYM_TRY(tsym_lines_refill(lines));
		if (lines->text.size == 0) {
			*ret = (struct tsym_span){ 0 };
			return NULL;
		}
	}
	struct tsym_span line = tsym_span_take_until(&lines->text, '\n');
	while (line.size && line.data[line.size - 1] == '\r')
		line.size--;
	lines->number++;
	*ret = line;
	return NULL;
}

// Whether the next line is there without waiting. If not, flush the answers to earlier ones.
static inline bool tsym_lines_ready(const struct tsym_lines *lines)
{
	return lines->text.size > 0;
}

// For text that is held whole: gives it as UTF-8 with no BOM, and lines that end in LF or CRLF.
// That is a part of `bytes` if it can be, and else the contents of `converted`.
TSYM_CHECK struct tsym_error *tsym_lines_decode(struct tsym_span bytes,
						struct tsym_buffer *converted,
						struct tsym_span *ret);
