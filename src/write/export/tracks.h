// A timeline with the names and stacks that viewers show.
#pragma once

#include "analyze/timeline.h"
#include "write/export/export.h"

// A zeroed one is empty.
struct tsym_tracks {
	struct tsym_view view;
	struct tsym_timeline timeline; // its tracks are by event, and then the heaviest first
};

// Fills a zeroed `tracks` from a profile that kept its timeline. Deinit it after a failure too.
TSYM_CHECK struct tsym_error *tsym_tracks_init(struct tsym_tracks *tracks,
					       const struct tsym_export *export);
void tsym_tracks_deinit(struct tsym_tracks *tracks);

// The stack of a moment, without the event and the thread, which the track stands for.
struct tsym_view_stack tsym_track_stack(const struct tsym_tracks *tracks,
					const struct tsym_moment *moment);
// "worker (4711)", with the event's name if there are several. Empty if there is nothing to say.
void tsym_put_track_name(struct tsym_buffer *out, const struct tsym_tracks *tracks,
			 const struct tsym_track *track);
