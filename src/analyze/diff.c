#include "analyze/diff.h"

#include <assert.h>
#include <math.h>

#include "analyze/noise.h"

// Scaling leaves errors of about 1e-16 of a value. They are no change.
#define ROUNDING_ERROR 1e-14
#define FEWEST_SAMPLES_FOR_A_FLOOR 100
// Weights that all have so large a divisor, in so many stacks, are sums of periods.
#define SHORTEST_HIDDEN_PERIOD 1000
#define FEWEST_STACKS_FOR_A_PERIOD 8

static double whole_weight(const struct tsym_view *view)
{
	uint64_t weight = 0;
	TSYM_FOR_EACH (stack, &view->stacks)
		weight += stack->weight;
	return (double)weight;
}

// "cycles" of "cycles:u" and of "cpu_core/cycles/P". A tracepoint keeps its second part.
static struct tsym_span plain_event_name(const char *name)
{
	const char *slash = strchr(name, '/');
	if (slash)
		return (struct tsym_span){ slash + 1, strcspn(slash + 1, "/,:") };
	const char *colon = strrchr(name, ':');
	if (colon && colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] == '\0')
		return tsym_span_between(name, colon);
	return tsym_span_of(name);
}

static const char *unit_text(const struct tsym_event *event)
{
	return *event->unit ? event->unit : "no unit";
}

struct tsym_error *tsym_check_comparable(const struct tsym_event *first, const char *first_name,
					 const struct tsym_event *second, const char *second_name,
					 const struct tsym_reporter *reporter)
{
	bool same_name =
		tsym_span_equal(plain_event_name(first->name), plain_event_name(second->name));
	// "events" is not one unit: it is cycles for one event and page faults for another.
	if (strcmp(first->unit, second->unit) != 0 ||
	    (!same_name && strcmp(first->unit, "events") == 0))
		return tsym_error_advise(
			TSYM_REMEDY_CHOOSE_LIKE_EVENTS,
			tsym_error_usage("cannot compare unlike units: %s has %s (%s), and %s has "
					 "%s (%s)",
					 first_name, first->name, unit_text(first), second_name,
					 second->name, unit_text(second)));
	bool has_waits = first->role == TSYM_ROLE_WALL || first->role == TSYM_ROLE_OFF_CPU ||
			 second->role == TSYM_ROLE_WALL || second->role == TSYM_ROLE_OFF_CPU;
	if (!same_name && has_waits)
		return tsym_error_advise(
			TSYM_REMEDY_CHOOSE_LIKE_EVENTS,
			tsym_error_usage("cannot compare unlike times: %s has %s, and %s has %s",
					 first_name, first->name, second_name, second->name));
	if (!same_name)
		tsym_report(reporter, TSYM_WARNING, "comparing different events: %s and %s",
			    first->name, second->name);
	return NULL;
}

struct tsym_error *tsym_comparison_prepare(struct tsym_comparison *comparison)
{
	const struct tsym_view *before = comparison->before, *after = comparison->after;
	if (!comparison->is_normalized) {
		comparison->scale = pow(10, tsym_compared_event(after)->decimals -
						    tsym_compared_event(before)->decimals);
		return NULL;
	}
	double before_whole = whole_weight(before), after_whole = whole_weight(after);
	if (before_whole == 0 || after_whole == 0)
		return tsym_error_usage("cannot normalize: the total of %s is 0",
					before_whole == 0 ? comparison->before_name
							  : comparison->after_name);
	comparison->scale = after_whole / before_whole;
	return NULL;
}

static uint64_t common_divisor(const struct tsym_view *view)
{
	uint64_t divisor = 0;
	TSYM_FOR_EACH (stack, &view->stacks) {
		for (uint64_t other = stack->weight; other;) {
			divisor %= other;
			TSYM_SWAP(divisor, other);
		}
	}
	return divisor;
}

// Folded text calls its values samples, whatever they are.
static double weight_of_a_sample(const struct tsym_view *view)
{
	const struct tsym_event *event = tsym_compared_event(view);
	double one = pow(10, event->decimals);
	if (strcmp(event->unit, "samples") == 0) {
		uint64_t divisor = common_divisor(view);
		bool is_period = view->stacks.count >= FEWEST_STACKS_FOR_A_PERIOD &&
				 (double)divisor >= SHORTEST_HIDDEN_PERIOD * one;
		return is_period ? (double)divisor : one;
	}
	if (event->period > 1)
		return (double)event->period * one;
	return event->total_count ? (double)event->total_weight / (double)event->total_count : 0;
}

// A thread often has the name of a function. Its key takes in the label's NUL, to keep them apart.
static struct tsym_span key_of(const struct tsym_view *view, const struct tsym_view_frame *frame)
{
	struct tsym_span label = tsym_view_label(view, frame->label);
	return (struct tsym_span){ label.data, label.size + !tsym_view_frame_is_code(frame) };
}

// One cost in all runs.
struct measure {
	struct tsym_series cost[2], share[2]; // before and after
	uint64_t weight;		      // in the run at hand
};

struct function {
	struct measure self, total;
	const struct tsym_view_stack *last_counted;
	unsigned presence;
	bool is_named;
};

struct tally {
	struct tsym_diff *diff;
	struct measure whole, gaps[TSYM_GAP_COUNT];
	TSYM_VECTOR(struct function) functions; // by key
	struct tsym_quantiles quantiles;
};

static void tally_deinit(struct tally *tally)
{
	TSYM_VECTOR_DEINIT(&tally->functions);
}

struct run {
	size_t side;
	double whole, sample; // weights
	double scale;	      // into the terms of the comparison
	bool is_normalized;
};

// Samples fall into a function as by a Poisson law, and into its share as by a binomial one.
static void end_run(struct measure *measure, const struct run *run)
{
	double weight = (double)measure->weight, share = run->whole ? weight / run->whole : 0;
	double variance = weight * run->sample, within_whole = variance * (1 - share);
	bool is_floor = run->whole >= FEWEST_SAMPLES_FOR_A_FLOOR * run->sample;
	tsym_series_add(&measure->cost[run->side], weight * run->scale,
			(run->is_normalized ? within_whole : variance) * pow(run->scale, 2),
			is_floor);
	tsym_series_add(&measure->share[run->side], share,
			run->whole ? within_whole / pow(run->whole, 2) : 0, is_floor);
	measure->weight = 0;
}

static void count_stack(struct tally *tally, const struct tsym_view *view,
			const struct tsym_view_stack *stack, const uint32_t *function_of_frame)
{
	assert(function_of_frame || stack->depth == 0);
	bool has_gap[TSYM_GAP_COUNT] = { 0 };
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		enum tsym_view_kind kind = tsym_view_frame_at(view, stack, depth)->kind;
		struct function *function =
			&tally->functions.items[function_of_frame[stack->frames[depth]]];
		function->total.weight += function->last_counted == stack ? 0 : stack->weight;
		function->self.weight += depth + 1 == stack->depth ? stack->weight : 0;
		function->last_counted = stack;
		has_gap[TSYM_GAP_LEAF] =
			kind == TSYM_VIEW_UNNAMED &&
			tsym_view_frame_at(view, stack, depth)->name != TSYM_EMPTY_STRING;
		has_gap[TSYM_GAP_FRAME] |= kind == TSYM_VIEW_UNNAMED;
		has_gap[TSYM_GAP_CUT] |= kind == TSYM_VIEW_TRUNCATED;
	}
	tally->whole.weight += stack->weight;
	for (size_t gap = 0; gap < TSYM_GAP_COUNT; gap++)
		tally->gaps[gap].weight += has_gap[gap] ? stack->weight : 0;
}

static struct run describe_run(const struct tsym_comparison *comparison,
			       const struct tsym_view *view, size_t side)
{
	struct run run = { side, whole_weight(view), weight_of_a_sample(view),
			   .is_normalized = comparison->is_normalized };
	if (!run.is_normalized)
		run.scale = pow(10, tsym_compared_event(comparison->after)->decimals -
					    tsym_compared_event(view)->decimals);
	else if (run.whole > 0)
		run.scale = whole_weight(comparison->after) / run.whole;
	return run;
}

static struct tsym_error *count_run(struct tally *tally, const struct tsym_view *view, size_t side)
{
	TSYM_SCOPED_VECTOR(uint32_t) function_of_frame = { 0 };
	TSYM_FOR_EACH (frame, &view->frames) {
		uint32_t id = tsym_intern_find(&tally->diff->keys, key_of(view, frame));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&function_of_frame, id));
		if (!tsym_view_frame_is_code(frame))
			continue;
		struct function *function = &tally->functions.items[id];
		function->presence |= side ? TSYM_IN_AFTER : TSYM_IN_BEFORE;
		function->is_named |= frame->kind != TSYM_VIEW_UNNAMED;
	}
	TSYM_FOR_EACH (stack, &view->stacks)
		count_stack(tally, view, stack, function_of_frame.items);

	struct run run = describe_run(tally->diff->comparison, view, side);
	end_run(&tally->whole, &run);
	for (size_t gap = 0; gap < TSYM_GAP_COUNT; gap++)
		end_run(&tally->gaps[gap], &run);
	TSYM_FOR_EACH (function, &tally->functions) {
		end_run(&function->self, &run);
		end_run(&function->total, &run);
	}
	return NULL;
}

static struct tsym_error *add_keys(struct tsym_intern *keys, struct tsym_runs runs)
{
	for (const struct tsym_view *view = runs.views; view < runs.views + runs.count; view++) {
		uint32_t id;
		TSYM_FOR_EACH (frame, &view->frames)
			TSYM_TRY_ALLOC(tsym_intern_add(keys, key_of(view, frame), &id));
	}
	return NULL;
}

static struct tsym_change change_of(struct tally *tally, const struct measure *measure)
{
	struct tsym_change change = { tsym_series_mean(&measure->cost[0]),
				      tsym_series_mean(&measure->cost[1]) };
	struct tsym_estimate cost = tsym_estimate_growth(&measure->cost[0], &measure->cost[1]);
	struct tsym_estimate share = tsym_estimate_growth(&measure->share[0], &measure->share[1]);
	if (fabs(cost.growth) <= change.after * ROUNDING_ERROR) {
		change.before = change.after;
		cost.growth = 0;
	}
	if (cost.error <= change.after * ROUNDING_ERROR)
		cost.error = 0;
	if (fabs(share.growth) <= ROUNDING_ERROR)
		share.growth = 0;
	change.margin = tsym_margin(cost, &tally->quantiles);
	change.chance = tsym_chance_of_growth(cost);
	change.chance_of_share = tsym_chance_of_growth(share);
	return change;
}

static struct tsym_error *add_entries(struct tally *tally)
{
	struct tsym_diff *diff = tally->diff;
	diff->whole = change_of(tally, &tally->whole);
	for (size_t gap = 0; gap < TSYM_GAP_COUNT; gap++)
		diff->gaps[gap] = change_of(tally, &tally->gaps[gap]);
	for (uint32_t id = 0; id < tally->functions.count; id++) {
		const struct function *function = &tally->functions.items[id];
		struct tsym_diff_entry entry = { tsym_intern_get(&diff->keys, id),
						 change_of(tally, &function->self),
						 change_of(tally, &function->total),
						 function->presence, function->is_named };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&diff->is_noise, tsym_is_noise(entry.total)));
		if (entry.presence)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&diff->entries, entry));
	}
	return NULL;
}

static int larger_first(struct tsym_change a, struct tsym_change b)
{
	return TSYM_COMPARE(fabs(tsym_growth(b)), fabs(tsym_growth(a)));
}

static int compare_by_self(const void *left, const void *right)
{
	const struct tsym_diff_entry *a = left, *b = right;
	int order = larger_first(a->self, b->self) ?: larger_first(a->total, b->total);
	return order ?: tsym_span_compare(a->name, b->name);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct tsym_diff_entry *a = left, *b = right;
	return larger_first(a->total, b->total) ?: compare_by_self(a, b);
}

struct tsym_error *tsym_diff_init(struct tsym_diff *diff, const struct tsym_comparison *comparison,
				  bool sort_by_total)
{
	const struct tsym_runs sides[] = { comparison->before_runs, comparison->after_runs };
	TSYM_SCOPED(tally) tally = { diff };
	diff->comparison = comparison;
	TSYM_TRY(add_keys(&diff->keys, sides[0]));
	TSYM_TRY(add_keys(&diff->keys, sides[1]));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&tally.functions, tsym_intern_count(&diff->keys)));
	for (size_t side = 0; side < TSYM_COUNT_OF(sides); side++) {
		for (size_t i = 0; i < sides[side].count; i++)
			TSYM_TRY(count_run(&tally, &sides[side].views[i], side));
	}
	TSYM_TRY(add_entries(&tally));
	TSYM_VECTOR_SORT(&diff->entries, sort_by_total ? compare_by_total : compare_by_self);
	return NULL;
}

void tsym_diff_deinit(struct tsym_diff *diff)
{
	TSYM_VECTOR_DEINIT(&diff->entries);
	TSYM_VECTOR_DEINIT(&diff->is_noise);
	tsym_intern_deinit(&diff->keys);
}

bool tsym_diff_frame_is_noise(const struct tsym_diff *diff, const struct tsym_view *view,
			      const struct tsym_view_frame *frame)
{
	uint32_t id = tsym_intern_find(&diff->keys, key_of(view, frame));
	return id != TSYM_NO_ID && diff->is_noise.items[id];
}
