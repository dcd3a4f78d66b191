// speedscope's JSON, as we, py-spy and rbspy write it: a table of frames, and for each thread a
// profile with either its samples or the openings and closings of its frames.
#include <math.h>

#include "base/number.h"
#include "read/json/document.h"

struct reader {
	const struct tsym_reading *reading;
	TSYM_VECTOR(uint32_t) locations; // by frame
	bool is_ours;

	// Of the profile at hand:
	struct tsym_record origin;
	uint64_t scale; // of its unit, in nanoseconds; 0 if it is no time
	bool counts_samples;
	TSYM_VECTOR(uint32_t) open; // locations, outermost first
	TSYM_VECTOR(struct tsym_frame) frames;
};

// The frames of ours that are no code.
enum { TRUNCATED = TSYM_NO_ID - 1, NO_STACK = TSYM_NO_ID - 2 };

static void reader_deinit(struct reader *reader)
{
	TSYM_VECTOR_DEINIT(&reader->locations);
	TSYM_VECTOR_DEINIT(&reader->open);
	TSYM_VECTOR_DEINIT(&reader->frames);
}

static struct tsym_error *add_frame(struct reader *reader, json_t *frame)
{
	if (!json_is_string(json_object_get(frame, "name")))
		return tsym_error_input("shared.frames[%zu] has no name", reader->locations.count);
	json_int_t number = json_integer_value(json_object_get(frame, "line"));
	struct tsym_named_line line = { tsym_json_text(frame, "name"),
					tsym_json_text(frame, "file"),
					number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0 };
	line.name = line.name.size ? line.name : TSYM_SPAN("[unknown]");
	struct tsym_named_location named = { .lines = &line,
					     .line_count = 1,
					     .flags = TSYM_LOCATION_VERBATIM,
					     .is_stand_in = tsym_span_is(line.name, "[unknown]") ||
							    json_is_true(json_object_get(
								    frame, "unnamed")) };
	uint32_t location = tsym_span_is(line.name, "[truncated]") ? TRUNCATED : NO_STACK;
	if (location != TRUNCATED && !tsym_span_is(line.name, "[no stack]"))
		TSYM_TRY(tsym_profile_add_named(reader->reading->profile, &named, &location));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&reader->locations, location));
	return NULL;
}

static int32_t task_id(const json_t *value)
{
	json_int_t id = json_is_integer(value) ? json_integer_value(value) : -1;
	return id >= 0 && id <= INT32_MAX ? (int32_t)id : TSYM_NO_PID;
}

// py-spy's "Process 7 Thread 8 "name"", whose IDs would keep the threads of two runs apart.
static void read_thread(struct tsym_span title, struct tsym_record *record)
{
	struct tsym_span rest = title;
	uint64_t pid = UINT64_MAX, tid = UINT64_MAX;
	if (tsym_span_take_prefix(&rest, "Process ") && tsym_take_decimal(&rest, &pid))
		rest = tsym_span_trim_start(rest);
	record->sample.thread_name = title;
	if (!tsym_span_take_prefix(&rest, "Thread "))
		return;
	bool has_tid = tsym_parse_decimal(tsym_span_take_word(&rest), &tid);
	if (!tsym_span_take_prefix(&rest, " \"") || !tsym_span_take_suffix(&rest, "\""))
		return;
	record->sample.thread_name = rest.size ? rest : TSYM_SPAN("Thread");
	record->pid = pid <= INT32_MAX ? (int32_t)pid : TSYM_NO_PID;
	record->tid = has_tid && tid <= INT32_MAX ? (int32_t)tid : TSYM_NO_PID;
}

static struct tsym_error *choose_event(struct reader *reader, struct tsym_span unit,
				       struct tsym_event *ret)
{
	static const char *const times[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds" };
	reader->scale = 1;
	for (size_t i = 0; i < TSYM_COUNT_OF(times); i++, reader->scale *= 1000) {
		*ret = (struct tsym_event){ "time", "nanoseconds" };
		if (tsym_span_is(unit, times[i]))
			return NULL;
	}
	reader->scale = 0;
	*ret = tsym_span_is(unit, "bytes") ? (struct tsym_event){ "space", "bytes" }
					   : (struct tsym_event){ "samples", "samples" };
	return tsym_span_is(unit, "bytes") || tsym_span_is(unit, "none")
		       ? NULL
		       : tsym_error_input("unknown unit \"%.*s\"", TSYM_SPAN_ARGS(unit));
}

// The format has no place for events and threads, so ours are in a member of their own. The first
// release put only the event's name into the title, and only if there were several.
static struct tsym_error *begin_profile(struct reader *reader, json_t *profile)
{
	struct tsym_event event;
	struct tsym_record *origin = &reader->origin;
	struct tsym_span title = tsym_json_text(profile, "name");
	json_t *own = json_object_get(profile, "tracesym");
	*origin = tsym_record_of(TSYM_RECORD_SAMPLE);
	origin->sample = (struct tsym_sample){ 0 };
	TSYM_TRY(choose_event(reader, tsym_json_text(profile, "unit"), &event));
	if (own) {
		event.name = tsym_json_text(own, "event").data ?: event.name;
		event.unit = reader->scale ? event.unit : tsym_json_text(own, "unit").data;
		origin->sample.thread_name = tsym_json_text(own, "thread");
		origin->pid = task_id(json_object_get(own, "pid"));
		origin->tid = task_id(json_object_get(own, "tid"));
	} else {
		const char *suffix = reader->is_ours ? tsym_span_find(title, "): ") : NULL;
		event.name = suffix ? suffix + strlen("): ") : event.name;
		read_thread(title, origin);
	}
	reader->counts_samples = tsym_span_is(tsym_span_of(event.unit), "samples");
	return tsym_profile_add_event(reader->reading->profile, &event, &origin->sample.event);
}

static bool set_weight(const struct reader *reader, double value, struct tsym_sample *sample)
{
	if (reader->scale)
		value *= (double)reader->scale;
	else if (value != floor(value))
		sample->decimals = TSYM_MOST_DECIMALS;
	value = round(value * pow(10, sample->decimals));
	if (!(value >= 0 && value < 0x1p64))
		return false;
	sample->weight = (uint64_t)value;
	sample->count = reader->counts_samples && !sample->decimals ? sample->weight : 1;
	return true;
}

// A double would lose the last digits of a large integer.
static struct tsym_error *emit_open_frames(struct reader *reader, double weight, json_int_t exact)
{
	struct tsym_record record = reader->origin;
	if (!set_weight(reader, weight, &record.sample))
		return tsym_error_input("the weight is missing, negative or too large");
	if (exact > 0 && reader->scale <= 1)
		record.sample.weight = (uint64_t)exact;

	reader->frames.count = 0;
	for (size_t i = reader->open.count; i-- > 0;) {
		uint32_t location = reader->open.items[i];
		if (location == TRUNCATED)
			record.sample.truncation = TSYM_TRUNCATION_IN_INPUT;
		else if (location != NO_STACK)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(
				&reader->frames,
				(struct tsym_frame){ location, TSYM_FRAME_LOCATION }));
	}
	record.sample.frames = reader->frames.items;
	record.sample.frame_count = reader->frames.count;
	return tsym_emit(&reader->reading->sink, &record);
}

static struct tsym_error *find_location(const struct reader *reader, const json_t *index,
					uint32_t *ret)
{
	if (!json_is_integer(index) ||
	    (uint64_t)json_integer_value(index) >= reader->locations.count)
		return tsym_error_input("no such frame");
	*ret = reader->locations.items[json_integer_value(index)];
	return NULL;
}

static struct tsym_error *open_frame(struct reader *reader, const json_t *index, size_t deepest)
{
	uint32_t location = 0;
	TSYM_TRY(find_location(reader, index, &location));
	if (reader->open.count == deepest)
		return tsym_error_input("past the limit of %zu frames", deepest);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&reader->open, location));
	return NULL;
}

static double number_of(const json_t *value)
{
	return json_is_number(value) ? json_number_value(value) : NAN;
}

static struct tsym_error *read_sample(struct reader *reader, json_t *profile, json_t *samples,
				      size_t index)
{
	json_t *stack = json_array_get(samples, index);
	json_t *weight = json_array_get(json_object_get(profile, "weights"), index);
	if (!json_is_array(stack))
		return tsym_error_input("not a list of frames");
	reader->open.count = 0;
	for (size_t i = 0; i < json_array_size(stack); i++)
		TSYM_TRY(open_frame(reader, json_array_get(stack, i), TSYM_DEEPEST_STACK));
	return emit_open_frames(reader, number_of(weight), json_integer_value(weight));
}

static struct tsym_error *read_event(struct reader *reader, json_t *profile, json_t *events,
				     size_t index)
{
	json_t *event = json_array_get(events, index), *frame = json_object_get(event, "frame");
	if (reader->open.count) {
		double length = number_of(json_object_get(event, "at")) -
				number_of(json_object_get(json_array_get(events, index - 1), "at"));
		if (length != 0)
			TSYM_TRY(emit_open_frames(reader, length, 0));
	}
	if (tsym_span_is(tsym_json_text(event, "type"), "O"))
		return open_frame(reader, frame, TSYM_DEEPEST_JSON_STACK);

	uint32_t location = 0;
	TSYM_TRY(find_location(reader, frame, &location));
	if (!tsym_span_is(tsym_json_text(event, "type"), "C") || reader->open.count == 0 ||
	    reader->open.items[--reader->open.count] != location)
		return tsym_error_input("it neither opens a frame nor closes the innermost");
	return NULL;
}

static struct tsym_error *read_profile(struct reader *reader, json_t *profile)
{
	bool is_evented = tsym_span_is(tsym_json_text(profile, "type"), "evented");
	const char *key = is_evented ? "events" : "samples";
	json_t *items = json_object_get(profile, key);
	if (!json_is_array(items))
		return tsym_error_input("it has no list of %s", key);
	TSYM_TRY(begin_profile(reader, profile));
	reader->open.count = 0;
	for (size_t i = 0; i < json_array_size(items); i++) {
		struct tsym_error *err =
			(is_evented ? read_event : read_sample)(reader, profile, items, i);
		if (err)
			return tsym_error_wrap(err, "%s[%zu]", key, i);
	}
	if (is_evented && reader->open.count)
		tsym_report(reader->reading->reporter, TSYM_DAMAGE,
			    "%s: a profile ends with open frames, which count until its last event",
			    reader->reading->inputs[0]->name);
	return NULL;
}

static struct tsym_error *read_file(const struct tsym_reading *reading, json_t *root)
{
	TSYM_SCOPED(reader)
	reader = { reading, .is_ours = tsym_span_starts_with(tsym_json_text(root, "exporter"),
							     "tracesym@") };
	json_t *frames = json_object_get(json_object_get(root, "shared"), "frames");
	json_t *profiles = json_object_get(root, "profiles");
	if (!json_is_array(frames) || !json_is_array(profiles))
		return tsym_error_input(
			"not a speedscope file: it lacks shared.frames or profiles");
	for (size_t i = 0; i < json_array_size(frames); i++)
		TSYM_TRY(add_frame(&reader, json_array_get(frames, i)));
	for (size_t i = 0; i < json_array_size(profiles); i++) {
		struct tsym_error *err = read_profile(&reader, json_array_get(profiles, i));
		if (err)
			return tsym_error_wrap(err, "profiles[%zu]", i);
	}
	return NULL;
}

static struct tsym_error *read_speedscope(const struct tsym_reading *reading)
{
	return tsym_read_document(reading, read_file);
}

// The members come in any order, and each may be longer than the probed text.
static enum tsym_match probe(const struct tsym_probe *head)
{
	struct tsym_span text = head->text;
	bool matches =
		tsym_document_has(text, "file-format-schema.json\"") ||
		(tsym_document_has(text, "\"shared\"") && tsym_document_has(text, "\"frames\"")) ||
		(tsym_document_has(text, "\"profiles\"") &&
		 (tsym_document_has(text, "\"samples\"") || tsym_document_has(text, "\"events\"")));
	return matches ? TSYM_MATCH_CERTAIN : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_speedscope = {
	.name = "speedscope",
	.summary = "speedscope's JSON, as py-spy, rbspy and tracesym write it",
	.probe = probe,
	.read = read_speedscope,
};
