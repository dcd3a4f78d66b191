// The Trace Event Format of Perfetto and chrome://tracing. Intervals become slices as they are. A
// frame becomes one slice for as long as a thread's samples keep it on the stack.
#include "codec/json.h"
#include "write/export/export.h"
#include "write/export/tracks.h"
#include "write/quantity.h"

#define MICROSECOND_DECIMALS 3
#define NANOSECONDS_PER_PLAIN_UNIT 1000
#define FIRST_MADE_UP_ID (1 << 23) // above any ID of Linux

struct lane {
	int32_t pid, tid;
};

struct slice {
	uint64_t start, end;
};

// One sample of a track. A slice is written when it opens, so its end is found by looking ahead.
struct step {
	uint64_t end;
	size_t next_shallower; // the next step that continues fewer slices, or the count of steps
	uint32_t continued;    // how many slices go on from the sample before, outermost first
};

struct tracer {
	struct tsym_json json;
	const struct tsym_export *export;
	struct tsym_tracks tracks;
	uint64_t origin; // the time that is written as 0
	struct tsym_map named_processes, taken_tids;
	int32_t next_made_up_id;
	struct tsym_buffer name;

	TSYM_VECTOR(struct step) steps; // of the track at hand
	TSYM_VECTOR(uint64_t) ends;	// by depth, of the slices that one sample opens
};

static void tracer_deinit(struct tracer *tracer)
{
	tsym_tracks_deinit(&tracer->tracks);
	tsym_map_deinit(&tracer->named_processes);
	tsym_map_deinit(&tracer->taken_tids);
	tsym_buffer_deinit(&tracer->name);
	TSYM_VECTOR_DEINIT(&tracer->steps);
	TSYM_VECTOR_DEINIT(&tracer->ends);
}

static uint64_t later_by(uint64_t time, uint64_t duration)
{
	return duration > UINT64_MAX - time ? UINT64_MAX : time + duration;
}

static void begin_event(struct tsym_json *json, const char *phase, struct tsym_span name,
			struct lane lane)
{
	tsym_json_begin_object(json, NULL);
	tsym_json_string(json, "ph", phase);
	tsym_json_span(json, "name", name);
	tsym_json_int(json, "pid", lane.pid);
	tsym_json_int(json, "tid", lane.tid);
}

static void put_name(struct tsym_json *json, const char *what, struct lane lane,
		     struct tsym_span name)
{
	begin_event(json, "M", tsym_span_of(what), lane);
	tsym_json_begin_object(json, "args");
	tsym_json_span(json, "name", name);
	tsym_json_end_object(json);
	tsym_json_end_object(json);
}

static void put_slice(struct tracer *tracer, struct lane lane, struct tsym_span name,
		      const char *category, struct slice slice)
{
	struct tsym_json *json = &tracer->json;
	begin_event(json, "X", name, lane);
	tsym_json_string(json, "cat", category);
	tsym_json_fixed(json, "ts", slice.start - tracer->origin, MICROSECOND_DECIMALS);
	tsym_json_fixed(json, "dur", slice.end - slice.start, MICROSECOND_DECIMALS);
	tsym_json_end_object(json);
}

static bool has_key(const struct tsym_map *map, int32_t id)
{
	return tsym_map_get(map, (uint32_t)id) != TSYM_NO_ID;
}

// Slices in one lane must nest, so a thread's ID is used once and its other tracks get made-up
// ones.
static struct tsym_error *add_lane(struct tracer *tracer, const struct tsym_thread *thread,
				   struct tsym_span name, struct lane *ret)
{
	struct lane lane = { thread->pid < 0 ? FIRST_MADE_UP_ID : thread->pid, thread->tid };
	while (lane.tid < 0 || has_key(&tracer->taken_tids, lane.tid))
		lane.tid = tracer->next_made_up_id++;
	TSYM_TRY_ALLOC(tsym_map_put(&tracer->taken_tids, (uint32_t)lane.tid, 0));
	put_name(&tracer->json, "thread_name", lane, name);

	if (thread->pid == thread->tid && !has_key(&tracer->named_processes, lane.pid)) {
		TSYM_TRY_ALLOC(tsym_map_put(&tracer->named_processes, (uint32_t)lane.pid, 0));
		put_name(&tracer->json, "process_name", lane,
			 thread->pid < 0
				 ? tsym_span_of(tracer->export->title)
				 : tsym_profile_string(tracer->export->profile, thread->name));
	}
	*ret = lane;
	return NULL;
}

// The programs that one process runs in turn share a lane.
static struct tsym_error *put_intervals(struct tracer *tracer)
{
	const struct tsym_profile *profile = tracer->export->profile;
	TSYM_FOR_EACH (interval, &profile->intervals) {
		const struct tsym_thread *thread = tsym_profile_thread(profile, interval->thread);
		struct lane lane = { thread->pid, thread->tid };
		if (!has_key(&tracer->taken_tids, lane.tid))
			TSYM_TRY(add_lane(tracer, thread,
					  tsym_profile_string(profile, thread->name), &lane));
		struct slice slice = { interval->time,
				       later_by(interval->time, interval->duration) };
		put_slice(tracer, lane, tsym_profile_string(profile, interval->name), "process",
			  slice);
	}
	return NULL;
}

// The median time between two samples of a track.
static struct tsym_error *usual_gap(const struct tsym_tracks *tracks,
				    const struct tsym_track *track, uint64_t *ret)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) gaps = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&gaps, track->count - 1));
	for (size_t i = 0; i < gaps.count; i++)
		gaps.items[i].key = tsym_track_moment(&tracks->timeline, track, i + 1)->time -
				    tsym_track_moment(&tracks->timeline, track, i)->time;
	TSYM_TRY_ALLOC(tsym_sort_keyed(gaps.items, gaps.count));
	*ret = gaps.count ? gaps.items[(gaps.count - 1) / 2].key : NANOSECONDS_PER_PLAIN_UNIT;
	return NULL;
}

static uint64_t weight_as_time(const struct tsym_event *event, uint64_t weight)
{
	uint64_t factor = tsym_unit_nanoseconds(event->unit) ?: NANOSECONDS_PER_PLAIN_UNIT;
	double time = tsym_event_value(event, (double)weight * (double)factor) + 0.5;
	return time < 0x1p64 ? (uint64_t)time : UINT64_MAX;
}

// When a sample begins and ends. A sample reaches to the next one unless the thread paused between
// them, and never beyond it.
static struct slice time_of(const struct tsym_tracks *tracks, const struct tsym_track *track,
			    size_t index, uint64_t gap, uint64_t previous_end)
{
	const struct tsym_event *event = &tracks->view.profile->events.items[track->event];
	const struct tsym_moment *moment = tsym_track_moment(&tracks->timeline, track, index);
	bool weight_is_time = !track->has_times || tsym_unit_nanoseconds(event->unit);
	uint64_t length = weight_is_time ? weight_as_time(event, moment->weight) : gap;
	uint64_t start = track->has_times ? moment->time : previous_end;
	struct slice slice = { start, later_by(start, length) };

	if (track->has_times && index + 1 < track->count) {
		uint64_t next = tsym_track_moment(&tracks->timeline, track, index + 1)->time;
		if (next <= later_by(slice.end, event->is_duration ? 0 : length))
			slice.end = next;
	}
	return slice;
}

static uint32_t shared_labels(const struct tsym_view *view, struct tsym_view_stack a,
			      struct tsym_view_stack b)
{
	uint32_t most = TSYM_MIN(a.depth, b.depth), depth = 0;
	while (depth < most && tsym_view_frame_at(view, &a, depth)->label ==
				       tsym_view_frame_at(view, &b, depth)->label)
		depth++;
	return depth;
}

static struct tsym_error *make_steps(struct tracer *tracer, const struct tsym_track *track)
{
	const struct tsym_tracks *tracks = &tracer->tracks;
	uint64_t gap = 0, end = tracer->origin;
	TSYM_TRY(usual_gap(tracks, track, &gap));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&tracer->steps, track->count));

	struct step *steps = tracer->steps.items;
	struct tsym_view_stack last = { 0 };
	for (size_t i = 0; i < track->count; i++) {
		struct slice time = time_of(tracks, track, i, gap, end);
		struct tsym_view_stack stack =
			tsym_track_stack(tracks, tsym_track_moment(&tracks->timeline, track, i));
		steps[i].continued =
			time.start == end ? shared_labels(&tracks->view, last, stack) : 0;
		steps[i].end = end = time.end;
		last = stack;
	}
	for (size_t i = track->count; i-- > 0;) {
		size_t next = i + 1;
		while (next < track->count && steps[next].continued >= steps[i].continued)
			next = steps[next].next_shallower;
		steps[i].next_shallower = next;
	}
	return NULL;
}

// The slices that a sample opens, callers before their callees.
static struct tsym_error *put_step(struct tracer *tracer, struct lane lane,
				   const struct tsym_track *track, size_t index)
{
	const struct tsym_tracks *tracks = &tracer->tracks;
	const struct tsym_moment *moment = tsym_track_moment(&tracks->timeline, track, index);
	struct tsym_view_stack stack = tsym_track_stack(tracks, moment);
	const struct step *steps = tracer->steps.items;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&tracer->ends, stack.depth));
	size_t past = index + 1;
	for (uint32_t depth = stack.depth; depth-- > steps[index].continued;) {
		while (past < track->count && steps[past].continued > depth)
			past = steps[past].next_shallower;
		tracer->ends.items[depth] = steps[past - 1].end;
	}

	uint64_t previous_end = index ? steps[index - 1].end : tracer->origin;
	uint64_t start = track->has_times ? moment->time : previous_end;
	for (uint32_t depth = steps[index].continued; depth < stack.depth; depth++) {
		const struct tsym_view_frame *frame =
			tsym_view_frame_at(&tracks->view, &stack, depth);
		put_slice(tracer, lane, tsym_view_label(&tracks->view, frame->label),
			  tsym_view_kind_key(frame->kind),
			  (struct slice){ start, tracer->ends.items[depth] });
	}
	return NULL;
}

static struct tsym_error *put_track(struct tracer *tracer, const struct tsym_track *track)
{
	const struct tsym_view *view = &tracer->tracks.view;
	tracer->name.size = 0;
	tsym_put_track_name(&tracer->name, &tracer->tracks, track);
	if (tracer->name.size == 0)
		tsym_put_text(&tracer->name, view->profile->events.items[track->event].name);
	TSYM_TRY(tsym_buffer_check(&tracer->name));

	struct lane lane;
	TSYM_TRY(add_lane(tracer, tsym_profile_thread(view->profile, track->thread),
			  tsym_buffer_span(&tracer->name), &lane));
	TSYM_TRY(make_steps(tracer, track));
	for (size_t i = 0; i < track->count && !tracer->json.out->failure; i++)
		TSYM_TRY(put_step(tracer, lane, track, i));
	return NULL;
}

// A process trace has a sample for the CPU time of each process, which is no part of a timeline.
static bool is_shown_by_intervals(const struct tsym_profile *profile,
				  const struct tsym_track *track)
{
	const struct tsym_event *event = &profile->events.items[track->event];
	return profile->intervals.count > 0 && !event->is_duration && event->period == 0;
}

static struct tsym_error *put_tracks(struct tracer *tracer)
{
	bool lacks_times = false;
	TSYM_FOR_EACH (track, &tracer->tracks.timeline.tracks) {
		if (is_shown_by_intervals(tracer->export->profile, track))
			continue;
		lacks_times |= !track->has_times;
		TSYM_TRY(put_track(tracer, track));
	}
	if (lacks_times)
		tsym_report(tracer->export->reporter, TSYM_NOTE,
			    "the input has no times, so its stacks are laid end to end by weight");
	return NULL;
}

// Viewers read times as doubles, which cannot hold the nanoseconds of a date.
static uint64_t earliest_time(const struct tsym_profile *profile)
{
	uint64_t earliest = UINT64_MAX;
	TSYM_FOR_EACH (moment, &profile->moments) {
		if (moment->time != TSYM_NO_TIME)
			earliest = TSYM_MIN(earliest, moment->time);
	}
	TSYM_FOR_EACH (interval, &profile->intervals)
		earliest = TSYM_MIN(earliest, interval->time);
	return earliest == UINT64_MAX ? 0 : earliest;
}

static struct tsym_error *write_trace_event(struct tsym_buffer *out,
					    const struct tsym_export *export)
{
	TSYM_SCOPED(tracer)
	tracer = { .json.out = out,
		   .export = export,
		   .origin = earliest_time(export->profile),
		   .next_made_up_id = FIRST_MADE_UP_ID };
	TSYM_TRY(tsym_tracks_init(&tracer.tracks, export));

	tsym_json_begin_object(&tracer.json, NULL);
	tsym_json_begin_array(&tracer.json, "traceEvents");
	TSYM_TRY(put_intervals(&tracer));
	TSYM_TRY(put_tracks(&tracer));
	tsym_json_end_array(&tracer.json);

	struct tsym_digits digits;
	tsym_json_begin_object(&tracer.json, "otherData");
	tsym_json_span(&tracer.json, "start_ns", tsym_decimal_text(tracer.origin, &digits));
	tsym_json_end_object(&tracer.json);
	tsym_json_end_object(&tracer.json);
	tsym_json_end_line(&tracer.json);
	return NULL;
}

const struct tsym_export_format tsym_export_trace_event = {
	.name = "trace-event",
	.endings = { ".trace.json", ".perfetto.json" },
	.needs_timeline = true,
	.write = write_trace_event,
};
