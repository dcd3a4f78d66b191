// Finds the files behind modules, and names addresses in them.
#pragma once

#include "base/pool.h"
#include "base/reporter.h"
#include "symbols/file_store.h"
#include "symbols/names.h"

// All of it is borrowed for the life of the symbolizer, and may be zero.
struct tsym_symbolizer_config {
	const char *sysroot;
	const char *const *debug_dirs;
	size_t debug_dir_count;
	const char *kallsyms;
	const char *vmlinux;
	const char *const *jit_maps; // each "FILE" or "PID=FILE"
	size_t jit_map_count;
	const char *cache_dir;
	bool debuginfod;
	bool trusts_paths; // a file at a traced path needs no evidence, only none against it
	const struct tsym_file_store *store; // if set, nothing else on this machine is consulted
	struct tsym_pool *pool;
	const struct tsym_reporter *reporter;
};

struct tsym_symbolizer;
struct tsym_module;

TSYM_CHECK struct tsym_error *tsym_symbolizer_create(const struct tsym_symbolizer_config *config,
						     struct tsym_symbolizer **ret);
void tsym_symbolizer_destroy(struct tsym_symbolizer *symbolizer);
TSYM_DEFINE_AUTO(tsym_symbolizer);

// The module for `spec`, which is copied. Nothing is opened yet. Call it from one thread.
TSYM_CHECK struct tsym_error *tsym_symbolizer_module(struct tsym_symbolizer *symbolizer,
						     const struct tsym_module_spec *spec,
						     struct tsym_module **ret);

// Replaces the contents of `names`. A missing or damaged file is an answer with a miss, not an
// error. Threads may name addresses in different modules at once.
TSYM_CHECK struct tsym_error *tsym_module_name(struct tsym_module *module,
					       const struct tsym_name_request *request,
					       struct tsym_names *names);

// Valid until the next call on the module.
struct tsym_diagnosis tsym_module_diagnosis(const struct tsym_module *module);

// Reports the warnings that have come up since the last call, such as a refused or damaged file,
// in an order that does not depend on threads.
void tsym_symbolizer_report(struct tsym_symbolizer *symbolizer);

// Frees the kernel's symbols, which take megabytes. Afterwards no kernel address may be named and
// no snapshot saved. Other modules may be in use meanwhile.
TSYM_CHECK struct tsym_error *tsym_symbolizer_end_kernel_naming(struct tsym_symbolizer *symbolizer);
