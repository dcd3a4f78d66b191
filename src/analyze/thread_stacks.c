#include "analyze/thread_stacks.h"

#include "base/buffer.h"

struct tsym_error *tsym_thread_stacks_add(struct tsym_thread_stacks *stacks, uint32_t thread,
					  struct tsym_fatal_signal fault,
					  const struct tsym_frame *frames, struct tsym_stack stack,
					  enum tsym_truncation truncation)
{
	TSYM_SCOPED(tsym_buffer) key = { 0 };
	for (size_t i = 0; i < stack.count; i++)
		tsym_put_span(&key, TSYM_BYTES_OF(frames[i].value));
	tsym_put_span(&key, TSYM_BYTES_OF_ARRAY(stack.locations, stack.count));
	tsym_put_span(&key, TSYM_BYTES_OF(truncation));
	tsym_put_span(&key, TSYM_BYTES_OF(fault.signal));
	uint32_t id;
	TSYM_TRY_ALLOC(!key.failure && tsym_intern_add(&stacks->keys, tsym_buffer_span(&key), &id));
	if (id == stacks->groups.count) {
		const uint64_t *addresses = (const void *)tsym_intern_get(&stacks->keys, id).data;
		struct tsym_thread_group group = {
			fault, truncation, .depth = stack.count, .addresses = addresses,
			.locations = (const void *)(addresses + stack.count)
		};
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&stacks->groups, group));
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&stacks->groups.items[id].threads, thread));
	return NULL;
}

void tsym_thread_stacks_deinit(struct tsym_thread_stacks *stacks)
{
	TSYM_FOR_EACH (group, &stacks->groups)
		TSYM_VECTOR_DEINIT(&group->threads);
	TSYM_VECTOR_DEINIT(&stacks->groups);
	tsym_intern_deinit(&stacks->keys);
}
