// Paths inside another root directory: a sysroot, or a process's own.
#pragma once

#include <pthread.h>

#include "base/intern.h"
#include "model/provenance.h"

// The path on this machine of `path` as seen from `root`. Absolute links and ".." stay inside the
// root, so they cannot lead to this machine's own files. The caller frees the result. NULL means
// out of memory.
TSYM_CHECK char *tsym_path_in_root(const char *root, const char *path);

// The recorded processes that still run with a root or mounts of their own: one for each such view.
struct tsym_roots {
	pthread_mutex_t lock;
	struct tsym_map looked_at; // by provenance: how many of its processes
	struct tsym_intern views;
	TSYM_VECTOR(int32_t) pids; // by view
};

void tsym_roots_init(struct tsym_roots *roots);
void tsym_roots_deinit(struct tsym_roots *roots);
// Takes in the processes of `provenance`, and gives the one for view `index`, or 0 past the last.
// Threads may call it at once.
TSYM_CHECK struct tsym_error *tsym_roots_at(struct tsym_roots *roots,
					    const struct tsym_provenance *provenance, size_t index,
					    int32_t *ret);
