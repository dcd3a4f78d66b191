#include "analyze/diff.h"

#include <math.h>

#include "analyze/top.h"

// Scaling leaves errors of about 1e-16 of a value. They are no change.
#define ROUNDING_ERROR 1e-14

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

static struct tsym_error *check_alike(const struct tsym_comparison *comparison,
				      const struct tsym_reporter *reporter)
{
	const struct tsym_event *before = tsym_compared_event(comparison->before);
	const struct tsym_event *after = tsym_compared_event(comparison->after);
	bool same_name =
		tsym_span_equal(plain_event_name(before->name), plain_event_name(after->name));
	// "events" is not one unit: it is cycles for one event and page faults for another.
	if (strcmp(before->unit, after->unit) != 0 ||
	    (!same_name && strcmp(before->unit, "events") == 0))
		return tsym_error_advise(
			TSYM_REMEDY_CHOOSE_LIKE_EVENTS,
			tsym_error_usage("cannot compare unlike units: %s has %s (%s), and %s has "
					 "%s (%s)",
					 comparison->before_name, before->name, unit_text(before),
					 comparison->after_name, after->name, unit_text(after)));
	if (!same_name)
		tsym_report(reporter, TSYM_WARNING, "comparing different events: %s and %s",
			    before->name, after->name);
	return NULL;
}

struct tsym_error *tsym_comparison_prepare(struct tsym_comparison *comparison,
					   const struct tsym_reporter *reporter)
{
	const struct tsym_view *before = comparison->before, *after = comparison->after;
	if (before->events.count != 1 || after->events.count != 1)
		return tsym_error_advise(TSYM_REMEDY_CHOOSE_EVENT,
					 tsym_error_usage("events are compared one at a time"));
	TSYM_TRY(check_alike(comparison, reporter));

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

static struct tsym_change change_of(const struct tsym_diff *diff, uint64_t before, uint64_t after)
{
	struct tsym_change change = { (double)before * diff->comparison->scale, (double)after };
	if (fabs(tsym_growth(change)) <= change.after * ROUNDING_ERROR)
		change.before = change.after;
	return change;
}

// An absent side is NULL.
static struct tsym_error *add_entry(struct tsym_diff *diff, struct tsym_span name,
				    const struct tsym_cost *before, const struct tsym_cost *after)
{
	struct tsym_cost old = before ? *before : (struct tsym_cost){ 0 };
	struct tsym_cost new = after ? *after : (struct tsym_cost){ 0 };
	struct tsym_diff_entry entry = {
		.name = name,
		.self = change_of(diff, old.self.weight, new.self.weight),
		.total = change_of(diff, old.total.weight, new.total.weight),
		.presence = (before ? TSYM_IN_BEFORE : 0) | (after ? TSYM_IN_AFTER : 0),
	};
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&diff->entries, entry));
	return NULL;
}

static int compare_names(const void *left, const void *right)
{
	const struct tsym_top_entry *a = left, *b = right;
	return tsym_span_compare(a->name, b->name);
}

static struct tsym_error *list_by_name(struct tsym_top *top, const struct tsym_view *view)
{
	struct tsym_top_request request = { .event = view->events.items[0],
					    .grouping = TSYM_BY_LABEL };
	TSYM_TRY(tsym_top_init(top, view, request));
	TSYM_VECTOR_SORT(&top->entries, compare_names);
	return NULL;
}

static struct tsym_error *pair_up(struct tsym_diff *diff, const struct tsym_top *before,
				  const struct tsym_top *after)
{
	const struct tsym_top_entry *old = before->entries.items, *new = after->entries.items;
	for (size_t b = 0, a = 0; b < before->entries.count || a < after->entries.count;) {
		int order = b == before->entries.count ? 1 : -1;
		if (b < before->entries.count && a < after->entries.count)
			order = compare_names(&old[b], &new[a]);
		TSYM_TRY(add_entry(diff, order <= 0 ? old[b].name : new[a].name,
				   order <= 0 ? &old[b].cost : NULL,
				   order >= 0 ? &new[a].cost : NULL));
		b += order <= 0;
		a += order >= 0;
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
	TSYM_SCOPED(tsym_top) before = { 0 };
	TSYM_SCOPED(tsym_top) after = { 0 };
	TSYM_TRY(list_by_name(&before, comparison->before));
	TSYM_TRY(list_by_name(&after, comparison->after));

	diff->comparison = comparison;
	diff->whole = change_of(diff, before.whole.weight, after.whole.weight);
	TSYM_TRY(pair_up(diff, &before, &after));
	TSYM_VECTOR_SORT(&diff->entries, sort_by_total ? compare_by_total : compare_by_self);
	return NULL;
}

void tsym_diff_deinit(struct tsym_diff *diff)
{
	TSYM_VECTOR_DEINIT(&diff->entries);
}

struct tsym_regression tsym_diff_worst(const struct tsym_diff *diff)
{
	struct tsym_regression worst = { TSYM_SPAN("the whole profile"), tsym_growth(diff->whole) };
	double worst_self = -INFINITY; // of equals, the one that does the work is named
	TSYM_FOR_EACH (entry, &diff->entries) {
		double self = tsym_growth(entry->self);
		double growth = entry->presence == TSYM_IN_BOTH ? tsym_growth(entry->total) : self;
		if (growth > worst.growth || (growth == worst.growth && self > worst_self)) {
			worst = (struct tsym_regression){ entry->name, growth };
			worst_self = self;
		}
	}
	return worst;
}
