// The public way to name a batch of addresses.
#include "pipeline/addresses/request.h"
#include "pipeline/addresses/runtime.h"
#include "pipeline/api/client.h"
#include "pipeline/api/stacks.h"

#define LARGEST_BATCH ((size_t)1 << 20)

struct tsym_target {
	struct tsym_client client;
	struct tsym_batch batch;
	uint32_t file; // a target of the batch, or TSYM_NO_ID for runtime addresses
	struct tsym_processes processes;
	struct tsym_runtime runtime;
};

void tsym_target_destroy(struct tsym_target *target)
{
	if (!target)
		return;
	tsym_runtime_deinit(&target->runtime);
	tsym_processes_deinit(&target->processes);
	tsym_batch_deinit(&target->batch);
	tsym_client_deinit(&target->client);
	free(target);
}
TSYM_DEFINE_AUTO(tsym_target);

static struct tsym_error *init(struct tsym_target *target, const struct tsym_opts *opts,
			       const char *snapshot)
{
	TSYM_TRY(tsym_client_init(&target->client, opts, snapshot));

	struct tsym_session *session = target->client.session;
	struct tsym_name_request wanted = tsym_batch_wanted(&session->config);
	wanted.lines = session->config.lines;
	tsym_batch_init(&target->batch, session, wanted, session->config.name_style, tsym_put_span,
			tsym_put_span);
	target->file = TSYM_NO_ID;
	tsym_processes_init(&target->processes, session);
	tsym_runtime_init(&target->runtime, &target->processes, &target->batch);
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
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	TSYM_TRY(init(target, opts, NULL));
	struct tsym_session *session = target->client.session;
	TSYM_TRY(tsym_profile_keep_text(session->profile, &path));
	TSYM_TRY(tsym_batch_file_target(&target->batch, session, path, &target->file));
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_process(int32_t pid, const struct tsym_opts *opts,
					    struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	TSYM_TRY(init(target, opts, NULL));
	TSYM_TRY(tsym_processes_add_live(&target->processes, pid));
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_maps(const char *path, const struct tsym_opts *opts,
					 struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	TSYM_TRY(init(target, opts, NULL));
	TSYM_TRY(tsym_processes_add_file(&target->processes, TSYM_NO_PID, path));
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_snapshot(const char *path, const struct tsym_opts *opts,
					     struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	TSYM_TRY(init(target, opts, path));
	TSYM_TRY(tsym_processes_add_configured(&target->processes));
	if (!tsym_processes_space(&target->processes, TSYM_NO_PID))
		return tsym_error_usage("snapshot %s holds the maps of %zu processes, not of one",
					path, target->processes.maps.count);
	return hand_over(&target, ret);
}

struct tsym_error *tsym_target_open_kernel(const struct tsym_opts *opts, struct tsym_target **ret)
{
	TSYM_AUTO(tsym_target) target = calloc(1, sizeof(*target));
	TSYM_TRY_ALLOC(target);
	TSYM_TRY(init(target, opts, NULL));
	TSYM_TRY(tsym_session_current_kernel(target->client.session, &target->runtime.kernel));
	return hand_over(&target, ret);
}

static struct tsym_call call_at(struct tsym_batch_result result, uint32_t depth)
{
	const struct tsym_answer *answer = result.answer;
	struct tsym_named_frame frame = { 0 };
	if (depth < answer->frame_count)
		frame = result.frames[depth];
	struct tsym_call call = { .module = result.module,
				  .file = frame.file,
				  .line = frame.line,
				  .inlined = depth + 1 < answer->frame_count };
	if (answer->miss || !frame.function || !*frame.function)
		call.reason = tsym_miss_key(answer->miss ? answer->miss : TSYM_MISS_NO_SYMBOL);
	else
		call.function = frame.function;
	return call;
}

static struct tsym_error *add_answer(struct tsym_target *target, struct tsym_batch_result result,
				     struct tsym_stacks *stacks)
{
	struct tsym_call_stack stack = { .depth = TSYM_MAX(result.answer->frame_count, 1) };
	const struct tsym_call **calls = NULL;
	TSYM_TRY(tsym_stacks_append(stacks, stack, &calls));
	for (uint32_t depth = 0; depth < stack.depth; depth++) {
		struct tsym_call call = call_at(result, depth);
		call.kernel = target->runtime.kernel != NULL;
		TSYM_TRY(tsym_stacks_keep_call(stacks, call, &calls[depth]));
	}
	return NULL;
}

static struct tsym_error *name_batch(struct tsym_target *target, const uint64_t *addresses,
				     size_t count, struct tsym_stacks *stacks)
{
	const struct tsym_address_space *space =
		tsym_processes_space(&target->processes, TSYM_NO_PID);
	tsym_batch_clear(&target->batch);
	for (size_t i = 0; i < count; i++) {
		if (target->file == TSYM_NO_ID)
			TSYM_TRY(tsym_runtime_ask(&target->runtime, space, addresses[i]));
		else
			TSYM_TRY(tsym_batch_ask(&target->batch, target->file, addresses[i]));
	}
	TSYM_TRY(tsym_batch_name(&target->batch));
	for (size_t i = 0; i < count; i++)
		TSYM_TRY(add_answer(target, tsym_batch_result(&target->batch, i), stacks));
	return NULL;
}

struct tsym_error *tsym_target_name(struct tsym_target *target, const uint64_t *addresses,
				    size_t count, struct tsym_stacks **ret)
{
	TSYM_AUTO(tsym_stacks) stacks = calloc(1, sizeof(*stacks));
	TSYM_TRY_ALLOC(stacks);
	TSYM_TRY(tsym_processes_refresh(&target->processes));
	for (size_t done = 0; done < count; done += LARGEST_BATCH)
		TSYM_TRY(name_batch(target, addresses + done, TSYM_MIN(count - done, LARGEST_BATCH),
				    stacks));
	TSYM_TRY(tsym_client_take_damage(&target->client));
	*ret = TSYM_MOVE(stacks);
	return NULL;
}
