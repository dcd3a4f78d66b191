// The cost of each source line of each function, within one event.
#pragma once

#include "analyze/source_files.h"
#include "analyze/top.h"

// What a line called. A stack adds to it once.
struct tsym_line_call {
	uint32_t line;	// its ID
	uint32_t frame; // one of the callee's
	uint64_t total;
};

struct tsym_line_cost {
	uint32_t function, id; // in order of first sight
	uint32_t number;       // 0 for the cost that has no line
	uint64_t self, total;
	const struct tsym_line_call *calls; // the costliest first
	size_t call_count;
};

// A function whose lines lie in several files has one of these for each.
struct tsym_annotated_function {
	uint32_t frame; // one of its own
	uint32_t file;	// among the source files, or TSYM_NO_ID
	uint64_t self, total;
	uint64_t own_code;		    // self, and that of the calls inlined into it
	const struct tsym_line_cost *lines; // ascending
	size_t line_count;
};

// A zeroed one is empty.
struct tsym_annotation {
	const struct tsym_source_files *files;
	uint32_t event;
	struct tsym_sum whole;
	TSYM_VECTOR(struct tsym_annotated_function) functions; // the costliest first
	TSYM_VECTOR(struct tsym_line_cost) lines;
	TSYM_VECTOR(struct tsym_line_call) calls;
};

// Fills a zeroed `annotation`. Deinit it after a failure too.
TSYM_CHECK struct tsym_error *tsym_annotation_init(struct tsym_annotation *annotation,
						   const struct tsym_source_files *files,
						   uint32_t event, bool sort_by_total);
void tsym_annotation_deinit(struct tsym_annotation *annotation);
