// speedscope's own format: a sampled profile for each track, over one table of frames.
#include "codec/json.h"
#include "write/export/export.h"
#include "write/export/tracks.h"
#include "write/json_parts.h"
#include "write/quantity.h"

// speedscope merges frames by their index, so there is one for each label.
static void put_frames(struct tsym_json *json, const struct tsym_view *view)
{
	uint32_t next_label = 0;
	tsym_json_begin_array(json, "frames");
	TSYM_FOR_EACH (frame, &view->frames) {
		if (frame->label != next_label)
			continue;
		tsym_json_begin_object(json, NULL);
		tsym_json_span(json, "name", tsym_view_label(view, next_label++));
		if (frame->file != TSYM_EMPTY_STRING)
			tsym_json_span(json, "file",
				       tsym_profile_string(view->profile, frame->file));
		if (frame->kind == TSYM_VIEW_UNNAMED)
			tsym_json_bool(json, "unnamed", true);
		if (frame->line)
			tsym_json_uint(json, "line", frame->line);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

// Steps over samples that follow each other with one stack, and returns their weight.
static uint64_t take_run(const struct tsym_tracks *tracks, const struct tsym_track *track,
			 size_t *index)
{
	const uint32_t *stack_of_row = tracks->view.stack_of_row.items;
	uint32_t stack = stack_of_row[tsym_track_moment(&tracks->timeline, track, *index)->row];
	uint64_t weight = 0;
	for (; *index < track->count; ++*index) {
		const struct tsym_moment *moment =
			tsym_track_moment(&tracks->timeline, track, *index);
		if (stack_of_row[moment->row] != stack)
			break;
		weight += moment->weight;
	}
	return weight;
}

static void put_samples(struct tsym_json *json, const struct tsym_tracks *tracks,
			const struct tsym_track *track)
{
	tsym_json_begin_array(json, "samples");
	for (size_t i = 0; i < track->count; take_run(tracks, track, &i)) {
		struct tsym_view_stack stack =
			tsym_track_stack(tracks, tsym_track_moment(&tracks->timeline, track, i));
		tsym_json_begin_array(json, NULL);
		for (uint32_t depth = 0; depth < stack.depth; depth++)
			tsym_json_uint(json, NULL,
				       tsym_view_frame_at(&tracks->view, &stack, depth)->label);
		tsym_json_end_array(json);
	}
	tsym_json_end_array(json);
}

static struct tsym_error *put_profile(struct tsym_json *json, const struct tsym_tracks *tracks,
				      const struct tsym_track *track, const char *title)
{
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	tsym_put_track_name(&name, tracks, track);
	TSYM_TRY(tsym_buffer_check(&name));
	const struct tsym_event *event = &tracks->view.profile->events.items[track->event];
	bool knows_unit = tsym_unit_nanoseconds(event->unit) || strcmp(event->unit, "bytes") == 0;

	tsym_json_begin_object(json, NULL);
	tsym_json_string(json, "type", "sampled");
	tsym_json_span(json, "name", name.size ? tsym_buffer_span(&name) : tsym_span_of(title));
	tsym_json_string(json, "unit", knows_unit ? event->unit : "none");
	tsym_json_uint(json, "startValue", 0);
	tsym_json_fixed(json, "endValue", track->weight, event->decimals);
	tsym_json_begin_object(json, "tracesym"); // for reading it again
	tsym_json_event(json, event);
	tsym_json_thread(json, tracks->view.profile, track->thread);
	tsym_json_end_object(json);
	put_samples(json, tracks, track);
	tsym_json_begin_array(json, "weights");
	for (size_t i = 0; i < track->count;)
		tsym_json_fixed(json, NULL, take_run(tracks, track, &i), event->decimals);
	tsym_json_end_array(json);
	tsym_json_end_object(json);
	return NULL;
}

static struct tsym_error *write_speedscope(struct tsym_buffer *out,
					   const struct tsym_export *export)
{
	TSYM_SCOPED(tsym_tracks) tracks = { 0 };
	TSYM_TRY(tsym_tracks_init(&tracks, export));

	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	tsym_json_string(&json, "exporter", "tracesym@" TSYM_VERSION);
	tsym_json_string(&json, "name", export->title);
	tsym_json_uint(&json, "activeProfileIndex", 0);
	tsym_json_begin_object(&json, "shared");
	put_frames(&json, &tracks.view);
	tsym_json_end_object(&json);
	tsym_json_begin_array(&json, "profiles");
	TSYM_FOR_EACH (track, &tracks.timeline.tracks)
		TSYM_TRY(put_profile(&json, &tracks, track, export->title));
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
	return NULL;
}

const struct tsym_export_format tsym_export_speedscope = {
	.name = "speedscope",
	.endings = { ".speedscope.json", ".speedscope" },
	.needs_lines = true,
	.needs_timeline = true,
	.write = write_speedscope,
};
