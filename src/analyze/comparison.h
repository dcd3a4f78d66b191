// Two profiles that may be compared.
#pragma once

#include "analyze/view.h"

// The recordings of one side.
struct tsym_runs {
	const struct tsym_view *views;
	size_t count;
};

// All views were made with `match_builds`, so a function has the same label text in each. They
// have one event each, of the same unit, and no event roots.
struct tsym_comparison {
	const struct tsym_view *before, *after; // of the mean of each side's runs
	struct tsym_runs before_runs, after_runs;
	const char *before_name, *after_name; // of the inputs
	bool is_normalized;
	// A weight of `before` times this is in the terms of `after`'s weights. It covers both
	// normalizing and a difference in the events' decimals.
	double scale;
};
