// tsym_target_name(): a batch as the public result.
#include "api/stacks.h"
#include "api/target.h"

#define LARGEST_BATCH ((size_t)1 << 20)

static struct tsym_call call_at(struct tsym_batch_result result, uint32_t depth)
{
	const struct tsym_answer *answer = result.answer;
	struct tsym_named_frame frame = { 0 };
	if (depth < answer->frame_count)
		frame = result.frames[depth];
	struct tsym_call call = { .module = result.module,
				  .file = frame.file,
				  .line = frame.line,
				  .column = frame.column,
				  .address = answer->address,
				  .symbol_start = answer->has_start ? answer->start : 0,
				  .symbol_size = answer->size,
				  .inlined = depth + 1 < answer->frame_count };
	if (answer->miss || !frame.function || !*frame.function)
		call.reason = tsym_miss_key(answer->miss ? answer->miss : TSYM_MISS_NO_SYMBOL);
	else
		call.function = frame.function;
	call.raw_function = tsym_shown_raw(call.function);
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
		TSYM_TRY(tsym_stacks_keep_call(stacks, call, result.build_id, &calls[depth]));
	}
	return NULL;
}

static struct tsym_error *name_batch(struct tsym_target *target, const uint64_t *addresses,
				     size_t count, struct tsym_stacks *stacks)
{
	const struct tsym_address_space *space =
		tsym_processes_space(&target->processes, TSYM_NO_PID);
	tsym_batch_clear(&target->batch);
	for (size_t i = 0; i < count; i++)
		TSYM_TRY(tsym_target_ask(target, space, addresses[i]));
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
