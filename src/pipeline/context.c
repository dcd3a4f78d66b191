#include "pipeline/context.h"

struct tsym_error *tsym_context_create(const struct tsym_context_config *config,
				       struct tsym_context **ret)
{
	TSYM_AUTO(tsym_context) context = calloc(1, sizeof(*context));
	TSYM_TRY_ALLOC(context);
	context->config = *config;
	tsym_pool_init(&context->pool, config->jobs);

	struct tsym_registry_config *files = &context->config.files;
	files->pool = &context->pool;
	if (config->snapshot) {
		TSYM_TRY(tsym_snapshot_open(config->snapshot, files->reporter, &context->snapshot));
		for (size_t i = 0; i < config->more_snapshot_count; i++)
			TSYM_TRY(tsym_snapshot_join(context->snapshot, config->more_snapshots[i],
						    files->reporter));
		files->store = tsym_snapshot_store(context->snapshot);
	}
	TSYM_TRY(tsym_registry_create(files, &context->registry));
	*ret = TSYM_MOVE(context);
	return NULL;
}

void tsym_context_destroy(struct tsym_context *context)
{
	if (!context)
		return;
	tsym_registry_destroy(context->registry);
	tsym_snapshot_destroy(context->snapshot);
	free(context);
}
