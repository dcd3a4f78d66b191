#include "api/target.h"

struct tsym_error *tsym_target_init(struct tsym_target *target, struct tsym_context *shared,
				    const struct tsym_context_config *context,
				    const struct tsym_batch_config *batch)
{
	if (!shared)
		TSYM_TRY(tsym_context_create(context, &target->own_context));
	TSYM_TRY(tsym_module_table_init(&target->modules, shared ?: target->own_context,
					context->files.reporter));
	tsym_batch_init(&target->batch, &target->modules, batch);
	target->file = TSYM_NO_ID;
	tsym_processes_init(&target->processes, &target->modules);
	tsym_runtime_init(&target->runtime, &target->batch);
	return NULL;
}

struct tsym_error *tsym_target_create(const struct tsym_context_config *context,
				      const struct tsym_batch_config *batch,
				      struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	TSYM_TRY(tsym_target_init(target, NULL, context, batch));
	*ret = TSYM_MOVE(target);
	return NULL;
}

void tsym_target_destroy(struct tsym_target *target)
{
	if (!target)
		return;
	tsym_runtime_deinit(&target->runtime);
	tsym_processes_deinit(&target->processes);
	tsym_batch_deinit(&target->batch);
	tsym_module_table_deinit(&target->modules);
	tsym_context_destroy(target->own_context);
	tsym_client_deinit(&target->client);
	free(target);
}

struct tsym_error *tsym_target_set_module(struct tsym_target *target,
					  const struct tsym_module_spec *spec)
{
	struct tsym_module *module;
	TSYM_TRY(tsym_modules_add(&target->modules.modules, spec, &module));
	return tsym_batch_group(&target->batch, module, spec->address_kind,
				tsym_module_spec(module)->path, &target->file);
}

struct tsym_error *tsym_target_set_file(struct tsym_target *target, const char *path)
{
	struct tsym_module_spec saved = { TSYM_MODULE_FILE, TSYM_ADDRESS_LINKED, path,
					  .pid = TSYM_NO_PID };
	if (target->modules.context->snapshot)
		return tsym_target_set_module(target, &saved);
	struct tsym_module *module;
	TSYM_TRY(tsym_profile_keep_text(target->modules.profile, &path));
	TSYM_TRY(tsym_modules_add_file(&target->modules.modules, path, &module));
	struct tsym_objfile *file;
	TSYM_TRY(tsym_module_binary(module, &file));
	if (file->has_uuid && file->arch == TSYM_ARCH_ARM64)
		target->signed_range = tsym_objfile_extent(file);
	return tsym_batch_group(&target->batch, module, TSYM_ADDRESS_LINKED, path, &target->file);
}

struct tsym_error *tsym_target_add_kernel(struct tsym_target *target)
{
	return tsym_module_table_add_kernel(&target->modules, &target->runtime.kernel);
}
