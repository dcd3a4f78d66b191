// What the lines so far have shown of the columns that -F chose. One line alone can be ambiguous.
#pragma once

#include "read/perf_script/sample.h"

// As columns: samples are call chains with nothing above them, as -F ip,sym prints them.
#define TSYM_SCRIPT_NO_HEADERS (1u << 31)

// A zeroed one knows nothing.
struct tsym_script_layout {
	unsigned columns; // of the last header; 0 before the first
	// Of the columns that can be taken for the end of a name:
	unsigned certain, guessed, absent;
	bool headers_end_in_blank; // as perf prints them, and many editors do not keep them
	struct tsym_buffer
		early_lines;	 // before the first frame: a title, or samples with no frames
	size_t usual_gap;	 // the blank lines between chains with no headers
	uint64_t unseen_samples; // that only blank lines showed
	uint64_t edge_samples;	 // the same at the start and the end, where editors add lines
};

static inline bool tsym_script_layout_has_headers(const struct tsym_script_layout *layout)
{
	return layout->columns != 0 && layout->columns != TSYM_SCRIPT_NO_HEADERS;
}

// Where the first word ends.
size_t tsym_script_first_word_end(struct tsym_span line);
#define TSYM_SCRIPT_ADDRESS_DIGITS 16

// `starts_chain`: a blank line is above it, and a frame below.
bool tsym_script_is_header(const struct tsym_script_layout *layout, struct tsym_span line,
			   const struct tsym_script_header *header, bool starts_chain);
// Takes in the columns of a sample's header. Fails if they show that earlier ones were misread.
TSYM_CHECK struct tsym_error *tsym_script_layout_learn(struct tsym_script_layout *layout,
						       const struct tsym_text_reader *text,
						       const struct tsym_script_header *header);

// Keeps a line that only later ones can show to be a header.
void tsym_script_keep_early_line(struct tsym_script_layout *layout, struct tsym_span line);
// Call it when a frame follows the last of those lines. It emits the samples among the others, and
// begins that of the last.
TSYM_CHECK struct tsym_error *tsym_script_settle_early_lines(struct tsym_script_layout *layout,
							     struct tsym_script_sample *sample);

// With no headers, perf puts a blank line before each chain and one after it. This emits the
// samples with no frames that `blank_lines` in a row stand for, and fails if they may be stray.
// `is_edge`: they are at the start or the end of the listing.
TSYM_CHECK struct tsym_error *tsym_script_take_gap(struct tsym_script_layout *layout,
						   struct tsym_script_sample *sample,
						   size_t blank_lines, bool is_edge);
// Call it at the end. Gaps at the edges count only if others do, and the user is told of both.
TSYM_CHECK struct tsym_error *tsym_script_settle_gaps(const struct tsym_script_layout *layout,
						      struct tsym_script_sample *sample);
// Begins a sample that has no header.
TSYM_CHECK struct tsym_error *tsym_script_begin_bare_sample(struct tsym_script_sample *sample);
