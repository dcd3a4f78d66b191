// The symbolizer and its modules, for the files of this folder that implement them.
#pragma once

#include "symbols/findings.h"
#include "symbols/layout.h"
#include "symbols/module.h"
#include "symbols/search/search.h"

struct tsym_symbolizer {
	struct tsym_finder finder;
	struct tsym_intern strings; // of the specs
	TSYM_VECTOR(struct tsym_module *) modules;

	pthread_mutex_t lock; // guards what modules share
	TSYM_VECTOR(struct tsym_object *) objects;
	TSYM_VECTOR(struct tsym_kallsyms *) kallsyms;
};

// Each part is looked for once, when it is first needed.
struct tsym_module {
	struct tsym_symbolizer *symbolizer;
	struct tsym_module_spec spec;
	const struct tsym_module_methods *methods;
	struct tsym_findings findings;
	bool is_open; // `methods->open` has succeeded

	bool is_users_file; // named on the command line, not by a trace
	bool sought_binary, sought_debug;
	struct tsym_elf *binary, *debug;
	struct tsym_buffer binary_places; // that were tried in vain
	struct tsym_layout layout;
	struct tsym_object *object; // NULL if there are no usable ELF files

	const struct tsym_kallsyms *kallsyms;
	struct tsym_intern kernel_names;       // those of its names that were handed out
	uint64_t kallsyms_shift, object_shift; // a runtime address less the address there
	bool names_all_owners; // the kernel's mapping stands for modules and BPF too

	struct tsym_jit_source *jit;
};

// What differs between the kinds of module.
struct tsym_module_methods {
	// Finds the sources of names, or sets `findings.miss`.
	struct tsym_error *(*open)(struct tsym_module *module);
	// Only called if there is a source.
	struct tsym_error *(*name)(struct tsym_module *module,
				   const struct tsym_name_request *request,
				   struct tsym_names *names);
};

extern const struct tsym_module_methods tsym_program_methods;
extern const struct tsym_module_methods tsym_kernel_methods;
extern const struct tsym_module_methods tsym_jit_methods;

static inline struct tsym_search tsym_search_for(struct tsym_module *module)
{
	return (struct tsym_search){ .finder = &module->symbolizer->finder,
				     .findings = &module->findings,
				     .spec = &module->spec };
}

static inline const struct tsym_symbolizer_config *tsym_config_of(const struct tsym_module *module)
{
	return &module->symbolizer->finder.config;
}

// Sets `module->object` to the one for its binary and debug file, which other modules may share.
TSYM_CHECK struct tsym_error *tsym_module_attach_object(struct tsym_module *module);
