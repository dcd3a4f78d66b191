#include "pipeline/trace/jit_frames.h"
#include "pipeline/trace/state.h"
#include "pipeline/trace/survey.h"
#include "symbols/trust/late_id.h"

struct tsym_error *tsym_loader_create(const struct tsym_loader_config *config,
				      struct tsym_loader **ret)
{
	TSYM_AUTO(tsym_loader) loader = calloc(1, sizeof(*loader));
	TSYM_TRY_ALLOC(loader);
	struct tsym_loader_state *state = loader->state = calloc(1, sizeof(*state));
	TSYM_TRY_ALLOC(state);
	loader->config = *config;
	loader->config.read.selects_tasks |=
		config->selection.pid_count || config->selection.thread_count;
	tsym_name_cache_init(&state->names, config->name_style, tsym_put_span);

	if (!config->shared)
		TSYM_TRY(tsym_context_create(&config->context, &state->own_context));
	loader->context = config->shared ?: state->own_context;
	TSYM_TRY(tsym_module_table_init(&loader->modules, loader->context, config->reporter));
	loader->profile = loader->modules.profile;
	loader->profile->keeps_timeline = config->keep_timeline;
	tsym_processes_init(&loader->processes, &loader->modules);
	TSYM_TRY(tsym_loader_reset_machine(loader));
	*ret = TSYM_MOVE(loader);
	return NULL;
}

void tsym_loader_destroy(struct tsym_loader *loader)
{
	struct tsym_loader_state *state = loader ? loader->state : NULL;
	if (state) {
		tsym_sample_chains_deinit(&state->chains);
		tsym_unwinder_destroy(state->unwinder);
		tsym_resolver_destroy(state->resolver);
		tsym_jit_frames_destroy(state->jit_frames);
		tsym_name_cache_deinit(&state->names);
		TSYM_VECTOR_DEINIT(&state->shown_ids);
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

struct tsym_error *tsym_loader_reset_machine(struct tsym_loader *loader)
{
	struct tsym_loader_state *state = loader->state;
	tsym_unwinder_destroy(TSYM_MOVE(state->unwinder));
	tsym_resolver_forget_images(state->resolver);
	tsym_machine_destroy(TSYM_MOVE(loader->machine));
	state->start_time = TSYM_NO_TIME;
	return tsym_machine_create(loader->profile, &loader->machine);
}

struct tsym_error *tsym_loader_module(struct tsym_loader *loader, uint32_t module,
				      struct tsym_module **ret)
{
	const struct tsym_loader_state *state = loader->state;
	if (!tsym_module_table_has(&loader->modules, module) && state->reading &&
	    tsym_needs_whole_input(tsym_module_table_spec(&loader->modules, module)))
		TSYM_TRY(tsym_survey(state->format, state->reading));
	return tsym_module_table_get(&loader->modules, module, ret);
}

struct tsym_error *tsym_loader_name_sample(struct tsym_loader *loader,
					   const struct tsym_record *record,
					   struct tsym_resolved_sample *ret)
{
	TSYM_TRY(tsym_loader_resolve(loader, record, ret));
	TSYM_TRY(tsym_sample_chains_check(&loader->state->chains, loader, &record->sample, ret));
	TSYM_TRY(tsym_loader_name_stack(loader, ret->stack));
	return tsym_loader_choose_merged(loader, &ret->stack);
}
