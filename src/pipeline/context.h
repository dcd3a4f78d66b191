// What naming needs whatever is named: threads, the snapshot and the open files. Any number of
// loaders, targets and threads may share one.
#pragma once

#include "symbols/registry.h"
#include "symbols/snapshot/snapshot.h"

// All of it is borrowed for the life of the context, and may be zero.
struct tsym_context_config {
	struct tsym_registry_config files; // the context fills in the pool, and a snapshot's store
	const char *snapshot;
	const char *const *more_snapshots; // beside that
	size_t more_snapshot_count;
	unsigned jobs;
};

struct tsym_context {
	struct tsym_context_config config;
	struct tsym_pool pool;
	struct tsym_snapshot *snapshot; // or NULL
	struct tsym_registry *registry;
};

TSYM_CHECK struct tsym_error *tsym_context_create(const struct tsym_context_config *config,
						  struct tsym_context **ret);
void tsym_context_destroy(struct tsym_context *context);
TSYM_DEFINE_AUTO(tsym_context);
