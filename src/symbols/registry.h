// The files that are open, and their tables. Any number of traces, targets and threads share one.
#pragma once

#include "base/pool.h"
#include "base/reporter.h"
#include "symbols/file_store.h"
#include "symbols/names.h"

// All of it is borrowed for the life of the registry, and may be zero.
struct tsym_registry_config {
	const char *sysroot;
	const char *const *debug_dirs;
	size_t debug_dir_count;
	const char *arch;     // of a universal file that the user names
	bool takes_any_slice; // in place of that choice: UUIDs will tell which is meant
	const char *kallsyms;
	const char *vmlinux;
	const char *const *jit_maps; // each "FILE" or "PID=FILE"
	size_t jit_map_count;
	const char *cache_dir;
	bool debuginfod;
	bool trusts_paths;     // a file at a traced path needs no evidence, only none against it
	bool lists_used_files; // for a snapshot
	const struct tsym_file_store *store; // if set, nothing else on this machine is consulted
	struct tsym_pool *pool;
	const struct tsym_reporter *reporter;
};

struct tsym_registry;

TSYM_CHECK struct tsym_error *tsym_registry_create(const struct tsym_registry_config *config,
						   struct tsym_registry **ret);
void tsym_registry_destroy(struct tsym_registry *registry);
TSYM_DEFINE_AUTO(tsym_registry);

struct tsym_used_files {
	const struct tsym_used_file *items; // one for each key; sorted by role, name, ID and inode
	size_t count;
};

// The files that were asked for and accepted so far. Valid until the next call on any module.
TSYM_CHECK struct tsym_error *tsym_registry_used_files(struct tsym_registry *registry,
						       struct tsym_used_files *ret);

// Reports the warnings that have come up since the last call, such as a refused or damaged file,
// in an order that does not depend on threads.
void tsym_registry_report(struct tsym_registry *registry, const struct tsym_reporter *reporter);
// The same, but holds back those about files that were not found. Returns whether there are any.
bool tsym_registry_report_all_but_missing(struct tsym_registry *registry,
					  const struct tsym_reporter *reporter);

// Frees the kernel's symbols, which take megabytes. Afterwards no kernel address may be named and
// no snapshot saved. Other modules may be in use meanwhile.
TSYM_CHECK struct tsym_error *tsym_registry_end_kernel_naming(struct tsym_registry *registry);
