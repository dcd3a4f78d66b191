// Functions as source code, with the cost of each line.
#pragma once

#include "analyze/annotation.h"
#include "write/table.h"

struct tsym_annotation_style {
	uint32_t context; // lines around each that has a cost
	struct tsym_terminal terminal;
};

// The event and its total, on one line.
void tsym_write_annotation_heading(struct tsym_buffer *out,
				   const struct tsym_annotation *annotation);
TSYM_CHECK struct tsym_error *tsym_write_annotated_text(
	struct tsym_buffer *out, const struct tsym_annotation *annotation,
	const struct tsym_annotated_function *function, const struct tsym_annotation_style *style);
void tsym_write_annotated_json(struct tsym_buffer *out, const struct tsym_annotation *annotation,
			       const struct tsym_annotated_function *function, uint32_t context);
