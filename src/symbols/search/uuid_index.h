// The files below the debug folders that have a UUID. Apple's tools find a dSYM by that alone, so
// it may lie anywhere. Threads may call these at once.
#pragma once

#include <pthread.h>

#include "base/intern.h"
#include "symbols/registry.h"
#include "symbols/warnings.h"

struct tsym_indexed_slice {
	const char *path;
	struct tsym_build_id uuid;
	bool is_debug_file;
};

struct tsym_uuid_index {
	pthread_mutex_t lock; // guards the rest until it is built
	bool is_built;
	TSYM_VECTOR(struct tsym_indexed_slice) slices; // in the order of folders, then of names
	struct tsym_arena paths;
};

static inline void tsym_uuid_index_init(struct tsym_uuid_index *index)
{
	*index = (struct tsym_uuid_index){ PTHREAD_MUTEX_INITIALIZER };
}

void tsym_uuid_index_deinit(struct tsym_uuid_index *index);

// The first call walks the folders. Afterwards `slices` may be read.
TSYM_CHECK struct tsym_error *tsym_uuid_index_build(struct tsym_uuid_index *index,
						    const struct tsym_registry_config *config,
						    struct tsym_warnings *warnings);
