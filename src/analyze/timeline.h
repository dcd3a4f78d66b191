// The samples of a profile in time order: one track for each event and thread.
#pragma once

#include "base/pool.h"
#include "base/sort.h"
#include "model/profile.h"

struct tsym_track {
	uint32_t event, thread;
	uint64_t weight;
	size_t first, count; // in the timeline's `order`
	bool has_times;	     // if not, its samples are in the order of the input
};

// A zeroed one is empty.
struct tsym_timeline {
	const struct tsym_profile *profile;
	TSYM_VECTOR(struct tsym_track) tracks; // by event, and then by thread
	TSYM_VECTOR(struct tsym_keyed) order;  // the values are indexes of moments
};

// Fills a zeroed timeline from a profile that kept its moments. Deinit it after a failure too.
// `pool` may be NULL.
TSYM_CHECK struct tsym_error *tsym_timeline_init(struct tsym_timeline *timeline,
						 const struct tsym_profile *profile,
						 struct tsym_pool *pool);
void tsym_timeline_deinit(struct tsym_timeline *timeline);

static inline const struct tsym_moment *tsym_track_moment(const struct tsym_timeline *timeline,
							  const struct tsym_track *track,
							  size_t index)
{
	return &timeline->profile->moments.items[timeline->order.items[track->first + index].value];
}
