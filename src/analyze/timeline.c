#include "analyze/timeline.h"

#define MOMENTS_FOR_THREADS 32768

static struct tsym_error *list_tracks(struct tsym_timeline *timeline)
{
	const struct tsym_profile *profile = timeline->profile;
	size_t count = profile->moments.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&timeline->order, count));
	struct tsym_keyed *order = timeline->order.items;
	for (size_t i = 0; i < count; i++) {
		struct tsym_row_key key = profile->rows.items[profile->moments.items[i].row].key;
		order[i] = (struct tsym_keyed){ (uint64_t)key.event << 32 | key.thread, i };
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order, count));

	for (size_t i = 0; i < count;) {
		uint64_t key = order[i].key;
		struct tsym_track track = { .event = key >> 32,
					    .thread = (uint32_t)key,
					    .first = i };
		for (; i < count && order[i].key == key; i++)
			track.count++;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&timeline->tracks, track));
	}
	return NULL;
}

static struct tsym_error *sort_track(void *context, size_t index)
{
	const struct tsym_timeline *timeline = context;
	struct tsym_track *track = &timeline->tracks.items[index];
	struct tsym_keyed *order = timeline->order.items + track->first;
	uint64_t weight = 0;
	for (size_t i = 0; i < track->count; i++) {
		const struct tsym_moment *moment = tsym_track_moment(timeline, track, i);
		order[i].key = moment->time;
		weight += moment->weight;
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order, track->count));
	track->weight = weight;
	track->has_times = order[0].key != TSYM_NO_TIME;
	return NULL;
}

struct tsym_error *tsym_timeline_init(struct tsym_timeline *timeline,
				      const struct tsym_profile *profile, struct tsym_pool *pool)
{
	timeline->profile = profile;
	TSYM_TRY(list_tracks(timeline));
	return tsym_pool_for(timeline->order.count < MOMENTS_FOR_THREADS ? NULL : pool,
			     timeline->tracks.count, sort_track, timeline);
}

void tsym_timeline_deinit(struct tsym_timeline *timeline)
{
	TSYM_VECTOR_DEINIT(&timeline->tracks);
	TSYM_VECTOR_DEINIT(&timeline->order);
}
