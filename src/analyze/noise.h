// Whether two series of measurements differ by more than chance: Welch's t-test.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TSYM_CONFIDENCE 0.95
#define TSYM_MOST_FREEDOM 120 // more degrees of freedom make no difference that matters

// One quantity in the runs of one side. A zeroed one has no runs.
struct tsym_series {
	size_t count;
	double sum, squares; // the squares are of the distances from the mean
	double sampling;     // the sum of the variances that sampling alone gives each run
	double floor;	     // the same, of the runs that have enough samples to tell
};

void tsym_series_add(struct tsym_series *series, double value, double sampling_variance,
		     bool is_floor);

static inline double tsym_series_mean(const struct tsym_series *series)
{
	return series->sum / (double)series->count;
}

// The mean after less the mean before.
struct tsym_estimate {
	double growth, error; // the standard error
	unsigned freedom;     // from 1 to TSYM_MOST_FREEDOM
};

// A side with one run is taken to vary as the other does. If both have one, only sampling counts.
struct tsym_estimate tsym_estimate_growth(const struct tsym_series *before,
					  const struct tsym_series *after);

// The chance that noise alone gives this much growth, or more.
double tsym_chance_of_growth(struct tsym_estimate estimate);

// Remembers the quantiles of Student's t, which are slow to find. A zeroed one is ready.
struct tsym_quantiles {
	double by_freedom[TSYM_MOST_FREEDOM + 1];
};

// Half the width of the confidence interval.
double tsym_margin(struct tsym_estimate estimate, struct tsym_quantiles *quantiles);
