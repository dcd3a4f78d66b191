#include "pipeline/trace/loader.h"

#include "pipeline/logs/placer.h"
#include "pipeline/trace/chains.h"
#include "pipeline/trace/jit_frames.h"
#include "pipeline/trace/merged.h"

struct tsym_error *tsym_loader_create(const struct tsym_loader_config *config,
				      struct tsym_loader **ret)
{
	TSYM_AUTO(tsym_loader) loader = calloc(1, sizeof(*loader));
	TSYM_TRY_ALLOC(loader);
	struct tsym_loader_state *state = loader->state = calloc(1, sizeof(*state));
	TSYM_TRY_ALLOC(state);
	loader->config = *config;
	loader->config.lines |= tsym_filter_needs_files(&config->filter);
	loader->config.read.selects_tasks |=
		config->selection.pid_count || config->selection.thread_count;
	loader->config.read.gives_fields |=
		config->selection.tag_count || config->selection.weight_tag || config->kept_tag;
	loader->config.read.gives_labels |=
		loader->config.read.gives_fields || config->keeps_labels;
	tsym_name_cache_init(&state->names, config->name_style, tsym_put_span);

	if (!config->shared)
		TSYM_TRY(tsym_context_create(&config->context, &state->own_context));
	loader->context = config->shared ?: state->own_context;
	TSYM_TRY(tsym_module_table_init(&loader->modules, loader->context, config->reporter));
	loader->profile = loader->modules.profile;
	loader->profile->keeps_timeline = config->keep_timeline;
	tsym_processes_init(&loader->processes, &loader->modules);
	TSYM_TRY(tsym_placer_create(&(struct tsym_placer_config){ &loader->processes },
				    &state->placer));
	TSYM_TRY(tsym_loader_reset_machine(loader));
	*ret = TSYM_MOVE(loader);
	return NULL;
}

void tsym_loader_destroy(struct tsym_loader *loader)
{
	struct tsym_loader_state *state = loader ? loader->state : NULL;
	if (state) {
		if (state->chains)
			tsym_sample_chains_deinit(state->chains);
		free(state->chains);
		tsym_unwinder_destroy(state->unwinder);
		tsym_resolver_destroy(state->resolver);
		tsym_jit_frames_destroy(state->jit_frames);
		tsym_placer_destroy(state->placer);
		tsym_name_cache_deinit(&state->names);
		TSYM_VECTOR_DEINIT(&state->shown_ids);
		TSYM_VECTOR_DEINIT(&state->originals);
		tsym_map_deinit(&state->chosen_by_call);
		tsym_map_deinit(&state->chosen_by_name);
		TSYM_VECTOR_DEINIT(&state->chosen_stack);
		tsym_machine_destroy(loader->machine);
		tsym_processes_deinit(&loader->processes);
		tsym_module_table_deinit(&loader->modules);
		tsym_context_destroy(state->own_context);
	}
	free(state);
	free(loader);
}

struct tsym_error *tsym_loader_name_sample(struct tsym_loader *loader,
					   const struct tsym_record *record,
					   struct tsym_resolved_sample *ret)
{
	struct tsym_sample_chains **chains = &loader->state->chains;
	TSYM_TRY_ALLOC(*chains || (*chains = calloc(1, sizeof(**chains))));
	TSYM_TRY(tsym_loader_resolve(loader, record, ret));
	TSYM_TRY(tsym_sample_chains_check(*chains, loader, &record->sample, ret));
	TSYM_TRY(tsym_loader_name_stack(loader, ret->stack));
	return tsym_loader_choose_merged(loader, &ret->stack);
}
