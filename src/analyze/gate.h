// Whether a comparison should fail a build. docs/guide/comparing.md gives the rule.
#pragma once

#include "analyze/diff.h"

enum tsym_gate_outcome {
	TSYM_GATE_PASSED,
	TSYM_GATE_WITHIN_NOISE, // passed, though something grew by more than the limit
	TSYM_GATE_MOSTLY_UNNAMED,
	TSYM_GATE_HIDDEN_BY_GAPS, // missing names or cut stacks can explain the growth
	TSYM_GATE_FAILED,
};

struct tsym_gate {
	double limit; // in percent of the whole cost before
	enum tsym_gate_outcome outcome;
	struct tsym_span subject; // what grew most, or the input that is mostly unnamed
	double growth;
};

struct tsym_gate tsym_gate_judge(const struct tsym_diff *diff, double limit);

static inline bool tsym_gate_is_undecided(const struct tsym_gate *gate)
{
	return gate->outcome == TSYM_GATE_MOSTLY_UNNAMED ||
	       gate->outcome == TSYM_GATE_HIDDEN_BY_GAPS;
}
