#include "write/flame/time_code.h"

#include "base/sort.h"
#include "write/flame/stack_code.h"

#define SHORTEST_TICK 1000 // nanoseconds
#define FEWEST_TICKS 100
#define LARGEST_CODE 4900000
#define GAPS_FOR_INTERVAL 4096

enum form { USUAL, WEIGHED, COUNTED, FORMS };

struct coder {
	const struct tsym_graph *graph;
	const struct tsym_profile *profile;
	TSYM_VECTOR(struct tsym_moment) samples; // by row of the graph, and then by time
	int64_t first, last;			 // from the recording's start
	int64_t start, tick;
	struct tsym_buffer code;
};

static void coder_deinit(struct coder *coder)
{
	TSYM_VECTOR_DEINIT(&coder->samples);
	tsym_buffer_deinit(&coder->code);
}

static struct tsym_error *list_chart_samples(struct coder *coder)
{
	TSYM_FOR_EACH (row, &coder->graph->rows) {
		struct tsym_moment sample = { row->time, row->weight, row->count,
					      (uint32_t)coder->samples.count };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&coder->samples, sample));
	}
	return NULL;
}

// `by_time` has the indexes of the profile's moments.
static struct tsym_error *list_samples(struct coder *coder, const struct tsym_keyed *by_time)
{
	const struct tsym_profile *profile = coder->profile;
	const struct tsym_graph_row *rows = coder->graph->rows.items;
	struct place {
		size_t next;
		uint32_t row;
	};
	TSYM_SCOPED_VECTOR(struct place) places = { 0 }; // by row of the profile
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&places, profile->rows.count) &&
		       TSYM_VECTOR_RESIZE(&coder->samples, profile->moments.count));
	TSYM_FOR_EACH (moment, &profile->moments)
		places.items[moment->row].next++;
	for (size_t row = 0, next = 0; row < coder->graph->rows.count; row++) {
		size_t count = places.items[rows[row].source].next;
		places.items[rows[row].source] = (struct place){ next, (uint32_t)row };
		next += count;
	}
	for (size_t i = 0; i < profile->moments.count; i++) {
		struct tsym_moment sample = profile->moments.items[by_time[i].value];
		struct place *place = &places.items[sample.row];
		sample.row = place->row;
		coder->samples.items[place->next++] = sample;
	}
	return NULL;
}

// The median time from one of a thread's samples to its next, or 0.
static struct tsym_error *usual_interval(const struct tsym_profile *profile,
					 const struct tsym_keyed *by_time, uint32_t event,
					 uint64_t *ret)
{
	TSYM_SCOPED_VECTOR(uint64_t) last_times = { 0 };
	TSYM_SCOPED_VECTOR(struct tsym_keyed) gaps = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&last_times, tsym_intern_count(&profile->threads)));
	for (size_t i = 0; i < profile->moments.count && gaps.count < GAPS_FOR_INTERVAL; i++) {
		struct tsym_row_key key =
			profile->rows.items[profile->moments.items[by_time[i].value].row].key;
		uint64_t *last = &last_times.items[key.thread];
		if (key.event != event)
			continue;
		if (*last && by_time[i].key > *last)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(
				&gaps, (struct tsym_keyed){ by_time[i].key - *last }));
		*last = by_time[i].key;
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(gaps.items, gaps.count));
	*ret = gaps.count ? gaps.items[gaps.count / 2].key : 0;
	return NULL;
}

static uint64_t tick_of(const struct coder *coder, const struct tsym_moment *sample)
{
	return (uint64_t)(tsym_graph_time(coder->graph, sample->time) - coder->start) /
	       (uint64_t)coder->tick;
}

static void put_entry(struct tsym_buffer *out, const struct tsym_graph_row *row, uint64_t ticks,
		      struct tsym_moment sum)
{
	uint64_t expected = row->count ? row->weight / row->count * sum.count : 0;
	enum form form = sum.count != 1 ? COUNTED : sum.weight != expected ? WEIGHED : USUAL;
	tsym_put_coded_number(out, 1 + form + FORMS * ticks);
	if (form == COUNTED)
		tsym_put_coded_number(out, sum.count);
	if (form != USUAL)
		tsym_put_coded_number(out, sum.weight >= expected
						   ? 2 * (sum.weight - expected)
						   : 2 * (expected - sum.weight) - 1);
}

// Returns the first sample of the next row.
static const struct tsym_moment *put_row(struct coder *coder, const struct tsym_moment *next,
					 uint32_t row)
{
	const struct tsym_moment *first = next, *end = coder->samples.items + coder->samples.count;
	for (uint64_t last = 0; next < end && next->row == row;) {
		bool is_first = next == first;
		uint64_t tick = tick_of(coder, next);
		struct tsym_moment sum = *next++;
		for (; next < end && next->row == row && tick_of(coder, next) == tick; next++) {
			sum.weight += next->weight;
			sum.count += next->count;
		}
		if (is_first && (next == end || next->row != row))
			tsym_put_coded_number(&coder->code, 1 + USUAL + FORMS * tick);
		else
			put_entry(&coder->code, &coder->graph->rows.items[row], tick - last, sum);
		last = tick;
	}
	tsym_put_coded_number(&coder->code, 0);
	return next;
}

// False if it is too large, and a longer tick may help.
static bool try_tick(struct coder *coder, int64_t tick)
{
	bool is_longest = (coder->last - coder->first) / tick < 2 * FEWEST_TICKS;
	coder->tick = tick;
	coder->start = coder->first - (coder->first % tick + tick) % tick;
	coder->code.size = 0;
	const struct tsym_moment *next = coder->samples.items;
	for (uint32_t row = 0; row < coder->graph->rows.count; row++) {
		next = put_row(coder, next, row);
		if (coder->code.size > LARGEST_CODE && !is_longest)
			return false;
	}
	return true;
}

static struct tsym_error *encode(struct coder *coder, const struct tsym_keyed *by_time)
{
	const struct tsym_graph *graph = coder->graph;
	TSYM_TRY(graph->plan->chart ? list_chart_samples(coder) : list_samples(coder, by_time));
	coder->first = tsym_graph_time(graph, by_time[0].key);
	coder->last = tsym_graph_time(graph, by_time[coder->profile->moments.count - 1].key);
	for (int64_t tick = SHORTEST_TICK;; tick *= 10) {
		if (try_tick(coder, tick) || try_tick(coder, 2 * tick) || try_tick(coder, 5 * tick))
			return tsym_buffer_check(&coder->code);
	}
}

// Samples count as binned once a thread's neighbours may share a tick.
static struct tsym_error *put_intervals(struct tsym_json *json, const struct tsym_view *view,
					const struct tsym_keyed *by_time, int64_t tick)
{
	bool is_binned = false;
	tsym_json_begin_array(json, "intervals");
	TSYM_FOR_EACH (event, &view->events) {
		uint64_t interval;
		TSYM_TRY(usual_interval(view->profile, by_time, *event, &interval));
		tsym_json_uint(json, NULL, interval);
		is_binned |= tick > SHORTEST_TICK && (uint64_t)tick > interval / 2;
	}
	tsym_json_end_array(json);
	tsym_json_bool(json, "isBinned", is_binned);
	return NULL;
}

static bool has_all_times(const struct tsym_profile *profile)
{
	TSYM_FOR_EACH (moment, &profile->moments) {
		if (moment->time == TSYM_NO_TIME)
			return false;
	}
	// Beyond that, sums of times could overflow.
	return profile->moments.count && profile->first_time < profile->last_time &&
	       TSYM_MAX(profile->last_time, profile->start_time) < INT64_MAX / 2;
}

struct tsym_error *tsym_json_timeline(struct tsym_json *json, const char *key,
				      const struct tsym_graph *graph)
{
	const struct tsym_view *view = graph->sides[0].view;
	const struct tsym_profile *profile = view->profile;
	if (tsym_graph_compares(graph) || !has_all_times(profile))
		return NULL;
	TSYM_SCOPED_VECTOR(struct tsym_keyed) by_time = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&by_time, profile->moments.count));
	for (size_t i = 0; i < by_time.count; i++)
		by_time.items[i] = (struct tsym_keyed){ profile->moments.items[i].time, i };
	TSYM_TRY_ALLOC(tsym_sort_keyed(by_time.items, by_time.count));
	TSYM_SCOPED(coder) coder = { graph, profile };
	TSYM_TRY(encode(&coder, by_time.items));

	tsym_json_begin_object(json, key);
	tsym_json_int(json, "start", coder.start);
	tsym_json_int(json, "tick", coder.tick);
	TSYM_TRY(put_intervals(json, view, by_time.items, coder.tick));
	tsym_json_span(json, "code", tsym_buffer_span(&coder.code));
	tsym_json_end_object(json);
	return NULL;
}
