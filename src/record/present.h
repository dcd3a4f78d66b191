// Records for what was there before the recording began, which the kernel does not tell of.
#pragma once

#include "model/record.h"
#include "record/counters.h"

// The kernel's own code, and its modules.
TSYM_CHECK struct tsym_error *tsym_describe_kernel(const char *release,
						   const struct tsym_sink *sink);
// The name of each thread, and the mappings of each process's code.
TSYM_CHECK struct tsym_error *tsym_describe_tasks(const struct tsym_thread_id *tasks, size_t count,
						  const struct tsym_sink *sink);
