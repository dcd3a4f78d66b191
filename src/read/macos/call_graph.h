// Reads the call graphs of a report of `sample` or spindump, and turns their inclusive counts into
// self counts. The images that they refer to follow them, so they are held until the input ends.
#pragma once

#include "base/intern.h"
#include "read/macos/frame.h"
#include "read/macos/images.h"
#include "read/text_reader.h"

struct tsym_macos_node {
	uint64_t self;
	uint32_t depth; // 0 for a thread
	uint32_t id;	// of its frame, or at depth 0 of its thread
};

struct tsym_macos_thread {
	int32_t pid, tid;
	struct tsym_span name;
};

// A zeroed one is empty.
struct tsym_macos_graph {
	bool was_found;
	TSYM_VECTOR(struct tsym_macos_node) nodes; // in the order of the file
	TSYM_VECTOR(struct tsym_macos_thread) threads;
	TSYM_VECTOR(struct tsym_macos_frame) frames; // the distinct ones of each process
	struct tsym_macos_images images;	     // sorted
	struct tsym_intern frame_texts;
	struct tsym_arena strings;
};

TSYM_CHECK struct tsym_error *tsym_macos_graph_read(struct tsym_text_reader *text,
						    struct tsym_macos_graph *graph);
void tsym_macos_graph_deinit(struct tsym_macos_graph *graph);

bool tsym_macos_line_opens_graph(struct tsym_span line);
bool tsym_macos_line_shows_spindump(struct tsym_span line);
