#include "api/stacks.h"

struct tsym_error *tsym_stacks_keep_text(struct tsym_stacks *stacks, const char **text)
{
	if (*text && !**text)
		*text = NULL;
	TSYM_TRY_ALLOC(tsym_intern_keep_text(&stacks->strings, text));
	return NULL;
}

struct tsym_error *tsym_stacks_keep_build_id(struct tsym_stacks *stacks,
					     const struct tsym_build_id *id, const char **ret)
{
	struct tsym_build_id_text hex = tsym_build_id_hex(id ?: &(struct tsym_build_id){ 0 });
	const char *text = hex.text;
	TSYM_TRY(tsym_stacks_keep_text(stacks, &text));
	*ret = text;
	return NULL;
}

struct tsym_error *tsym_stacks_keep_call(struct tsym_stacks *stacks, struct tsym_call call,
					 const struct tsym_build_id *build_id,
					 const struct tsym_call **ret)
{
	TSYM_TRY(tsym_stacks_keep_text(stacks, &call.function));
	TSYM_TRY(tsym_stacks_keep_text(stacks, &call.raw_function));
	TSYM_TRY(tsym_stacks_keep_build_id(stacks, build_id, &call.build_id));
	TSYM_TRY(tsym_stacks_keep_text(stacks, &call.module));
	TSYM_TRY(tsym_stacks_keep_text(stacks, &call.file));
	struct tsym_call *copy = tsym_arena_alloc(&stacks->arena, sizeof(*copy));
	TSYM_TRY_ALLOC(copy);
	*copy = call;
	*ret = copy;
	return NULL;
}

struct tsym_error *tsym_stacks_append(struct tsym_stacks *stacks, struct tsym_call_stack stack,
				      const struct tsym_call ***ret)
{
	const struct tsym_call **calls =
		tsym_arena_alloc(&stacks->arena, stack.depth * sizeof(void *));
	stack.calls = calls;
	TSYM_TRY_ALLOC(calls && TSYM_VECTOR_PUSH(&stacks->list, stack));
	*ret = calls;
	return NULL;
}

size_t tsym_stacks_count(const struct tsym_stacks *stacks)
{
	return stacks->list.count;
}

const struct tsym_call_stack *tsym_stacks_at(const struct tsym_stacks *stacks, size_t index)
{
	return index < stacks->list.count ? &stacks->list.items[index] : NULL;
}

uint64_t tsym_stacks_lost(const struct tsym_stacks *stacks)
{
	return stacks->health.lost;
}

const struct tsym_trace_health *tsym_stacks_health(const struct tsym_stacks *stacks)
{
	return stacks->health.verdict ? &stacks->health : NULL;
}

void tsym_stacks_destroy(struct tsym_stacks *stacks)
{
	if (!stacks)
		return;
	TSYM_VECTOR_DEINIT(&stacks->list);
	tsym_intern_deinit(&stacks->strings);
	tsym_arena_deinit(&stacks->arena);
	free(stacks);
}
