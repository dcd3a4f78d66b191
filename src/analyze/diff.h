// What changed between two profiles, function by function.
#pragma once

#include "analyze/comparison.h"
#include "base/reporter.h"

// Fails if the two events cannot be compared. The names are those of their inputs.
TSYM_CHECK struct tsym_error *tsym_check_comparable(const struct tsym_event *first,
						    const char *first_name,
						    const struct tsym_event *second,
						    const char *second_name,
						    const struct tsym_reporter *reporter);
// Works out the scale. Set the other fields first.
TSYM_CHECK struct tsym_error *tsym_comparison_prepare(struct tsym_comparison *comparison);

// Means of weights, in the terms of the comparison's `after`, so `before` is scaled.
struct tsym_change {
	double before, after;
	double margin; // half the width of the confidence interval of the growth
	// The chances that noise alone gives such growth: in cost, and in the share of the whole.
	double chance, chance_of_share;
};

enum tsym_presence { TSYM_IN_BEFORE = 1, TSYM_IN_AFTER = 2, TSYM_IN_BOTH = 3 };

struct tsym_diff_entry {
	struct tsym_span name;
	struct tsym_change self, total;
	enum tsym_presence presence;
	bool is_named;
};

// What keeps a stack's cost from the functions that it belongs to.
enum tsym_gap { TSYM_GAP_LEAF, TSYM_GAP_FRAME, TSYM_GAP_CUT, TSYM_GAP_COUNT };

// A zeroed one is empty.
struct tsym_diff {
	const struct tsym_comparison *comparison;
	struct tsym_change whole;
	struct tsym_change gaps[TSYM_GAP_COUNT];     // the stacks with an unnamed leaf, and so on
	TSYM_VECTOR(struct tsym_diff_entry) entries; // of code, with the largest change first
	struct tsym_intern keys;		     // of all frames
	TSYM_VECTOR(bool) is_noise;		     // by key: of its total
};

// Fills a zeroed `diff`. Deinit it after a failure too.
TSYM_CHECK struct tsym_error *tsym_diff_init(struct tsym_diff *diff,
					     const struct tsym_comparison *comparison,
					     bool sort_by_total);
void tsym_diff_deinit(struct tsym_diff *diff);

// Whether the total of all frames like this one stayed within noise.
bool tsym_diff_frame_is_noise(const struct tsym_diff *diff, const struct tsym_view *view,
			      const struct tsym_view_frame *frame);

// The one event of a view that is being compared.
static inline const struct tsym_event *tsym_compared_event(const struct tsym_view *view)
{
	return &view->profile->events.items[view->events.items[0]];
}

static inline double tsym_growth(struct tsym_change change)
{
	return change.after - change.before;
}

// Whether the confidence interval holds zero.
static inline bool tsym_is_noise(struct tsym_change change)
{
	return tsym_growth(change) <= change.margin && -tsym_growth(change) <= change.margin;
}
