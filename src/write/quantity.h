// Weights as people read them.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

// Three significant digits for times ("1.25 s", "40.0 ms") and sizes ("3.40 MiB"). Other units are
// left out, and their numbers are exact below 100,000 ("4711", "0.25", "12.3M").
void tsym_put_quantity(struct tsym_buffer *out, double value, const char *unit);
// The same with every unit named, for a sentence: "1.25 s", "4711 samples".
void tsym_put_quantity_and_unit(struct tsym_buffer *out, double value, const char *unit);
// "cpu-clock: 2.00 s in 200 samples".
void tsym_put_event_total(struct tsym_buffer *out, const struct tsym_event *event, uint64_t weight,
			  uint64_t count);
// A point in time, to the microsecond: "3.25 ms", "1234.567 s".
void tsym_put_moment(struct tsym_buffer *out, int64_t nanoseconds);

// A weight in the event's unit, without its fixed point.
double tsym_event_value(const struct tsym_event *event, double weight);
// How many nanoseconds one of `unit` is, or 0 if it is no unit of time.
uint64_t tsym_unit_nanoseconds(const char *unit);
