// What DTrace, bpftrace and BCC say about the events that they lost. They say it on standard error,
// so it may stand anywhere in their output, or in folded stacks that were made in the same job.
#pragma once

#include "read/text_reader.h"

// A zeroed one has seen none.
struct tsym_tracer_losses {
	uint64_t since_total; // bpftrace ends with a total, which repeats these
};

// If the line reports a loss, emits that and gives true.
TSYM_CHECK struct tsym_error *tsym_tracer_take_loss(struct tsym_tracer_losses *losses,
						    struct tsym_text_reader *text,
						    struct tsym_span line, bool *ret);
