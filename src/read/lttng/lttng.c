// LTTng traces, as CTF directories or as Babeltrace's text. All inputs are merged by time, so a
// kernel trace gets its load addresses from the UST trace that was recorded with it.
#include <time.h>

#include "read/lttng/ctf_source.h"
#include "read/lttng/interpreter.h"
#include "read/lttng/text_source.h"

struct merge {
	struct tsym_ctf_shared ctf;
	struct tsym_lttng_sources sources; // a heap, by the time of their next event
};

static void merge_deinit(struct merge *merge)
{
	TSYM_FOR_EACH (source, &merge->sources)
		(*source)->destroy(*source);
	TSYM_VECTOR_DEINIT(&merge->sources);
	tsym_ctf_shared_deinit(&merge->ctf);
}

static struct tsym_error *open_sources(struct merge *merge, const struct tsym_reading *reading)
{
	for (size_t i = 0; i < reading->input_count; i++) {
		struct tsym_input *input = reading->inputs[i];
		if (input->is_directory)
			TSYM_TRY(tsym_lttng_open_ctf(reading, input, &merge->ctf, &merge->sources));
		else
			TSYM_TRY(tsym_lttng_open_text(reading, input, &merge->sources));
	}
	TSYM_FOR_EACH (source, &merge->sources)
		TSYM_TRY((*source)->advance(*source));
	return NULL;
}

static uint64_t local_time_of_day(uint64_t time)
{
	time_t seconds = (time_t)(time / TSYM_LTTNG_SECOND);
	struct tm local = { 0 };
	localtime_r(&seconds, &local);
	return (time + (uint64_t)local.tm_gmtoff * TSYM_LTTNG_SECOND) % TSYM_LTTNG_DAY;
}

// Babeltrace prints no date by default. Such a file gets the day that puts its start nearest to the
// start of another source, which is one with a date if there is any.
static void align_clocks(const struct tsym_lttng_sources *sources)
{
	const struct tsym_lttng_source *anchor = NULL;
	TSYM_FOR_EACH (source, sources) {
		if (!(*source)->has_ended && (!anchor || !(*source)->has_time_of_day))
			anchor = *source;
	}
	if (!anchor)
		return;
	uint64_t start = anchor->event.time;
	uint64_t start_of_day = anchor->has_time_of_day ? start : local_time_of_day(start);
	uint64_t midnight = start - start_of_day;
	TSYM_FOR_EACH (source, sources) {
		uint64_t time = (*source)->event.time;
		bool is_day_before = time > start_of_day + TSYM_LTTNG_DAY / 2;
		if (is_day_before && midnight == 0) // no time is negative, so begin a day later
			midnight = TSYM_LTTNG_DAY;
	}
	TSYM_FOR_EACH (source, sources) {
		uint64_t time = (*source)->event.time;
		if (!(*source)->has_time_of_day)
			continue;
		(*source)->time_shift = midnight;
		if (time > start_of_day + TSYM_LTTNG_DAY / 2)
			(*source)->time_shift -= TSYM_LTTNG_DAY;
		else if (time + TSYM_LTTNG_DAY / 2 < start_of_day)
			(*source)->time_shift += TSYM_LTTNG_DAY;
	}
}

// A source that has ended comes first, to be removed.
static uint64_t next_time(const struct tsym_lttng_source *source)
{
	return source->has_ended ? 0 : source->event.time + source->time_shift;
}

// Moves the source at `parent` down the heap. It stays before those of the same time.
static void settle(const struct tsym_lttng_sources *sources, size_t parent)
{
	struct tsym_lttng_source **heap = sources->items;
	for (size_t child; (child = 2 * parent + 1) < sources->count; parent = child) {
		if (child + 1 < sources->count &&
		    next_time(heap[child + 1]) < next_time(heap[child]))
			child++;
		if (next_time(heap[child]) >= next_time(heap[parent]))
			return;
		TSYM_SWAP(heap[child], heap[parent]);
	}
}

static struct tsym_error *read_traces(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_lttng_interpreter) interpreter;
	TSYM_TRY(tsym_lttng_interpreter_init(&interpreter, reading));
	TSYM_SCOPED(merge) merge = { 0 };
	struct tsym_lttng_sources *sources = &merge.sources;
	TSYM_TRY(open_sources(&merge, reading));
	align_clocks(sources);
	TSYM_FOR_EACH (source, sources)
		TSYM_TRY(tsym_lttng_interpreter_add_source(&interpreter, *source));
	for (size_t i = sources->count; i-- > 0;)
		settle(sources, i);

	for (; sources->count; settle(sources, 0)) {
		struct tsym_lttng_source *earliest = sources->items[0];
		if (earliest->has_ended) {
			tsym_lttng_interpreter_end_source(&interpreter, earliest);
			earliest->destroy(earliest);
			sources->items[0] = sources->items[--sources->count];
			continue;
		}
		TSYM_TRY(tsym_lttng_interpret(&interpreter, earliest));
		TSYM_TRY(earliest->advance(earliest));
	}
	return tsym_lttng_interpreter_finish(&interpreter);
}

const struct tsym_reader_format tsym_reader_babeltrace = {
	.name = "babeltrace",
	.summary = "an LTTng trace as Babeltrace 1 or 2 prints it",
	.probe = tsym_lttng_probe_text,
	.read = read_traces,
	.joins_inputs = true,
};

const struct tsym_reader_format tsym_reader_ctf = {
	.name = "ctf",
	.summary = "a directory with LTTng traces in it",
	.probe = tsym_lttng_probe_ctf,
	.read = read_traces,
	.joins_inputs = true,
};
