// The public ways to say where addresses are.
#include "api/target.h"

static struct tsym_error *create(const struct tsym_opts *opts, const char *snapshot,
				 struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	struct tsym_client *client = &target->client;
	TSYM_TRY(tsym_client_init(client, opts, snapshot));

	struct tsym_context_config context = tsym_client_context_config(client);
	struct tsym_batch_config batch =
		tsym_target_defaults(tsym_client_name_style(client),
				     !(client->opts.flags & TSYM_NO_INLINE), tsym_put_span);
	batch.wanted.lines = batch.wanted.columns = !(client->opts.flags & TSYM_NO_LINES);
	const struct tsym_symbolizer *shared = client->opts.symbolizer;
	TSYM_TRY(tsym_target_init(target, shared ? shared->context : NULL, &context, &batch));
	*ret = TSYM_MOVE(target);
	return NULL;
}

static struct tsym_error *hand_over(struct tsym_target **target, struct tsym_target **ret)
{
	TSYM_TRY(tsym_client_take_damage(&(*target)->client));
	*ret = TSYM_MOVE(*target);
	return NULL;
}

struct tsym_error *tsym_target_open_file(const char *path, const struct tsym_opts *opts,
					 struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, NULL, &target));
	TSYM_TRY(tsym_target_set_file(target, path));
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_process(int32_t pid, const struct tsym_opts *opts,
					    struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, NULL, &target));
	TSYM_TRY(tsym_processes_add_live(&target->processes, pid));
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_maps(const char *path, const struct tsym_opts *opts,
					 struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, NULL, &target));
	TSYM_TRY(tsym_processes_add_file(&target->processes, TSYM_NO_PID, path));
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_snapshot(const char *path, const struct tsym_opts *opts,
					     struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, path, &target));
	const char *const *maps = target->client.opts.maps;
	TSYM_TRY(tsym_processes_add_given(&target->processes,
					  (struct tsym_paths){ maps, tsym_count_of_list(maps) }));
	if (!tsym_processes_space(&target->processes, TSYM_NO_PID))
		return tsym_error_usage("snapshot %s holds the maps of %zu processes, not of one",
					target->modules.context->config.snapshot ?: "(none)",
					target->processes.maps.count);
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_kernel(const struct tsym_opts *opts, struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, NULL, &target));
	TSYM_TRY(tsym_target_add_kernel(target));
	return hand_over(&target, ret);
}

static struct tsym_error *copy_build_id(const void *bytes, size_t size, struct tsym_build_id *ret)
{
	if (size > sizeof(ret->bytes) || (size && !bytes))
		return tsym_error_usage("a build ID of %zu bytes cannot be used", size);
	*ret = tsym_build_id_from_bytes((struct tsym_span){ bytes, size });
	return NULL;
}

struct tsym_error *tsym_target_open_build_id(const void *build_id, size_t size, const char *path,
					     const struct tsym_opts *opts, struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, NULL, &target));
	struct tsym_module_spec spec = { TSYM_MODULE_FILE, TSYM_ADDRESS_FILE_OFFSET, path,
					 .pid = TSYM_NO_PID };
	TSYM_TRY(copy_build_id(build_id, size, &spec.build_id));
	if (!spec.build_id.size)
		return tsym_error_usage("the build ID is empty");
	TSYM_TRY(tsym_target_set_module(target, &spec));
	return hand_over(&target, ret);
}

static struct tsym_error *add_mapping(struct tsym_target *target, const void *given)
{
	struct tsym_file_mapping own = { 0 };
	TSYM_TRY(tsym_copy_sized("tsym_file_mapping", given, &own, sizeof(own)));
	if (own.end <= own.start)
		return tsym_error_usage("it does not end after it starts");
	if (!own.path && !own.build_id_size)
		return tsym_error_usage("it has neither a path nor a build ID");

	struct tsym_mapping mapping = { { TSYM_MODULE_FILE, TSYM_ADDRESS_FILE_OFFSET,
					  own.path ?: "", .is_vouched = true, .pid = TSYM_NO_PID,
					  .start = own.start, .size = own.end - own.start,
					  .offset = own.offset },
					.executable = !own.is_data };
	TSYM_TRY(copy_build_id(own.build_id, own.build_id_size, &mapping.module.build_id));
	return tsym_processes_add_mapping(&target->processes, &mapping);
}

struct tsym_error *tsym_target_open_mappings(const struct tsym_file_mapping *mappings, size_t count,
					     const struct tsym_opts *opts, struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(create(opts, NULL, &target));
	for (size_t i = 0; i < count; i++) {
		struct tsym_error *err =
			add_mapping(target, (const char *)mappings + i * mappings->size);
		if (err)
			return tsym_error_wrap(err, "mapping %zu", i);
	}
	return hand_over(&target, ret);
}
