// Reads a tracepoint's format file with libtraceevent, which is loaded on first use.
#pragma once

#include "model/tag.h"

struct tsym_tracepoint_field {
	struct tsym_span name;
	enum tsym_tag_kind kind; // a number has from 1 to 8 bytes
	uint32_t offset, size;
	bool is_dynamic, is_relative; // __data_loc and __rel_loc
};

// The name is borrowed.
typedef struct tsym_error *tsym_field_visitor(void *context, struct tsym_tracepoint_field field);

// Visits the fields but for those that all tracepoints have. libtraceevent's lexer is global, so
// only one thread of a process may call this: the public library never asks for fields.
TSYM_CHECK struct tsym_error *tsym_tracepoint_parse(struct tsym_span format,
						    tsym_field_visitor *visit, void *context);
