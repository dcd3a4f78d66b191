#include "analyze/mean_profile.h"

#include <math.h>

#include "model/sample_queue.h"

#define LARGEST_EXACT_DOUBLE 0x1p53

struct merger {
	struct tsym_profile *mean;
	struct tsym_sample_queue *queue;
	uint8_t decimals;
	double owed; // what rounding has taken from the rows so far

	const struct tsym_profile *run;
	struct tsym_map locations; // the run's, to those of the mean
	TSYM_VECTOR(uint32_t) stack;
};

static void merger_deinit(struct merger *merger)
{
	tsym_sample_queue_destroy(merger->queue);
	tsym_profile_destroy(merger->mean);
	tsym_map_deinit(&merger->locations);
	TSYM_VECTOR_DEINIT(&merger->stack);
}

static struct tsym_error *copy_string(struct merger *merger, uint32_t *id)
{
	return tsym_profile_add_string(merger->mean, tsym_profile_string(merger->run, *id), id);
}

static struct tsym_error *copy_location(struct merger *merger, uint32_t id, uint32_t *ret)
{
	*ret = tsym_map_get(&merger->locations, id);
	if (*ret != TSYM_NO_ID)
		return NULL;

	struct tsym_profile *mean = merger->mean;
	struct tsym_location location = merger->run->locations.items[id];
	const struct tsym_line *lines = &merger->run->lines.items[location.first_line];
	if (location.module != TSYM_NO_MODULE)
		TSYM_TRY(tsym_profile_add_module(
			mean, &merger->run->modules.items[location.module].spec, &location.module));
	location.first_line = (uint32_t)mean->lines.count;
	for (uint32_t i = 0; i < location.line_count; i++) {
		struct tsym_line line = lines[i];
		TSYM_TRY(copy_string(merger, &line.name));
		TSYM_TRY(copy_string(merger, &line.raw_name));
		TSYM_TRY(copy_string(merger, &line.file));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&mean->lines, line));
	}
	TSYM_TRY(tsym_profile_add_location(mean, location, ret));
	TSYM_TRY_ALLOC(tsym_map_put(&merger->locations, id, *ret));
	return NULL;
}

static struct tsym_error *add_row(struct merger *merger, const struct tsym_row *row, double scale)
{
	struct tsym_stack stack = tsym_profile_stack(merger->run, row->key.stack);
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&merger->stack, stack.count));
	for (size_t i = 0; i < stack.count; i++)
		TSYM_TRY(copy_location(merger, stack.locations[i], &merger->stack.items[i]));
	stack.locations = merger->stack.items;

	struct tsym_row_key key = { .truncation = row->key.truncation };
	struct tsym_thread thread = *tsym_profile_thread(merger->run, row->key.thread);
	TSYM_TRY(copy_string(merger, &thread.name));
	TSYM_TRY(tsym_profile_add_thread(merger->mean, thread, &key.thread));

	merger->owed += (double)row->weight * scale;
	double weight = fmin(fmax(round(merger->owed), 0), nextafter(0x1p64, 0));
	merger->owed -= weight;
	return tsym_sample_queue_add(
		merger->queue, key, stack,
		(struct tsym_amount){ (uint64_t)weight, row->count, merger->decimals });
}

static struct tsym_error *add_run(struct merger *merger, struct tsym_run run, size_t count)
{
	merger->run = run.profile;
	tsym_map_deinit(&merger->locations);
	merger->mean->recorded_samples += run.profile->recorded_samples;
	merger->mean->loss.samples += run.profile->loss.samples;
	merger->mean->loss.throttles += run.profile->loss.throttles;

	double scale = pow(10, merger->decimals - run.profile->events.items[run.event].decimals);
	TSYM_FOR_EACH (row, &run.profile->rows)
		TSYM_TRY(add_row(merger, row, scale / (double)count));
	return NULL;
}

// As many as keep the sums exact in a double, which is what the viewer adds them in.
static uint8_t choose_decimals(const struct tsym_run *runs, size_t count)
{
	double largest = 0;
	for (size_t i = 0; i < count; i++) {
		const struct tsym_event *event = &runs[i].profile->events.items[runs[i].event];
		largest = fmax(largest, (double)event->total_weight / pow(10, event->decimals));
	}
	uint8_t decimals = TSYM_MOST_DECIMALS;
	while (decimals > 0 && largest * pow(10, decimals) > LARGEST_EXACT_DOUBLE)
		decimals--;
	return decimals;
}

struct tsym_error *tsym_mean_profile(const struct tsym_run *runs, size_t count,
				     struct tsym_profile **ret)
{
	TSYM_SCOPED(merger) merger = { .decimals = choose_decimals(runs, count) };
	uint32_t event;
	TSYM_TRY(tsym_profile_create(&merger.mean));
	TSYM_TRY(tsym_profile_add_event(merger.mean, &runs[0].profile->events.items[runs[0].event],
					&event));
	TSYM_TRY(tsym_sample_queue_create(merger.mean, NULL, &merger.queue));
	for (size_t i = 0; i < count; i++)
		TSYM_TRY(add_run(&merger, runs[i], count));
	TSYM_TRY(tsym_sample_queue_flush(merger.queue));
	*ret = TSYM_MOVE(merger.mean);
	return NULL;
}
