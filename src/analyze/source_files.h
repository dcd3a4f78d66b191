// The source files that the frames of a view lie in, and the parts of them that are shown.
#pragma once

#include "analyze/view.h"

// One path in one binary. Two builds may have had different files there.
struct tsym_source_file {
	uint32_t path;	    // a string of the profile
	uint32_t location;  // one whose lines name the file
	uint32_t last_line; // the highest that was sampled

	// Set by tsym_source_file_keep(), or by whoever finds that there is no text to keep.
	TSYM_VECTOR(struct tsym_span) lines; // the first is line 1
	const char *problem;
	enum tsym_remedy remedy;
};

// A zeroed one is empty.
struct tsym_source_files {
	const struct tsym_view *view;
	TSYM_VECTOR(struct tsym_source_file) list;
	TSYM_VECTOR(uint32_t) file_of_frame; // TSYM_NO_ID for a frame without a file
	struct tsym_arena arena;
};

// Fills a zeroed `files` from a view with `by_line`. Deinit it after a failure too.
TSYM_CHECK struct tsym_error *tsym_source_files_init(struct tsym_source_files *files,
						     const struct tsym_view *view);
void tsym_source_files_deinit(struct tsym_source_files *files);

// Copies `text`, and splits it into the file's lines.
TSYM_CHECK struct tsym_error *tsym_source_file_keep(struct tsym_source_files *files,
						    struct tsym_source_file *file,
						    struct tsym_span text);

#define TSYM_USUAL_CONTEXT 4

struct tsym_line_range {
	uint32_t first, last; // inclusive; none if `first` is the greater
};

// The lines to show with the sampled line `line`, itself included, if those up to `shown` are shown
// already: its context, and a gap before it that is too short to be worth leaving out.
struct tsym_line_range tsym_excerpt_around(const struct tsym_source_file *file, uint32_t line,
					   uint32_t shown, uint32_t context);
