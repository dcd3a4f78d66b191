#include "pipeline/jit_frames.h"
#include "pipeline/parts.h"
#include "pipeline/survey.h"
#include "symbols/trust/late_id.h"

// Splits "[PID=]FILE".
static struct tsym_snapshot_maps parse_maps_argument(const char *argument)
{
	int32_t pid = tsym_take_pid_prefix(&argument);
	return (struct tsym_snapshot_maps){ .pid = pid, .path = argument };
}

static struct tsym_error *list_maps(struct tsym_session *session)
{
	const struct tsym_session_config *config = &session->config;
	for (size_t i = 0; i < config->maps_count; i++)
		TSYM_TRY_ALLOC(
			TSYM_VECTOR_PUSH(&session->maps, parse_maps_argument(config->maps[i])));
	if (config->maps_count || !session->snapshot)
		return NULL;

	const struct tsym_snapshot_maps *maps;
	for (size_t i = 0; (maps = tsym_snapshot_maps_at(session->snapshot, i)); i++)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&session->maps, *maps));
	return NULL;
}

struct tsym_error *tsym_session_create(const struct tsym_session_config *config,
				       struct tsym_session **ret)
{
	TSYM_AUTO(tsym_session) session = calloc(1, sizeof(*session));
	TSYM_TRY_ALLOC(session);
	session->parts = calloc(1, sizeof(*session->parts));
	TSYM_TRY_ALLOC(session->parts);
	session->config = *config;
	session->config.read.selects_tasks |=
		config->selection.pid_count || config->selection.thread_count;
	tsym_pool_init(&session->pool, config->jobs);

	TSYM_TRY(tsym_profile_create(&session->profile));
	session->profile->keeps_timeline = config->keep_timeline;
	TSYM_TRY(tsym_session_reset_machine(session));

	struct tsym_symbolizer_config *symbols = &session->config.symbols;
	if (config->snapshot) {
		TSYM_TRY(
			tsym_snapshot_open(config->snapshot, config->reporter, &session->snapshot));
		symbols->store = tsym_snapshot_store(session->snapshot);
	}
	TSYM_TRY(list_maps(session));
	symbols->pool = &session->pool;
	symbols->reporter = config->reporter;
	TSYM_TRY(tsym_symbolizer_create(symbols, &session->symbolizer));
	*ret = TSYM_MOVE(session);
	return NULL;
}

void tsym_session_destroy(struct tsym_session *session)
{
	if (!session)
		return;
	struct tsym_session_parts *parts = session->parts;
	if (parts) {
		tsym_unwinder_destroy(parts->unwinder);
		tsym_resolver_destroy(parts->resolver);
		tsym_jit_frames_destroy(parts->jit_frames);
		tsym_symbolizer_destroy(session->symbolizer);
		TSYM_VECTOR_DEINIT(&parts->modules);
		TSYM_VECTOR_DEINIT(&parts->styled_names);
		tsym_map_deinit(&parts->strings_by_address);
		tsym_map_deinit(&parts->chosen_by_call);
		tsym_map_deinit(&parts->chosen_by_name);
		TSYM_VECTOR_DEINIT(&parts->chosen_stack);
		free(parts);
	}
	TSYM_VECTOR_DEINIT(&session->maps);
	tsym_snapshot_destroy(session->snapshot);
	tsym_machine_destroy(session->machine);
	tsym_profile_destroy(session->profile);
	free(session);
}

struct tsym_error *tsym_session_reset_machine(struct tsym_session *session)
{
	struct tsym_session_parts *parts = session->parts;
	tsym_unwinder_destroy(TSYM_MOVE(parts->unwinder));
	tsym_resolver_forget_images(parts->resolver);
	tsym_machine_destroy(TSYM_MOVE(session->machine));
	parts->start_time = TSYM_NO_TIME;
	return tsym_machine_create(session->profile, &session->machine);
}

struct tsym_error *tsym_session_module(struct tsym_session *session, uint32_t module,
				       struct tsym_module **ret)
{
	struct tsym_session_parts *parts = session->parts;
	if (module >= parts->modules.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&parts->modules, module + 1));

	struct tsym_module **known = &parts->modules.items[module];
	const struct tsym_module_spec *spec = &session->profile->modules.items[module].spec;
	if (!*known && parts->reading && tsym_needs_whole_input(spec))
		TSYM_TRY(tsym_survey(parts->format, parts->reading));
	if (!*known)
		TSYM_TRY(tsym_symbolizer_module(session->symbolizer, spec, known));
	*ret = *known;
	return NULL;
}
