#include "write/flame/stack_code.h"

#define BASE 26
#define MOST_DIGITS 14

static char *put_number(char *end, uint64_t number)
{
	for (; number >= BASE; number /= BASE)
		*end++ = (char)('A' + number % BASE);
	*end++ = (char)('a' + number);
	return end;
}

void tsym_put_coded_number(struct tsym_buffer *out, uint64_t number)
{
	char *end = tsym_buffer_reserve(out, MOST_DIGITS);
	if (end)
		out->size = (size_t)(put_number(end, number) - out->data);
}

// Returns where the frames after the first `shared` go, or NULL.
static char *begin_stack(struct tsym_buffer *out, uint32_t shared, uint32_t depth)
{
	char *end = tsym_buffer_reserve(out, ((size_t)depth - shared + 2) * MOST_DIGITS);
	return end ? put_number(put_number(end, shared), depth - shared) : NULL;
}

void tsym_json_frame_stacks(struct tsym_json *json, const char *key, const struct tsym_graph *graph)
{
	struct tsym_buffer *out = json->out;
	tsym_json_begin_value(json, key);
	tsym_put_char(out, '"');
	TSYM_FOR_EACH (stack, &graph->stacks) {
		uint32_t depth = stack == graph->stacks.items
					 ? 0
					 : tsym_graph_shared_depth(graph, stack - 1, stack);
		char *end = begin_stack(out, depth, stack->depth);
		if (!end)
			return;
		for (; depth < stack->depth; depth++)
			end = put_number(end, tsym_graph_frame_at(graph, stack, depth));
		out->size = (size_t)(end - out->data);
	}
	tsym_put_char(out, '"');
}

static uint32_t shared_places(const struct tsym_graph_stack *a, const struct tsym_graph_stack *b)
{
	uint32_t most = a->side == b->side ? TSYM_MIN(a->depth, b->depth) : 0, depth = 0;
	while (depth < most && a->view_frames[depth] == b->view_frames[depth])
		depth++;
	return depth;
}

void tsym_json_place_stacks(struct tsym_json *json, const char *key, const struct tsym_graph *graph)
{
	struct tsym_buffer *out = json->out;
	tsym_json_begin_value(json, key);
	tsym_put_char(out, '"');
	TSYM_FOR_EACH (stack, &graph->stacks) {
		size_t base = stack->side ? graph->sides[0].view->frames.count : 0;
		uint32_t depth = stack == graph->stacks.items ? 0 : shared_places(stack - 1, stack);
		char *end = begin_stack(out, depth, stack->depth);
		if (!end)
			return;
		for (; depth < stack->depth; depth++)
			end = put_number(end, base + stack->view_frames[depth]);
		out->size = (size_t)(end - out->data);
	}
	tsym_put_char(out, '"');
}
