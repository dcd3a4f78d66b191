#include "write/export/tracks.h"

static int compare_tracks(const void *left, const void *right)
{
	const struct tsym_track *a = left, *b = right;
	int order = TSYM_COMPARE(a->event, b->event) ?: TSYM_COMPARE(b->weight, a->weight);
	return order ?: TSYM_COMPARE(a->thread, b->thread);
}

struct tsym_error *tsym_tracks_init(struct tsym_tracks *tracks, const struct tsym_export *export)
{
	TSYM_TRY(tsym_view_init(&tracks->view, export->profile, export->view_options));
	TSYM_TRY(tsym_timeline_init(&tracks->timeline, export->profile, export->pool));
	TSYM_VECTOR_SORT(&tracks->timeline.tracks, compare_tracks);
	return NULL;
}

void tsym_tracks_deinit(struct tsym_tracks *tracks)
{
	tsym_view_deinit(&tracks->view);
	tsym_timeline_deinit(&tracks->timeline);
}

struct tsym_view_stack tsym_track_stack(const struct tsym_tracks *tracks,
					const struct tsym_moment *moment)
{
	const struct tsym_view *view = &tracks->view;
	struct tsym_view_stack stack = view->stacks.items[view->stack_of_row.items[moment->row]];
	while (tsym_view_frame_at(view, &stack, 0)->kind <= TSYM_VIEW_THREAD) {
		stack.frames++;
		stack.depth--;
	}
	return stack;
}

void tsym_put_track_name(struct tsym_buffer *out, const struct tsym_tracks *tracks,
			 const struct tsym_track *track)
{
	const struct tsym_profile *profile = tracks->view.profile;
	const struct tsym_thread *thread = tsym_profile_thread(profile, track->thread);
	struct tsym_span name = tsym_profile_string(profile, thread->name);
	tsym_put_span(out, name);
	if (thread->tid != TSYM_NO_PID)
		tsym_put_format(out, name.size ? " (%d)" : "%d", thread->tid);
	if (tracks->view.has_event_roots)
		tsym_put_format(out, name.size || thread->tid != TSYM_NO_PID ? ": %s" : "%s",
				profile->events.items[track->event].name);
}
