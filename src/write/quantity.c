#include "write/quantity.h"

#include <inttypes.h>
#include <math.h>

#include "codec/text.h"

#define EXACT_BELOW 1e5
#define ROUNDS_TO_FOUR_DIGITS 999.5

// Each suffix stands for `step` times the one before.
struct ladder {
	double step;
	const char *suffixes[8];
};

static const struct ladder times = { 1000, { " ns", " µs", " ms", " s" } };
static const struct ladder sizes = { 1024, { " B", " KiB", " MiB", " GiB", " TiB", " PiB" } };
static const struct ladder counts = { 1000, { "", "k", "M", "G", "T", "P", "E" } };

static void put_rounded(struct tsym_buffer *out, double value, unsigned decimals)
{
	tsym_put_fixed(out, (uint64_t)llround(value * pow(10, decimals)), decimals);
}

static void put_on_ladder(struct tsym_buffer *out, double value, const struct ladder *ladder)
{
	size_t rung = 0;
	for (; value >= ROUNDS_TO_FOUR_DIGITS && ladder->suffixes[rung + 1]; rung++)
		value /= ladder->step;

	int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
	if (rung == 0 && value == floor(value))
		decimals = 0;
	tsym_put_format(out, "%.*f%s", decimals, value, ladder->suffixes[rung]);
}

uint64_t tsym_unit_nanoseconds(const char *unit)
{
	static const char *const units[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds" };
	uint64_t nanoseconds = 1;
	for (size_t i = 0; i < TSYM_COUNT_OF(units); i++, nanoseconds *= 1000) {
		if (strcmp(unit, units[i]) == 0)
			return nanoseconds;
	}
	return 0;
}

static bool is_size(const char *unit)
{
	return strcmp(unit, "bytes") == 0;
}

void tsym_put_quantity(struct tsym_buffer *out, double value, const char *unit)
{
	if (value < 0)
		tsym_put_char(out, '-');
	value = fabs(value);

	uint64_t nanoseconds = tsym_unit_nanoseconds(unit);
	if (value == 0)
		tsym_put_char(out, '0');
	else if (nanoseconds)
		put_on_ladder(out, value * (double)nanoseconds, &times);
	else if (is_size(unit))
		put_on_ladder(out, value, &sizes);
	else if (value >= EXACT_BELOW)
		put_on_ladder(out, value, &counts);
	else
		put_rounded(out, value, value < 1 ? TSYM_MOST_DECIMALS : 2);
}

void tsym_put_quantity_and_unit(struct tsym_buffer *out, double value, const char *unit)
{
	tsym_put_quantity(out, value, unit);
	if (*unit && !tsym_unit_nanoseconds(unit) && !is_size(unit)) {
		tsym_put_char(out, ' ');
		tsym_put_printable(out, tsym_span_of(unit));
	}
}

void tsym_put_event_total(struct tsym_buffer *out, const struct tsym_event *event, uint64_t weight,
			  uint64_t count)
{
	if (strcmp(event->name, event->unit) != 0) {
		tsym_put_printable(out, tsym_span_of(event->name));
		tsym_put_text(out, ": ");
	}
	tsym_put_quantity_and_unit(out, tsym_event_value(event, (double)weight), event->unit);
	if (*event->unit && count != weight)
		tsym_put_format(out, " in %" PRIu64 " sample%s", count, count == 1 ? "" : "s");
}

void tsym_put_moment(struct tsym_buffer *out, int64_t nanoseconds)
{
	int64_t microseconds = nanoseconds / 1000;
	bool in_seconds = imaxabs(microseconds) >= 1000000;
	int decimals = in_seconds ? (microseconds % 1000 ? 6 : 3) : (microseconds % 10 ? 3 : 2);
	tsym_put_format(out, "%.*f %s", decimals, (double)microseconds / (in_seconds ? 1e6 : 1e3),
			in_seconds ? "s" : "ms");
}

double tsym_event_value(const struct tsym_event *event, double weight)
{
	return weight / pow(10, event->decimals);
}
