#include "read/perf_script/sample.h"

#include "read/event_name.h"

// The default of both kernel.perf_event_max_stack and `perf script --max-stack`.
#define DEPTH_LIMIT 127
#define IDLE_TASK 0
#define COOKIE_QUEUES 65521

static void stamp(struct tsym_record *record, const struct tsym_script_header *header)
{
	record->time = header->time;
	record->pid = header->pid;
	record->tid = header->tid;
	record->cpu = header->cpu;
}

struct tsym_error *tsym_script_sample_begin(struct tsym_script_sample *sample,
					    const struct tsym_script_header *header)
{
	sample->columns = header->columns;
	sample->text->frames.count = sample->frame.text.size = 0;
	stamp(&sample->record, header);
	sample->record.sample.weight = header->columns & TSYM_SCRIPT_PERIOD ? header->period : 1;
	sample->record.sample.truncation = TSYM_TRUNCATION_NONE;
	sample->awaits_user_frames = false;
	sample->cookie = header->cookie;

	// The line is gone by the time that the sample is complete.
	sample->name.size = sample->details.size = 0;
	tsym_put_span(&sample->name, header->name);
	if (sample->text->reading->options.describe)
		tsym_put_span(&sample->details, header->details);
	TSYM_TRY_ALLOC(!sample->name.failure && !sample->details.failure);

	if (sample->events.count &&
	    tsym_span_equal(header->event,
			    tsym_intern_get(&sample->event_names, sample->event_name)))
		return NULL;
	TSYM_TRY_ALLOC(tsym_intern_add(&sample->event_names, header->event, &sample->event_name));
	if (sample->event_name == sample->events.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sample->events, TSYM_NO_ID));
	return NULL;
}

static struct tsym_error *add_event(const struct tsym_script_sample *sample, uint32_t *ret)
{
	struct tsym_span name = tsym_intern_get(&sample->event_names, sample->event_name);
	struct tsym_event event = { .name = name.size ? name.data : "samples", .unit = "samples" };
	if (sample->columns & TSYM_SCRIPT_PERIOD) {
		bool is_clock = tsym_span_starts_with(name, "cpu-clock") ||
				tsym_span_starts_with(name, "task-clock") ||
				tsym_span_starts_with(name, "offcpu-time");
		event.unit = is_clock ? "nanoseconds" : "events";
	}
	TSYM_SCOPED(tsym_buffer) merged = { 0 };
	if (tsym_event_core_prefix(event.name).size) {
		tsym_put_event_name_without_core(&merged, event.name);
		TSYM_TRY_ALLOC(event.name = tsym_buffer_text(&merged));
	}
	return tsym_profile_add_event(sample->text->reading->profile, &event, ret);
}

// Samples wait by thread. Where the text names none, their cookies keep them apart.
static int32_t queue_of(const struct tsym_script_sample *sample)
{
	return sample->columns & TSYM_SCRIPT_TASK ? sample->record.tid
						  : (int32_t)(sample->cookie % COOKIE_QUEUES);
}

static struct tsym_error *hold(struct tsym_script_sample *sample)
{
	struct tsym_text_reader *text = sample->text;
	struct tsym_sample *held = &sample->record.sample;
	uint32_t name;
	TSYM_TRY_ALLOC(tsym_intern_add(&sample->waiting_names, held->thread_name, &name));
	held->thread_name = tsym_intern_get(&sample->waiting_names, name);
	held->frames = text->frames.items;
	held->frame_count = text->frames.count;
	text->frames.count = 0;
	return tsym_perf_deferred_hold(&sample->deferred, &sample->record, queue_of(sample),
				       sample->cookie, &text->reading->sink);
}

static struct tsym_error *complete_waiting(struct tsym_script_sample *sample)
{
	struct tsym_text_reader *text = sample->text;
	struct tsym_perf_user_part part = { queue_of(sample), sample->cookie, text->frames.items,
					    text->frames.count, sample->record.sample.truncation };
	if (part.count == 0)
		part.truncation = TSYM_TRUNCATION_USER_PART_LOST;
	text->frames.count = 0;
	return tsym_perf_deferred_complete(&sample->deferred, &part, &text->reading->sink);
}

struct tsym_error *tsym_script_sample_emit(struct tsym_script_sample *sample)
{
	struct tsym_text_reader *text = sample->text;
	struct tsym_record *record = &sample->record;
	TSYM_TRY(tsym_script_frame_push(&sample->frame, text));
	if (text->frames.count == DEPTH_LIMIT)
		record->sample.truncation = TSYM_TRUNCATION_DEPTH_LIMIT;
	if (TSYM_UNLIKELY(sample->columns & TSYM_SCRIPT_DEFERRED))
		return complete_waiting(sample);
	if (record->tid == IDLE_TASK && text->reading->options.no_idle) {
		text->idle_samples++;
		return NULL;
	}

	uint32_t *event = &sample->events.items[sample->event_name];
	if (*event == TSYM_NO_ID)
		TSYM_TRY(add_event(sample, event));
	record->sample.event = *event;
	record->sample.thread_name = tsym_buffer_span(&sample->name);
	record->text = tsym_buffer_span(&sample->details);
	return TSYM_UNLIKELY(sample->awaits_user_frames) ? hold(sample)
							 : tsym_text_emit(text, record);
}

struct tsym_error *tsym_script_sample_finish(struct tsym_script_sample *sample)
{
	return tsym_perf_deferred_give_up(&sample->deferred, &sample->text->reading->sink);
}

void tsym_script_sample_deinit(struct tsym_script_sample *sample)
{
	tsym_buffer_deinit(&sample->frame.text);
	tsym_buffer_deinit(&sample->name);
	tsym_buffer_deinit(&sample->details);
	tsym_intern_deinit(&sample->event_names);
	TSYM_VECTOR_DEINIT(&sample->events);
	tsym_perf_deferred_deinit(&sample->deferred);
	tsym_intern_deinit(&sample->waiting_names);
}

// "lost 42"
static uint64_t count_lost(struct tsym_span details)
{
	size_t start = details.size;
	while (start && tsym_is_digit(details.data[start - 1]))
		start--;
	uint64_t count;
	return tsym_parse_decimal(tsym_span_skip(details, start), &count) ? count : 0;
}

struct tsym_error *tsym_script_emit_side_band(const struct tsym_reading *reading,
					      const struct tsym_script_header *header,
					      uint64_t *lost)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_LOSS);
	if (tsym_span_starts_with(header->event, "PERF_RECORD_LOST"))
		record.loss = (struct tsym_loss){ .samples = count_lost(header->details) };
	else if (tsym_span_is(header->event, "PERF_RECORD_THROTTLE"))
		record.loss = (struct tsym_loss){ .throttles = 1 };
	else if (reading->options.describe)
		record.type = TSYM_RECORD_OTHER;
	else
		return NULL;

	*lost += record.loss.samples;
	stamp(&record, header);
	record.label = header->event;
	record.text = header->details;
	return tsym_emit(&reading->sink, &record);
}
