#include "analyze/top.h"

#include "base/buffer.h"

#define MOST_CANDIDATES_SHOWN 5

// A cost that is being summed.
struct tally {
	struct tsym_cost cost;
	const struct tsym_view_stack *last_counted;
	uint32_t subject;
};

struct counter {
	struct tsym_top *top;
	TSYM_VECTOR(uint32_t) tally_of_frame; // TSYM_NO_ID for a frame that is not listed
	TSYM_VECTOR(struct tally) tallies;
	struct tally function, no_caller;

	struct tsym_intern module_labels; // one file can be several modules
	struct tsym_map tally_of_key;
};

static void counter_deinit(struct counter *counter)
{
	TSYM_VECTOR_DEINIT(&counter->tally_of_frame);
	TSYM_VECTOR_DEINIT(&counter->tallies);
	tsym_intern_deinit(&counter->module_labels);
	tsym_map_deinit(&counter->tally_of_key);
}

static void add_to_sum(struct tsym_sum *sum, uint64_t weight, uint64_t count)
{
	sum->weight += weight;
	sum->count += count;
}

static struct tsym_span module_label(const struct tsym_view *view, uint32_t frame)
{
	return tsym_span_of(view->profile->modules.items[view->frames.items[frame].module].label);
}

static struct tsym_error *find_tally(struct counter *counter, uint64_t key, uint32_t subject,
				     uint32_t *ret)
{
	*ret = tsym_map_get(&counter->tally_of_key, key);
	if (*ret != TSYM_NO_ID)
		return NULL;
	*ret = (uint32_t)counter->tallies.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&counter->tallies, (struct tally){ .subject = subject }));
	TSYM_TRY_ALLOC(tsym_map_put(&counter->tally_of_key, key, *ret));
	return NULL;
}

static struct tsym_error *group_frame(struct counter *counter, uint32_t id, uint32_t *ret)
{
	const struct tsym_view *view = counter->top->view;
	const struct tsym_top_request *request = &counter->top->request;
	const struct tsym_view_frame *frame = &view->frames.items[id];
	bool is_lost_caller =
		frame->kind == TSYM_VIEW_TRUNCATED && request->relation == TSYM_RELATION_CALLERS;
	if (!tsym_view_frame_is_code(frame) && !is_lost_caller) {
		*ret = TSYM_NO_ID;
		return NULL;
	}

	if (request->grouping == TSYM_BY_FILE)
		return find_tally(counter, frame->file, id, ret);
	uint32_t module = 0;
	uint64_t label = request->grouping == TSYM_BY_MODULE ? 0 : frame->label;
	TSYM_TRY_ALLOC(tsym_intern_add(&counter->module_labels, module_label(view, id), &module));
	return find_tally(counter, label << 32 | module, id, ret);
}

static void charge(struct tally *tally, const struct tsym_view_stack *stack, bool is_self)
{
	if (is_self)
		add_to_sum(&tally->cost.self, stack->weight, stack->count);
	if (tally->last_counted != stack)
		add_to_sum(&tally->cost.total, stack->weight, stack->count);
	tally->last_counted = stack;
}

static void charge_frame(struct counter *counter, const struct tsym_view_stack *stack,
			 uint32_t depth, bool is_self)
{
	uint32_t tally = counter->tally_of_frame.items[stack->frames[depth]];
	if (tally != TSYM_NO_ID)
		charge(&counter->tallies.items[tally], stack, is_self);
}

static void count_stack(struct counter *counter, const struct tsym_view_stack *stack)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++)
		charge_frame(counter, stack, depth, depth + 1 == stack->depth);
}

static struct tally *caller_at(struct counter *counter, const struct tsym_view_stack *stack,
			       uint32_t depth)
{
	uint32_t tally =
		depth ? counter->tally_of_frame.items[stack->frames[depth - 1]] : TSYM_NO_ID;
	return tally == TSYM_NO_ID ? &counter->no_caller : &counter->tallies.items[tally];
}

static void count_neighbours(struct counter *counter, const struct tsym_view_stack *stack)
{
	const struct tsym_top_request *request = &counter->top->request;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		if (tsym_view_frame_at(counter->top->view, stack, depth)->name != request->function)
			continue;
		bool is_leaf = depth + 1 == stack->depth;
		charge(&counter->function, stack, is_leaf);
		if (request->relation == TSYM_RELATION_CALLERS)
			charge(caller_at(counter, stack, depth), stack, is_leaf);
		if (request->relation == TSYM_RELATION_CALLEES && !is_leaf)
			charge_frame(counter, stack, depth + 1, depth + 2 == stack->depth);
	}
}

static struct tsym_error *count_frames(struct counter *counter)
{
	struct tsym_top *top = counter->top;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&counter->tally_of_frame, top->view->frames.count));
	for (uint32_t frame = 0; frame < top->view->frames.count; frame++)
		TSYM_TRY(group_frame(counter, frame, &counter->tally_of_frame.items[frame]));

	TSYM_FOR_EACH (stack, &top->view->stacks) {
		if (stack->event != top->request.event)
			continue;
		add_to_sum(&top->whole, stack->weight, stack->count);
		if (top->request.relation == TSYM_RELATION_NONE)
			count_stack(counter, stack);
		else
			count_neighbours(counter, stack);
	}
	top->function = counter->function.cost;
	counter->no_caller.subject = TSYM_NO_ID;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&counter->tallies, counter->no_caller));
	return NULL;
}

static uint32_t tag_value(const struct tsym_profile *profile, uint32_t set)
{
	struct tsym_tag_set tags = tsym_profile_tags(profile, set);
	return tags.count ? tags.items[0].value : TSYM_EMPTY_STRING;
}

// A process is named after the latest name of its main thread, if that has samples.
static struct tsym_error *group_row(struct counter *counter, struct tsym_row_key key, uint32_t *ret)
{
	const struct tsym_profile *profile = counter->top->view->profile;
	enum tsym_grouping grouping = counter->top->request.grouping;
	if (grouping == TSYM_BY_THREAD)
		return find_tally(counter, key.thread, key.thread, ret);
	if (grouping != TSYM_BY_PROCESS)
		return find_tally(counter, tag_value(profile, key.tags), key.tags, ret);

	const struct tsym_thread *thread = tsym_profile_thread(profile, key.thread);
	TSYM_TRY(find_tally(counter, (uint32_t)thread->pid, key.thread, ret));
	uint32_t *subject = &counter->tallies.items[*ret].subject;
	if (thread->tid == thread->pid &&
	    (key.thread > *subject || tsym_profile_thread(profile, *subject)->tid != thread->pid))
		*subject = key.thread;
	return NULL;
}

static struct tsym_error *count_rows(struct counter *counter)
{
	struct tsym_top *top = counter->top;
	TSYM_FOR_EACH (row, &top->view->profile->rows) {
		if (row->key.event != top->request.event)
			continue;
		uint32_t tally;
		TSYM_TRY(group_row(counter, row->key, &tally));
		struct tsym_cost *cost = &counter->tallies.items[tally].cost;
		add_to_sum(&cost->self, row->weight, row->count);
		cost->total = cost->self;
		add_to_sum(&top->whole, row->weight, row->count);
	}
	return NULL;
}

static struct tsym_span subject_name(const struct tsym_top *top, uint32_t subject)
{
	const struct tsym_profile *profile = top->view->profile;
	if (subject == TSYM_NO_ID)
		return TSYM_SPAN("[no known caller]");
	if (top->request.grouping >= TSYM_BY_TAG)
		return tsym_profile_string(profile, tag_value(profile, subject));
	if (top->request.grouping == TSYM_BY_FILE)
		return tsym_profile_string(profile, top->view->frames.items[subject].file);
	if (top->request.grouping == TSYM_BY_PROCESS &&
	    tsym_profile_thread(profile, subject)->pid == TSYM_NO_PID)
		return TSYM_SPAN("");
	if (!tsym_groups_frames(top->request.grouping))
		return tsym_profile_string(profile, tsym_profile_thread(profile, subject)->name);
	if (top->request.grouping == TSYM_BY_MODULE)
		return module_label(top->view, subject);
	return tsym_view_label(top->view, top->view->frames.items[subject].label);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct tsym_top_entry *a = left, *b = right;
	return TSYM_COMPARE(b->cost.self.weight, a->cost.self.weight)
		       ?: TSYM_COMPARE(b->cost.total.weight, a->cost.total.weight)
		       ?: tsym_span_compare(a->name, b->name)
				  ?: TSYM_COMPARE(a->subject, b->subject);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct tsym_top_entry *a = left, *b = right;
	return TSYM_COMPARE(b->cost.total.weight, a->cost.total.weight) ?: compare_by_self(a, b);
}

struct tsym_error *tsym_top_init(struct tsym_top *top, const struct tsym_view *view,
				 struct tsym_top_request request)
{
	top->view = view;
	top->request = request;
	TSYM_SCOPED(counter) counter = { .top = top };
	TSYM_TRY(tsym_groups_frames(request.grouping) ? count_frames(&counter)
						      : count_rows(&counter));
	TSYM_FOR_EACH (tally, &counter.tallies) {
		struct tsym_top_entry entry = { tally->cost, subject_name(top, tally->subject),
						tally->subject };
		if (entry.cost.total.weight || entry.cost.total.count)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&top->entries, entry));
	}
	TSYM_VECTOR_SORT(&top->entries, request.sort_by_total ? compare_by_total : compare_by_self);
	return NULL;
}

void tsym_top_deinit(struct tsym_top *top)
{
	TSYM_VECTOR_DEINIT(&top->entries);
}

struct tsym_error *tsym_find_function(const struct tsym_view *view, const char *wanted,
				      uint32_t *ret)
{
	TSYM_SCOPED(tsym_map) candidates = { 0 };
	TSYM_SCOPED(tsym_buffer) shown = { 0 };
	uint32_t found = TSYM_NO_ID;
	TSYM_FOR_EACH (frame, &view->frames) {
		struct tsym_span name = tsym_profile_string(view->profile, frame->name);
		if (!tsym_span_find(name, wanted) ||
		    tsym_map_get(&candidates, frame->name) != TSYM_NO_ID)
			continue;
		found = frame->name;
		if (tsym_span_is(name, wanted)) {
			*ret = found;
			return NULL;
		}
		if (candidates.count < MOST_CANDIDATES_SHOWN)
			tsym_put_format(&shown, "%s%s", candidates.count ? ", " : "", name.data);
		TSYM_TRY_ALLOC(tsym_map_put(&candidates, found, 0));
	}

	if (candidates.count == 0)
		return tsym_error_usage("no sampled function has \"%s\" in its name", wanted);
	if (candidates.count > 1)
		return tsym_error_usage("\"%s\" is part of %zu names; give one in full: %.*s%s",
					wanted, candidates.count,
					TSYM_SPAN_ARGS(tsym_buffer_span(&shown)),
					candidates.count > MOST_CANDIDATES_SHOWN ? ", ..." : "");
	*ret = found;
	return NULL;
}
