// A core file: the threads, mappings and memory of a process. Memory is read as it is needed.
#pragma once

#include "base/arena.h"
#include "codec/input.h"
#include "model/stopped.h"

struct tsym_core {
	struct tsym_stopped_process process;
	TSYM_VECTOR(struct tsym_mapping) mappings; // with the build IDs that its memory holds
	uint64_t missing_bytes;			   // if it is cut off
};

// Enough to tell a core by.
#define TSYM_CORE_MAGIC_SIZE 64
bool tsym_is_core(struct tsym_span head);

// `input` must be seekable, and outlive the core. Errors begin with its name.
TSYM_CHECK struct tsym_error *tsym_core_open(const struct tsym_input *input,
					     struct tsym_core **ret);
// A failure to read the file since it was opened, which looked like memory that it lacks.
TSYM_CHECK struct tsym_error *tsym_core_take_error(struct tsym_core *core);
void tsym_core_destroy(struct tsym_core *core);
TSYM_DEFINE_AUTO(tsym_core);
