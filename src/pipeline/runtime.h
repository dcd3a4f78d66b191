// Turns runtime addresses, of code or of data, into the questions of a batch.
#pragma once

#include "model/address_space.h"
#include "pipeline/batch.h"

struct tsym_runtime {
	struct tsym_batch *batch;
	struct tsym_module *kernel; // answers for addresses that no process maps; may be NULL

	struct tsym_map groups;		   // by the profile's module and the kind of address
	struct tsym_map may_hold_jit_code; // by module
};

static inline void tsym_runtime_init(struct tsym_runtime *runtime, struct tsym_batch *batch)
{
	*runtime = (struct tsym_runtime){ batch };
}

static inline void tsym_runtime_deinit(struct tsym_runtime *runtime)
{
	tsym_map_deinit(&runtime->groups);
	tsym_map_deinit(&runtime->may_hold_jit_code);
}

// Adds one question. `space` is that of one of the processes, or NULL.
TSYM_CHECK struct tsym_error *tsym_runtime_ask(struct tsym_runtime *runtime,
					       const struct tsym_address_space *space,
					       uint64_t address);
