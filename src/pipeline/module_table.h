// The modules of one trace or target, by the IDs that its address spaces hold.
#pragma once

#include "model/profile.h"
#include "pipeline/context.h"
#include "symbols/module.h"

struct tsym_module_table {
	struct tsym_context *context;
	const struct tsym_reporter *reporter;
	struct tsym_profile *profile; // which has their specs
	struct tsym_modules modules;
	TSYM_VECTOR(struct tsym_module *) by_id; // NULL until needed
	bool holds_back_missing;		 // warnings of files that were not found
};

// The table owns its profile.
TSYM_CHECK struct tsym_error *tsym_module_table_init(struct tsym_module_table *table,
						     struct tsym_context *context,
						     const struct tsym_reporter *reporter);
void tsym_module_table_deinit(struct tsym_module_table *table);

TSYM_CHECK struct tsym_error *tsym_module_table_get(struct tsym_module_table *table, uint32_t id,
						    struct tsym_module **ret);
// A file that the user named, as tsym_modules_add_file() takes it.
TSYM_CHECK struct tsym_error *tsym_module_table_add_file(struct tsym_module_table *table,
							 const char *path, uint32_t *ret);
// The kernel that the user or the snapshot gives, or else the one that is running.
TSYM_CHECK struct tsym_error *tsym_module_table_add_kernel(struct tsym_module_table *table,
							   struct tsym_module **ret);

static inline const struct tsym_module_spec *
tsym_module_table_spec(const struct tsym_module_table *table, uint32_t id)
{
	return &table->profile->modules.items[id].spec;
}

static inline bool tsym_module_table_has(const struct tsym_module_table *table, uint32_t id)
{
	return id < table->by_id.count && table->by_id.items[id];
}

// Passes on the warnings that finding and reading files has given.
static inline void tsym_module_table_report(const struct tsym_module_table *table)
{
	if (table->holds_back_missing)
		tsym_registry_report_all_but_missing(table->context->registry, table->reporter);
	else
		tsym_registry_report(table->context->registry, table->reporter);
}
