#include "analyze/noise.h"

#include <math.h>

#define LARGEST_QUANTILE 16 // it is 12.7 for one degree of freedom
#define BISECTIONS 40

void tsym_series_add(struct tsym_series *series, double value, double sampling_variance,
		     bool is_floor)
{
	double old_mean = series->count ? tsym_series_mean(series) : value;
	series->count++;
	series->sum += value;
	series->squares += (value - old_mean) * (value - tsym_series_mean(series));
	series->sampling += sampling_variance;
	series->floor += is_floor ? sampling_variance : 0;
}

// A few runs can agree by luck, more closely than sampling allows.
static double variance_of_a_run(const struct tsym_series *series)
{
	double count = (double)series->count;
	return series->count == 1 ? series->sampling
				  : fmax(series->squares / (count - 1), series->floor / count);
}

static double freedom_of(const struct tsym_series *series)
{
	return (double)series->count - 1;
}

struct tsym_estimate tsym_estimate_growth(const struct tsym_series *before,
					  const struct tsym_series *after)
{
	double old = variance_of_a_run(before), new = variance_of_a_run(after);
	double freedom = TSYM_MOST_FREEDOM;
	if (before->count == 1 && after->count > 1) {
		old = fmax(before->floor, new);
		freedom = freedom_of(after);
	} else if (after->count == 1 && before->count > 1) {
		new = fmax(after->floor, old);
		freedom = freedom_of(before);
	}
	old /= (double)before->count;
	new /= (double)after->count;
	if (before->count > 1 && after->count > 1 && old + new > 0)
		freedom = pow(old + new, 2) /
			  (pow(old, 2) / freedom_of(before) + pow(new, 2) / freedom_of(after));

	return (struct tsym_estimate){ tsym_series_mean(after) - tsym_series_mean(before),
				       sqrt(old + new),
				       (unsigned)fmin(fmax(round(freedom), 1), TSYM_MOST_FREEDOM) };
}

// The upper tail of Student's t, by the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4.
static double tail(double t, unsigned freedom)
{
	double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
	bool is_odd = freedom % 2;
	double sum = 0, term = is_odd ? cosine : 1;
	for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	double inside = is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
	return (1 - inside) / 2;
}

double tsym_chance_of_growth(struct tsym_estimate estimate)
{
	if (estimate.error == 0)
		return estimate.growth > 0 ? 0 : 1;
	return tail(estimate.growth / estimate.error, estimate.freedom);
}

static double find_quantile(unsigned freedom)
{
	double low = 0, high = LARGEST_QUANTILE;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;
		*(tail(middle, freedom) > (1 - TSYM_CONFIDENCE) / 2 ? &low : &high) = middle;
	}
	return high;
}

double tsym_margin(struct tsym_estimate estimate, struct tsym_quantiles *quantiles)
{
	double *quantile = &quantiles->by_freedom[estimate.freedom];
	if (*quantile == 0)
		*quantile = find_quantile(estimate.freedom);
	return *quantile * estimate.error;
}
