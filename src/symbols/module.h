// A module is one piece of code as an input describes it. Its files are found, and its sources of
// names opened, on first use. A file that is missing, refused or damaged gives a diagnosis.
#pragma once

#include "symbols/registry.h"

struct tsym_module;
struct tsym_objfile;

// The modules of one trace or target. One thread at a time may add to them.
struct tsym_modules {
	struct tsym_registry *registry;
	TSYM_VECTOR(struct tsym_module *) all;
};

static inline void tsym_modules_init(struct tsym_modules *modules, struct tsym_registry *registry)
{
	*modules = (struct tsym_modules){ registry };
}

// Call it while what their specs point to still lives.
void tsym_modules_deinit(struct tsym_modules *modules);

// `spec` and its strings are copied. Nothing is opened yet.
TSYM_CHECK struct tsym_error *tsym_modules_add(struct tsym_modules *modules,
					       const struct tsym_module_spec *spec,
					       struct tsym_module **ret);
// The module for a file that the user named. Its addresses are linked addresses. No sysroot or
// store applies to `path` itself, and a file that cannot be used is an error.
TSYM_CHECK struct tsym_error *tsym_modules_add_file(struct tsym_modules *modules, const char *path,
						    struct tsym_module **ret);

// Its build ID is that of the file that ran, once that has been looked for.
const struct tsym_module_spec *tsym_module_spec(const struct tsym_module *module);
// That of the file in use, or else that of the spec.
const struct tsym_build_id *tsym_module_build_id(const struct tsym_module *module);

// Replaces the contents of `names`. A missing or damaged file is an answer with a miss, not an
// error. Threads may name addresses in different modules at once.
TSYM_CHECK struct tsym_error *tsym_module_name(struct tsym_module *module,
					       const struct tsym_name_request *request,
					       struct tsym_names *names);

// Why it has no names at all, as far as its files have been looked for.
enum tsym_miss tsym_module_miss(const struct tsym_module *module);
// Valid until the next call on the module.
struct tsym_diagnosis tsym_module_diagnosis(const struct tsym_module *module);

// The program, library or vDSO as it was mapped, or NULL. Both files live as long as the registry.
TSYM_CHECK struct tsym_error *tsym_module_binary(struct tsym_module *module,
						 struct tsym_objfile **ret);
// Its detached debug file. NULL also if the binary has its own debug information.
TSYM_CHECK struct tsym_error *tsym_module_debug_file(struct tsym_module *module,
						     struct tsym_objfile **ret);

// Call tsym_module_binary() first. Fails if the layout is unknown or no load segment holds the
// address.
bool tsym_module_linked_address(const struct tsym_module *module, enum tsym_address_kind kind,
				uint64_t address, uint64_t *ret);

// Names point into mapped files. Call this once they are copied: it fails if such a file was
// rewritten or cut meanwhile, which may have made them wrong.
TSYM_CHECK struct tsym_error *tsym_module_check_files(struct tsym_module *module);

// Opens every file that any address in the module could need, so that all count as used.
TSYM_CHECK struct tsym_error *tsym_module_open_all(struct tsym_module *module);

// Writes the module's entry in the symbol cache. A module without files is an error.
TSYM_CHECK struct tsym_error *tsym_module_save_cache(struct tsym_module *module);
