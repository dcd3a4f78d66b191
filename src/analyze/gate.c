#include "analyze/gate.h"

#include <math.h>

#include "analyze/noise.h"

// The whole, the functions' costs and their shares each get a third of the allowed false alarms.
#define RISK ((1 - TSYM_CONFIDENCE) / 3)
#define MOST_UNNAMED_SHARE 0.5

struct judgement {
	struct tsym_gate gate;
	double allowed;	   // growth
	double rise, self; // of the subject: the part of its cost that is new, and its own growth
};

// The machine's speed moves all costs together, and hardly moves shares. So where the share has
// surely grown, that speed is the one doubt that is left, however many functions are tested.
static bool has_surely_grown(struct tsym_change change, size_t tests)
{
	double risk = RISK / (double)tests;
	return change.chance <= risk || (change.chance <= RISK && change.chance_of_share <= risk);
}

// A new function counts without its callees: a new caller of old work has made nothing slower.
static struct tsym_change judged_cost(const struct tsym_diff_entry *entry)
{
	return entry->presence == TSYM_IN_BOTH ? entry->total : entry->self;
}

// One that costs less than the limit cannot have grown by more.
static size_t count_tests(const struct tsym_diff *diff, double allowed)
{
	size_t count = 0;
	TSYM_FOR_EACH (entry, &diff->entries)
		count += entry->is_named && judged_cost(entry).after > allowed;
	return TSYM_MAX(count, 1);
}

// The cost that was hidden before and is not after. Any function may have gained it.
static double revealed_cost(const struct tsym_diff *diff)
{
	double most = 0;
	for (size_t i = 0; i < TSYM_GAP_COUNT && diff->whole.after > 0; i++) {
		struct tsym_change gap = diff->gaps[i];
		double at_equal_speed = gap.after * diff->whole.before / diff->whole.after;
		most = fmax(most, gap.before - fmax(gap.after, at_equal_speed));
	}
	return most;
}

// Keeps the gravest outcome, and what grew most for its size, since callers only pass growth on. Of
// equals, the one that does the work.
static void consider(struct judgement *judgement, enum tsym_gate_outcome outcome,
		     struct tsym_span subject, struct tsym_change cost, double self)
{
	struct tsym_gate *gate = &judgement->gate;
	if (tsym_growth(cost) <= judgement->allowed)
		return;
	double rise = tsym_growth(cost) / cost.after;
	int order = TSYM_COMPARE(outcome, gate->outcome) ?: TSYM_COMPARE(rise, judgement->rise);
	if ((order ?: TSYM_COMPARE(self, judgement->self)) > 0)
		*judgement =
			(struct judgement){ { gate->limit, outcome, subject, tsym_growth(cost) },
					    judgement->allowed,
					    rise,
					    self };
}

static void judge_functions(struct judgement *judgement, const struct tsym_diff *diff)
{
	size_t tests = count_tests(diff, judgement->allowed);
	double revealed = revealed_cost(diff);
	TSYM_FOR_EACH (entry, &diff->entries) {
		struct tsym_change cost = judged_cost(entry);
		enum tsym_gate_outcome outcome = TSYM_GATE_WITHIN_NOISE;
		if (has_surely_grown(cost, tests))
			outcome = tsym_growth(cost) - revealed > judgement->allowed
					  ? TSYM_GATE_FAILED
					  : TSYM_GATE_HIDDEN_BY_GAPS;
		if (entry->is_named)
			consider(judgement, outcome, entry->name, cost, tsym_growth(entry->self));
	}

	// Unnamed code moves with every build, so it can be judged only as a whole.
	struct tsym_change unnamed = diff->gaps[TSYM_GAP_LEAF];
	if (has_surely_grown(unnamed, tests))
		consider(judgement, TSYM_GATE_HIDDEN_BY_GAPS, TSYM_SPAN("code without names"),
			 unnamed, 0);
}

// Small functions that have each surely grown can show what the noise of the whole hides.
static void judge_whole(struct judgement *judgement, const struct tsym_diff *diff)
{
	double sure_growth = -revealed_cost(diff);
	TSYM_FOR_EACH (entry, &diff->entries) {
		if (entry->is_named && has_surely_grown(entry->self, diff->entries.count))
			sure_growth += tsym_growth(entry->self);
	}
	bool is_sure = diff->whole.chance <= RISK || (judgement->gate.outcome != TSYM_GATE_FAILED &&
						      sure_growth > judgement->allowed);
	consider(judgement, is_sure ? TSYM_GATE_FAILED : TSYM_GATE_WITHIN_NOISE,
		 TSYM_SPAN("the whole profile"), diff->whole, -INFINITY);
}

struct tsym_gate tsym_gate_judge(const struct tsym_diff *diff, double limit)
{
	struct tsym_change unnamed = diff->gaps[TSYM_GAP_LEAF];
	if (unnamed.before > MOST_UNNAMED_SHARE * diff->whole.before)
		return (struct tsym_gate){ limit, TSYM_GATE_MOSTLY_UNNAMED,
					   tsym_span_of(diff->comparison->before_name) };
	if (unnamed.after > MOST_UNNAMED_SHARE * diff->whole.after)
		return (struct tsym_gate){ limit, TSYM_GATE_MOSTLY_UNNAMED,
					   tsym_span_of(diff->comparison->after_name) };

	struct judgement judgement = { { limit }, limit * diff->whole.before / 100 };
	judge_functions(&judgement, diff);
	judge_whole(&judgement, diff);
	return judgement.gate;
}
