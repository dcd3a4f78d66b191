// A line is a series of tokens: "name;" for each frame but the last, which is "name". The frames'
// tokens are sorted once. Stacks are then sorted by the ranks of their tokens, which gives the
// order of their text without making it.
#include "write/folded.h"

#include "analyze/stack_order.h"
#include "base/parts.h"
#include "codec/text.h"

#define FRAMES_PER_PART 8192

struct token {
	struct tsym_span text;
	uint32_t *rank;
};

struct folder {
	const struct tsym_view *view;
	struct tsym_arena texts;
	// By frame:
	TSYM_VECTOR(struct tsym_span) names; // as they are written, with their ";"
	TSYM_VECTOR(uint32_t) ranks, last_ranks;
	uint32_t rank_count;
	tsym_stack_order order;
	TSYM_VECTOR(size_t) part_starts; // in `order`, and then its count
};

static void folder_deinit(struct folder *folder)
{
	tsym_arena_deinit(&folder->texts);
	TSYM_VECTOR_DEINIT(&folder->names);
	TSYM_VECTOR_DEINIT(&folder->ranks);
	TSYM_VECTOR_DEINIT(&folder->last_ranks);
	TSYM_VECTOR_DEINIT(&folder->order);
	TSYM_VECTOR_DEINIT(&folder->part_starts);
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

		struct tsym_span name = { tsym_arena_copy(&folder->texts, tsym_buffer_span(&text)),
					  text.size };
		TSYM_TRY_ALLOC(name.data && TSYM_VECTOR_PUSH(&folder->names, name));
	}
	return NULL;
}

static struct tsym_span token_text(struct tsym_span name, bool is_last)
{
	return (struct tsym_span){ name.data, name.size - is_last };
}

static int compare_tokens(const void *a, const void *b)
{
	return tsym_span_compare(((const struct token *)a)->text, ((const struct token *)b)->text);
}

static struct tsym_error *rank_tokens(struct folder *folder)
{
	TSYM_SCOPED_VECTOR(struct token) tokens = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&folder->ranks, folder->names.count));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&folder->last_ranks, folder->names.count));
	for (size_t i = 0; i < folder->names.count; i++) {
		struct tsym_span name = folder->names.items[i];
		struct token last = { token_text(name, true), &folder->last_ranks.items[i] };
		struct token inner = { token_text(name, false), &folder->ranks.items[i] };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tokens, last) && TSYM_VECTOR_PUSH(&tokens, inner));
	}
	TSYM_VECTOR_SORT(&tokens, compare_tokens);

	TSYM_FOR_EACH (token, &tokens) {
		folder->rank_count +=
			token == tokens.items || !tsym_span_equal(token->text, token[-1].text);
		*token->rank = folder->rank_count - 1;
	}
	return NULL;
}

static void put_line(struct tsym_buffer *out, const struct folder *folder,
		     const struct tsym_view_stack *stack, uint64_t weight)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		struct tsym_span name = folder->names.items[stack->frames[depth]];
		tsym_put_span(out, token_text(name, depth + 1 == stack->depth));
	}
	tsym_put_char(out, ' ');
	tsym_put_fixed(out, weight, folder->view->profile->events.items[stack->event].decimals);
	tsym_put_char(out, '\n');
}

static struct tsym_error *divide_into_parts(struct folder *folder)
{
	size_t frames = FRAMES_PER_PART;
	for (size_t i = 0; i < folder->order.count; i++) {
		if (folder->order.items[i].is_repeated)
			continue;
		if (frames >= FRAMES_PER_PART) {
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&folder->part_starts, i));
			frames = 0;
		}
		frames += folder->view->stacks.items[folder->order.items[i].id].depth;
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&folder->part_starts, folder->order.count));
	return NULL;
}

static void put_part(void *context, size_t part, struct tsym_buffer *out)
{
	const struct folder *folder = context;
	const struct tsym_view_stack *stacks = folder->view->stacks.items;
	const struct tsym_ordered_stack *order = folder->order.items;
	size_t end = folder->part_starts.items[part + 1];
	for (size_t i = folder->part_starts.items[part]; i < end && !out->failure;) {
		const struct tsym_view_stack *stack = &stacks[order[i].id];
		uint64_t weight = stack->weight;
		for (i++; i < end && order[i].is_repeated; i++)
			weight += stacks[order[i].id].weight;
		put_line(out, folder, stack, weight);
	}
}

struct tsym_error *tsym_write_folded(struct tsym_buffer *out, const struct tsym_view *view,
				     bool annotate, struct tsym_pool *pool)
{
	TSYM_SCOPED(folder) folder = { .view = view };
	TSYM_TRY(name_frames(&folder, annotate));
	TSYM_TRY(rank_tokens(&folder));
	struct tsym_ranked_view ranked = { view, folder.ranks.items, folder.last_ranks.items };
	struct tsym_stack_ordering ordering = { &ranked, 1, folder.rank_count, .pool = pool };
	TSYM_TRY(tsym_order_stacks(&ordering, &folder.order));
	TSYM_TRY(divide_into_parts(&folder));
	tsym_put_parts(out, pool, folder.part_starts.count - 1, put_part, &folder);
	return NULL;
}
