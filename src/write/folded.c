// A line is a series of tokens: "name;" for each frame but the last, which is "name". The frames'
// tokens are sorted once. Stacks are then sorted by the ranks of their tokens, which gives the
// order of their text without making it.
#include "write/folded.h"

#include "base/sort.h"
#include "codec/text.h"

struct token {
	struct tsym_span text;
	uint32_t *rank;
};

// A frame as it is written. Ranks count from 1, so that 0 can stand for the end of a stack.
struct name {
	struct tsym_span text; // with its ";"
	uint32_t inner_rank, last_rank;
};

// Stacks that are equal above `depth`, and not yet sorted below it.
struct run {
	size_t start, count, depth;
};

struct folder {
	const struct tsym_view *view;
	struct tsym_arena texts;
	TSYM_VECTOR(struct name) names; // by frame
	unsigned rank_bits;
	TSYM_VECTOR(struct tsym_keyed) order; // the values are indexes of stacks
	TSYM_VECTOR(struct run) runs;
};

static void folder_deinit(struct folder *folder)
{
	tsym_arena_deinit(&folder->texts);
	TSYM_VECTOR_DEINIT(&folder->names);
	TSYM_VECTOR_DEINIT(&folder->order);
	TSYM_VECTOR_DEINIT(&folder->runs);
}

static const char *annotation(const struct tsym_view_frame *frame)
{
	if (frame->kind == TSYM_VIEW_INLINED)
		return "_[i]";
	if (frame->flags & TSYM_LOCATION_JIT)
		return "_[j]";
	return frame->flags & TSYM_LOCATION_KERNEL ? "_[k]" : "";
}

void tsym_put_folded_name(struct tsym_buffer *out, struct tsym_span name)
{
	while (name.size && memchr(name.data, ';', name.size)) {
		tsym_put_printable(out, tsym_span_take_until(&name, ';'));
		tsym_put_char(out, ':');
	}
	tsym_put_printable(out, name);
}

static void put_name(struct tsym_buffer *out, struct tsym_span label, const char *suffix)
{
	tsym_put_folded_name(out, label);
	if (!tsym_span_ends_with(label, suffix))
		tsym_put_text(out, suffix);
	tsym_put_char(out, ';');
}

static struct tsym_error *name_frames(struct folder *folder, bool annotate)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_FOR_EACH (frame, &folder->view->frames) {
		text.size = 0;
		put_name(&text, tsym_view_label(folder->view, frame->label),
			 annotate ? annotation(frame) : "");
		TSYM_TRY(tsym_buffer_check(&text));

		struct name name = { .text = { tsym_arena_copy(&folder->texts,
							       tsym_buffer_span(&text)),
					       text.size } };
		TSYM_TRY_ALLOC(name.text.data && TSYM_VECTOR_PUSH(&folder->names, name));
	}
	return NULL;
}

static struct tsym_span token_text(const struct name *name, bool is_last)
{
	return (struct tsym_span){ name->text.data, name->text.size - is_last };
}

static int compare_tokens(const void *a, const void *b)
{
	return tsym_span_compare(((const struct token *)a)->text, ((const struct token *)b)->text);
}

static struct tsym_error *rank_tokens(struct folder *folder)
{
	TSYM_SCOPED_VECTOR(struct token) tokens = { 0 };
	TSYM_FOR_EACH (name, &folder->names) {
		struct token last = { token_text(name, true), &name->last_rank };
		struct token inner = { token_text(name, false), &name->inner_rank };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tokens, last) && TSYM_VECTOR_PUSH(&tokens, inner));
	}
	TSYM_VECTOR_SORT(&tokens, compare_tokens);

	uint32_t rank = 0;
	TSYM_FOR_EACH (token, &tokens) {
		rank += token == tokens.items || !tsym_span_equal(token->text, token[-1].text);
		*token->rank = rank;
	}
	folder->rank_bits = 32 - (unsigned)__builtin_clz(rank | 1);
	return NULL;
}

static size_t ranks_per_key(const struct folder *folder)
{
	return 64 / folder->rank_bits;
}

// The ranks of as many tokens as fit, from `depth` on.
static uint64_t key_at(const struct folder *folder, const struct tsym_view_stack *stack,
		       size_t depth)
{
	uint64_t key = 0;
	for (size_t end = depth + ranks_per_key(folder); depth < end; depth++) {
		key <<= folder->rank_bits;
		if (depth >= stack->depth)
			continue;
		const struct name *name = &folder->names.items[stack->frames[depth]];
		key |= depth + 1 == stack->depth ? name->last_rank : name->inner_rank;
	}
	return key;
}

// Sorts a run by its next key, and queues the parts of it in which that key is equal. Of stacks
// that are equal to their ends, all but the first keep the key 0.
static struct tsym_error *sort_run(struct folder *folder, struct run run)
{
	struct tsym_keyed *items = folder->order.items + run.start;
	for (size_t i = 0; i < run.count; i++)
		items[i].key =
			key_at(folder, &folder->view->stacks.items[items[i].value], run.depth);
	TSYM_TRY_ALLOC(tsym_sort_keyed(items, run.count));

	for (size_t first = 0, end = 1; first < run.count; first = end++) {
		while (end < run.count && items[end].key == items[first].key)
			end++;
		struct run part = { run.start + first, end - first,
				    run.depth + ranks_per_key(folder) };
		if (items[first].key == 0)
			items[first].key = 1;
		else if (part.count > 1)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&folder->runs, part));
	}
	return NULL;
}

// Afterwards a key of 0 marks a stack whose text is that of the one before.
static struct tsym_error *sort_stacks(struct folder *folder)
{
	size_t count = folder->view->stacks.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&folder->order, count));
	for (size_t i = 0; i < count; i++)
		folder->order.items[i].value = i;

	if (count)
		TSYM_TRY(sort_run(folder, (struct run){ .count = count }));
	while (folder->runs.count)
		TSYM_TRY(sort_run(folder, folder->runs.items[--folder->runs.count]));
	return NULL;
}

static void put_line(struct tsym_buffer *out, const struct folder *folder,
		     const struct tsym_view_stack *stack, uint64_t weight)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct name *name = &folder->names.items[stack->frames[depth]];
		tsym_put_span(out, token_text(name, depth + 1 == stack->depth));
	}
	tsym_put_char(out, ' ');
	tsym_put_fixed(out, weight, folder->view->profile->events.items[stack->event].decimals);
	tsym_put_char(out, '\n');
}

struct tsym_error *tsym_write_folded(struct tsym_buffer *out, const struct tsym_view *view,
				     bool annotate)
{
	TSYM_SCOPED(folder) folder = { .view = view };
	TSYM_TRY(name_frames(&folder, annotate));
	TSYM_TRY(rank_tokens(&folder));
	TSYM_TRY(sort_stacks(&folder));

	const struct tsym_keyed *order = folder.order.items;
	for (size_t i = 0; i < folder.order.count && !out->failure;) {
		const struct tsym_view_stack *stack = &view->stacks.items[order[i].value];
		uint64_t weight = stack->weight;
		for (i++; i < folder.order.count && order[i].key == 0; i++)
			weight += view->stacks.items[order[i].value].weight;
		put_line(out, &folder, stack, weight);
	}
	return NULL;
}
