// Copies a log with its frames named, or gives its stacks as JSON.
#pragma once

#include "base/output.h"
#include "pipeline/batch.h"
#include "pipeline/logs/placer.h"

struct tsym_symbolizing {
	struct tsym_placer *placer;
	struct tsym_batch *batch; // of the same modules; it escapes names for the text or for JSON
	struct tsym_buffer *out;
	struct tsym_output *output; // that `out` belongs to, to flush before a wait; may be NULL
	bool as_json;

	// Of all inputs so far.
	uint64_t frames;
	uint64_t unnamed[TSYM_MISS_COUNT]; // by us and by the log
	const struct tsym_module *first_unnamed;
};

TSYM_CHECK struct tsym_error *tsym_symbolize(struct tsym_symbolizing *job,
					     struct tsym_input *input);
