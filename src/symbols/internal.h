// The registry and the modules, for the files of this folder that implement them.
#pragma once

#include "symbols/binary/layout.h"
#include "symbols/findings.h"
#include "symbols/module.h"
#include "symbols/search/search.h"
#include "symbols/source.h"

struct tsym_registry {
	struct tsym_finder finder;

	pthread_mutex_t lock;	    // guards the next two
	struct tsym_intern strings; // of the specs
	TSYM_VECTOR(struct tsym_index *) indexes;
	pthread_mutex_t kallsyms_lock; // held for as long as a list is being read
	TSYM_VECTOR(struct tsym_kallsyms *) kallsyms;
};

// Each part is looked for once, when it is first needed.
struct tsym_module {
	struct tsym_registry *registry;
	struct tsym_module_spec spec;
	struct tsym_findings findings;
	bool is_open;
	struct tsym_name_sources sources;
	struct tsym_index *index; // behind one of the sources, if it has usable object files

	// Of a program or a library.
	bool is_users_file; // named by the user, not by a trace
	bool sought_binary, sought_debug;
	struct tsym_objfile *binary, *debug;
	struct tsym_buffer binary_places; // that were tried in vain
	struct tsym_layout layout;
};

TSYM_CHECK struct tsym_error *tsym_module_open(struct tsym_module *module);
// Its part for each kind of module. They add sources, or set `findings.miss`.
TSYM_CHECK struct tsym_error *tsym_open_program(struct tsym_module *module);
TSYM_CHECK struct tsym_error *tsym_open_kernel(struct tsym_module *module);
TSYM_CHECK struct tsym_error *tsym_open_jit(struct tsym_module *module);

static inline struct tsym_search tsym_search_for(struct tsym_module *module)
{
	return (struct tsym_search){ .finder = &module->registry->finder,
				     .findings = &module->findings,
				     .spec = &module->spec };
}

static inline const struct tsym_registry_config *tsym_config_of(const struct tsym_module *module)
{
	return &module->registry->finder.config;
}

// Sets `module->index` to the one of these files, which other modules may share.
TSYM_CHECK struct tsym_error *tsym_module_attach_index(struct tsym_module *module,
						       const struct tsym_objfile *binary,
						       const struct tsym_objfile *debug);
