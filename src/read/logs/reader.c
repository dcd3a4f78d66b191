// A log as a profile: each stack is one sample. Only the first of a report says where the event
// happened, so the others, such as where memory was freed, are of another event.
#include "read/reader.h"
#include "read/logs/log.h"

struct reader {
	const struct tsym_reading *reading;
	TSYM_VECTOR(struct tsym_frame) frames;
	uint64_t stack;
	bool is_first_stack;
};

static void reader_deinit(struct reader *reader)
{
	TSYM_VECTOR_DEINIT(&reader->frames);
}

// Bare addresses count only beside their maps, which alone would pass for a maps file.
static struct tsym_error *rate(void *context, const struct tsym_log_passage *passage)
{
	enum tsym_match *match = context;
	for (size_t i = 0; i < passage->frame_count; i++) {
		const struct tsym_log_frame *frame = &passage->frames[i];
		if (frame->is_tentative && frame->path)
			*match = TSYM_MATCH_CERTAIN;
		else if (!frame->is_tentative && !frame->is_aside)
			*match = TSYM_MAX(*match, TSYM_MATCH_LIKELY);
	}
	return NULL;
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	enum tsym_match match = TSYM_MATCH_NONE;
	TSYM_SCOPED(tsym_intern) strings = { 0 };
	struct tsym_log_scan scan = { &strings, .accept = rate, .context = &match };
	tsym_error_destroy(tsym_log_scan_text(&scan, head->text));
	return match;
}

static struct tsym_error *emit(struct reader *reader)
{
	if (!reader->frames.count)
		return NULL;
	struct tsym_event event = { reader->is_first_stack ? "reports" : "further-stacks",
				    "stacks" };
	struct tsym_record record = tsym_record_of(TSYM_RECORD_SAMPLE);
	record.sample = (struct tsym_sample){ .weight = 1,
					      .count = 1,
					      .frames = reader->frames.items,
					      .frame_count = reader->frames.count };
	TSYM_TRY(tsym_profile_add_event(reader->reading->profile, &event, &record.sample.event));
	reader->frames.count = 0;
	return tsym_emit(&reader->reading->sink, &record);
}

static struct tsym_error *add_as_logged(struct tsym_profile *profile,
					const struct tsym_log_frame *frame, uint32_t *ret)
{
	struct tsym_module_spec label = { TSYM_MODULE_LABEL, TSYM_ADDRESS_RUNTIME, frame->path,
					  .pid = TSYM_NO_PID };
	struct tsym_named_line line = { tsym_span_of(frame->function ?: "[unknown]"),
					tsym_span_of(frame->file), frame->source_line };
	struct tsym_named_location named = {
		.lines = &line,
		.line_count = 1,
		.flags = TSYM_LOCATION_RAW | (frame->in_kernel ? TSYM_LOCATION_KERNEL : 0),
		.is_stand_in = !frame->function,
	};
	if (frame->path)
		TSYM_TRY(tsym_profile_add_module(profile, &label, &named.module));
	return tsym_profile_add_named(profile, &named, ret);
}

static struct tsym_error *add_frame(struct reader *reader, const struct tsym_log_frame *frame,
				    struct tsym_log_place place)
{
	struct tsym_profile *profile = reader->reading->profile;
	if (frame->stack != reader->stack || reader->frames.count == TSYM_DEEPEST_STACK)
		TSYM_TRY(emit(reader));
	reader->stack = frame->stack;
	reader->is_first_stack = frame->in_first_stack;

	uint32_t id;
	if (!place.module || (place.miss && frame->function))
		TSYM_TRY(add_as_logged(profile, frame, &id));
	else
		TSYM_TRY(tsym_profile_add_address(profile, place.module, place.address, &id));
	profile->locations.items[id].flags |= frame->in_kernel ? TSYM_LOCATION_KERNEL : 0;
	TSYM_TRY_ALLOC(
		TSYM_VECTOR_PUSH(&reader->frames, (struct tsym_frame){ id, TSYM_FRAME_LOCATION }));
	return NULL;
}

static struct tsym_error *accept_passage(void *context, const struct tsym_log_passage *passage)
{
	struct reader *reader = context;
	const struct tsym_log_placing *placing = reader->reading->placing;
	const struct tsym_log_place *places = NULL;
	if (passage->frame_count)
		TSYM_TRY(placing->place(placing->context, passage, &places));
	for (size_t i = 0; i < passage->frame_count; i++) {
		const struct tsym_log_frame *frame = &passage->frames[i];
		if (places[i].is_frame && !frame->is_aside && !frame->is_unreliable)
			TSYM_TRY(add_frame(reader, frame, places[i]));
	}
	return NULL;
}

static struct tsym_error *read_log(const struct tsym_reading *reading)
{
	if (!reading->placing) // a survey of mappings, of which this emits none
		return NULL;
	TSYM_SCOPED(reader) reader = { reading };
	struct tsym_log_scan scan = { &reading->profile->strings,
				      reading->placing->has_address_space, .accept = accept_passage,
				      .context = &reader };
	TSYM_TRY(tsym_log_scan_input(&scan, reading->inputs[0]));
	return emit(&reader);
}

const struct tsym_reader_format tsym_reader_log = {
	.name = "log",
	.summary = "the stacks in a log: sanitizers, backtraces, oopses, tombstones",
	.probe = probe,
	.read = read_log,
};
