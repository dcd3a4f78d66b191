// Copies the registers and stacks of a running process. Each thread is stopped only until its own
// are copied. No signal is sent, so if this process dies the kernel lets them all go on.
#pragma once

#include "base/reporter.h"
#include "model/stopped.h"
#include "pipeline/live/stack_copies.h"

struct tsym_capture {
	struct tsym_stopped_process process;
	struct tsym_stack_copies copies;
};

// For a zeroed one, which must then stay where it is.
TSYM_CHECK struct tsym_error *tsym_capture_take(struct tsym_capture *capture, int32_t pid,
						const struct tsym_reporter *reporter);
void tsym_capture_deinit(struct tsym_capture *capture);
