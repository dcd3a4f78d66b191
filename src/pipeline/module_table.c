#include "pipeline/module_table.h"

#include "model/kernel_path.h"

struct tsym_error *tsym_module_table_init(struct tsym_module_table *table,
					  struct tsym_context *context,
					  const struct tsym_reporter *reporter)
{
	*table = (struct tsym_module_table){ context, reporter };
	tsym_modules_init(&table->modules, context->registry);
	return tsym_profile_create(&table->profile);
}

void tsym_module_table_deinit(struct tsym_module_table *table)
{
	tsym_modules_deinit(&table->modules);
	TSYM_VECTOR_DEINIT(&table->by_id);
	tsym_profile_destroy(table->profile);
}

struct tsym_error *tsym_module_table_get(struct tsym_module_table *table, uint32_t id,
					 struct tsym_module **ret)
{
	if (id >= table->by_id.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&table->by_id, id + 1));
	struct tsym_module **known = &table->by_id.items[id];
	if (!*known)
		TSYM_TRY(tsym_modules_add(&table->modules, tsym_module_table_spec(table, id),
					  known));
	*ret = *known;
	return NULL;
}

struct tsym_error *tsym_module_table_add_file(struct tsym_module_table *table, const char *path,
					      uint32_t *ret)
{
	struct tsym_module *module;
	TSYM_TRY(tsym_modules_add_file(&table->modules, path, &module));
	TSYM_TRY(tsym_profile_add_module(table->profile, tsym_module_spec(module), ret));
	if (*ret >= table->by_id.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&table->by_id, *ret + 1));
	table->by_id.items[*ret] = module;
	return NULL;
}

struct tsym_error *tsym_module_table_add_kernel(struct tsym_module_table *table,
						struct tsym_module **ret)
{
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_KERNEL,
					 .address_kind = TSYM_ADDRESS_RUNTIME,
					 .path = TSYM_KERNEL_PATH,
					 .pid = TSYM_NO_PID,
					 .live = true };
	return tsym_modules_add(&table->modules, &spec, ret);
}
