#include "analyze/annotation.h"

#include <assert.h>

// Each kind of thing is numbered by a key, and remembers the last stack that added to its total.
struct tallies {
	struct tsym_map ids;
	TSYM_VECTOR(const struct tsym_view_stack *) last_counted;
};

struct counter {
	struct tsym_annotation *annotation;
	const struct tsym_view *view;
	struct tallies functions, lines, calls;
	TSYM_VECTOR(uint32_t) line_of_frame; // TSYM_NO_ID if it is no code
};

static void tallies_deinit(struct tallies *tallies)
{
	tsym_map_deinit(&tallies->ids);
	TSYM_VECTOR_DEINIT(&tallies->last_counted);
}

static void counter_deinit(struct counter *counter)
{
	tallies_deinit(&counter->functions);
	tallies_deinit(&counter->lines);
	tallies_deinit(&counter->calls);
	TSYM_VECTOR_DEINIT(&counter->line_of_frame);
}

// A new key gets the next ID. False when out of memory.
static bool find_tally(struct tallies *tallies, uint32_t high, uint32_t low, uint32_t *ret)
{
	uint64_t key = (uint64_t)high << 32 | low;
	*ret = tsym_map_get(&tallies->ids, key);
	if (*ret != TSYM_NO_ID)
		return true;
	*ret = (uint32_t)tallies->last_counted.count;
	return TSYM_VECTOR_PUSH(&tallies->last_counted, NULL) &&
	       tsym_map_put(&tallies->ids, key, *ret);
}

// What a stack adds to a total: nothing the second time.
static uint64_t weight_once(struct tallies *tallies, uint32_t id,
			    const struct tsym_view_stack *stack)
{
	assert(id < tallies->last_counted.count && tallies->last_counted.items);
	bool is_first = tallies->last_counted.items[id] != stack;
	tallies->last_counted.items[id] = stack;
	return is_first ? stack->weight : 0;
}

static struct tsym_error *add_line(struct counter *counter, uint32_t id, uint32_t *ret)
{
	struct tsym_annotation *annotation = counter->annotation;
	const struct tsym_view_frame *frame = &counter->view->frames.items[id];
	struct tsym_annotated_function function = { id,
						    annotation->files->file_of_frame.items[id] };
	struct tsym_line_cost line = { .number = function.file == TSYM_NO_ID ? 0 : frame->line };

	TSYM_TRY_ALLOC(
		find_tally(&counter->functions, frame->label, function.file, &line.function));
	if (line.function == annotation->functions.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&annotation->functions, function));
	TSYM_TRY_ALLOC(find_tally(&counter->lines, line.function, line.number, &line.id));
	if (line.id == annotation->lines.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&annotation->lines, line));
	*ret = line.id;
	return NULL;
}

static struct tsym_error *count_call(struct counter *counter, const struct tsym_view_stack *stack,
				     struct tsym_line_call call)
{
	struct tsym_annotation *annotation = counter->annotation;
	const struct tsym_view_frame *callee = &counter->view->frames.items[call.frame];
	uint32_t key = callee->label << 1 | (callee->kind == TSYM_VIEW_INLINED), id;
	TSYM_TRY_ALLOC(find_tally(&counter->calls, call.line, key, &id));
	if (id == annotation->calls.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&annotation->calls, call));
	annotation->calls.items[id].total += weight_once(&counter->calls, id, stack);
	return NULL;
}

static struct tsym_error *count_stack(struct counter *counter, const struct tsym_view_stack *stack)
{
	struct tsym_annotation *annotation = counter->annotation;
	bool is_own_code = true;
	for (uint32_t depth = stack->depth; depth-- > 0;) {
		uint32_t id = counter->line_of_frame.items[stack->frames[depth]];
		if (id == TSYM_NO_ID)
			break;
		struct tsym_line_cost *line = &annotation->lines.items[id];
		struct tsym_annotated_function *function =
			&annotation->functions.items[line->function];
		uint64_t weight = weight_once(&counter->functions, line->function, stack);
		function->total += weight;
		function->own_code += is_own_code ? weight : 0;
		is_own_code &=
			tsym_view_frame_at(counter->view, stack, depth)->kind == TSYM_VIEW_INLINED;
		line->total += weight_once(&counter->lines, id, stack);
		if (depth + 1 < stack->depth) {
			TSYM_TRY(count_call(
				counter, stack,
				(struct tsym_line_call){ id, stack->frames[depth + 1] }));
		} else {
			line->self += stack->weight;
			function->self += stack->weight;
		}
	}
	return NULL;
}

static int compare_calls(const void *left, const void *right)
{
	const struct tsym_line_call *a = left, *b = right;
	return TSYM_COMPARE(a->line, b->line)
		       ?: TSYM_COMPARE(b->total, a->total) ?: TSYM_COMPARE(a->frame, b->frame);
}

static int compare_lines(const void *left, const void *right)
{
	const struct tsym_line_cost *a = left, *b = right;
	return TSYM_COMPARE(a->function, b->function) ?: TSYM_COMPARE(a->number, b->number);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct tsym_annotated_function *a = left, *b = right;
	return TSYM_COMPARE(b->self, a->self)
		       ?: TSYM_COMPARE(b->own_code, a->own_code)
		       ?: TSYM_COMPARE(b->total, a->total) ?: TSYM_COMPARE(a->frame, b->frame);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct tsym_annotated_function *a = left, *b = right;
	return TSYM_COMPARE(b->total, a->total) ?: compare_by_self(a, b);
}

// Gives each line its calls and each function its lines. What only other events have is dropped.
static void link_parts(struct tsym_annotation *annotation)
{
	TSYM_VECTOR_SORT(&annotation->calls, compare_calls);
	TSYM_FOR_EACH (call, &annotation->calls) {
		struct tsym_line_cost *line = &annotation->lines.items[call->line];
		if (line->call_count++ == 0)
			line->calls = call;
	}

	TSYM_VECTOR_SORT(&annotation->lines, compare_lines);
	size_t kept = 0;
	TSYM_FOR_EACH (line, &annotation->lines) {
		struct tsym_annotated_function *function =
			&annotation->functions.items[line->function];
		if (line->total == 0)
			continue;
		if (function->line_count++ == 0)
			function->lines = &annotation->lines.items[kept];
		annotation->lines.items[kept++] = *line;
	}
	annotation->lines.count = kept;
}

struct tsym_error *tsym_annotation_init(struct tsym_annotation *annotation,
					const struct tsym_source_files *files, uint32_t event,
					bool sort_by_total)
{
	const struct tsym_view *view = files->view;
	annotation->files = files;
	annotation->event = event;
	TSYM_SCOPED(counter) counter = { annotation, view };
	for (uint32_t frame = 0; frame < view->frames.count; frame++) {
		uint32_t line = TSYM_NO_ID;
		if (tsym_view_frame_is_code(&view->frames.items[frame]))
			TSYM_TRY(add_line(&counter, frame, &line));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&counter.line_of_frame, line));
	}
	TSYM_FOR_EACH (stack, &view->stacks) {
		if (stack->event != event)
			continue;
		annotation->whole.weight += stack->weight;
		annotation->whole.count += stack->count;
		TSYM_TRY(count_stack(&counter, stack));
	}
	link_parts(annotation);
	TSYM_VECTOR_SORT(&annotation->functions,
			 sort_by_total ? compare_by_total : compare_by_self);
	return NULL;
}

void tsym_annotation_deinit(struct tsym_annotation *annotation)
{
	TSYM_VECTOR_DEINIT(&annotation->functions);
	TSYM_VECTOR_DEINIT(&annotation->lines);
	TSYM_VECTOR_DEINIT(&annotation->calls);
}
