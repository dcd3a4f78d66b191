// From perf's records, in time order, to the model's.
#include <inttypes.h>

#include "read/perf/recording.h"

#define UPDATE_NAME 2 // a kind of EVENT_UPDATE
#define OLDEST_ATTR_SIZE 64

static void parse_comm(struct tsym_perf_raw *raw, struct tsym_record *record)
{
	record->type = TSYM_RECORD_NAME;
	record->pid = (int32_t)tsym_cursor_u32(&raw->body);
	record->tid = (int32_t)tsym_cursor_u32(&raw->body);
	record->naming = (struct tsym_naming){
		.name = tsym_perf_padded_string(&raw->body, tsym_cursor_left(&raw->body)),
		.is_exec = raw->misc & PERF_MISC_COMM_EXEC,
	};
}

static void parse_fork_or_exit(struct tsym_perf_raw *raw, struct tsym_record *record)
{
	record->pid = (int32_t)tsym_cursor_u32(&raw->body);
	int32_t parent_pid = (int32_t)tsym_cursor_u32(&raw->body);
	record->tid = (int32_t)tsym_cursor_u32(&raw->body);
	int32_t parent_tid = (int32_t)tsym_cursor_u32(&raw->body);
	uint64_t time = tsym_cursor_u64(&raw->body);
	record->time = record->time ?: time;

	if (raw->type == PERF_EXIT) {
		record->type = TSYM_RECORD_EXIT;
		record->exit = (struct tsym_exit){ .parent_pid = parent_pid };
		return;
	}
	// Before perf had the flag, the lack of a time marked the forks that it made up.
	bool made_up = (raw->misc & PERF_MISC_FORK_MADE_UP) || record->time == TSYM_NO_TIME;
	record->type = TSYM_RECORD_FORK;
	record->fork = (struct tsym_fork){ parent_pid, parent_tid, made_up };
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static void set_loss(struct tsym_record *record, struct tsym_loss loss)
{
	record->type = TSYM_RECORD_LOSS;
	record->loss = loss;
}

static void parse_lost(struct tsym_perf_recording *recording, struct tsym_perf_raw *raw,
		       struct tsym_record *record)
{
	tsym_cursor_u64(&raw->body); // the event's ID
	uint64_t lost = tsym_cursor_u64(&raw->body);
	recording->lost_in_passing = saturating_sum(recording->lost_in_passing, lost);
	set_loss(record, (struct tsym_loss){ .samples = lost, .may_hold_switches = true });
}

// The kernel writes these for samples that the hardware dropped. perf writes them too, with no
// time: for those that its filter refused, and at its end to total what LOST records have told.
static void parse_lost_samples(struct tsym_perf_recording *recording, struct tsym_perf_raw *raw,
			       struct tsym_record *record)
{
	uint64_t lost = tsym_cursor_u64(&raw->body);
	if (raw->misc & PERF_MISC_LOST_BY_FILTER)
		return;
	const struct tsym_perf_event *first = recording->events.all.items;
	if (record->time == TSYM_NO_TIME && first && (first->read_format & PERF_READ_LOST))
		recording->lost_in_total = saturating_sum(recording->lost_in_total, lost);
	else
		set_loss(record, (struct tsym_loss){ .samples = lost });
}

static struct tsym_error *parse_attr(struct tsym_perf_events *events, struct tsym_perf_raw *raw)
{
	struct tsym_cursor start = raw->body;
	tsym_cursor_u32(&start);
	uint32_t size = tsym_cursor_u32(&start) ?: OLDEST_ATTR_SIZE;
	struct tsym_span attr = tsym_cursor_span(&raw->body, size);
	struct tsym_error *err =
		tsym_perf_events_add(events, tsym_cursor_over(attr, start.big_endian), raw->body);
	return err ? tsym_error_wrap(err, "%s: offset 0x%" PRIx64, raw->place.file,
				     raw->place.offset)
		   : NULL;
}

static struct tsym_error *parse_event_update(struct tsym_perf_events *events,
					     struct tsym_cursor *body)
{
	uint64_t kind = tsym_cursor_u64(body);
	struct tsym_perf_event *event = tsym_perf_event_with_id(events, tsym_cursor_u64(body));
	if (kind != UPDATE_NAME || !event)
		return NULL;
	return tsym_perf_event_set_name(events, event,
					tsym_perf_padded_string(body, tsym_cursor_left(body)));
}

// Old streams name an event by its config alone.
static struct tsym_error *parse_event_type(struct tsym_perf_events *events,
					   struct tsym_cursor *body)
{
	uint64_t config = tsym_cursor_u64(body);
	struct tsym_span name = tsym_perf_padded_string(body, tsym_cursor_left(body));
	TSYM_FOR_EACH (event, &events->all) {
		if (event->config == config && !event->name)
			return tsym_perf_event_set_name(events, event, name);
	}
	return NULL;
}

static struct tsym_error *parse_tool_record(struct tsym_perf_recording *recording,
					    struct tsym_perf_raw *raw, struct tsym_record *record)
{
	switch (raw->type) {
	case PERF_ATTR:
		return parse_attr(&recording->events, raw);
	case PERF_EVENT_TYPE:
		return parse_event_type(&recording->events, &raw->body);
	case PERF_EVENT_UPDATE:
		return parse_event_update(&recording->events, &raw->body);
	case PERF_BUILD_ID:
		return tsym_perf_parse_build_id(recording, raw, record);
	case PERF_FEATURE:
		return tsym_perf_read_feature(&recording->host, &recording->events,
					      tsym_cursor_u64(&raw->body), &raw->body);
	default:
		return NULL;
	}
}

static struct tsym_error *parse(struct tsym_perf_recording *recording, struct tsym_perf_raw *raw,
				struct tsym_record *record)
{
	switch (raw->type) {
	case PERF_MMAP:
	case PERF_MMAP2:
		return tsym_perf_parse_mmap(recording, raw, record);
	case PERF_KSYMBOL:
		return tsym_perf_parse_ksymbol(recording, raw, record);
	case PERF_CALLCHAIN_DEFERRED:
		return tsym_perf_deliver_user_chain(recording, raw, record->tid);
	case PERF_COMM:
		parse_comm(raw, record);
		return NULL;
	case PERF_FORK:
	case PERF_EXIT:
		parse_fork_or_exit(raw, record);
		return NULL;
	case PERF_SWITCH:
	case PERF_SWITCH_CPU_WIDE:
		tsym_perf_parse_switch(raw, record);
		return NULL;
	case PERF_LOST:
		parse_lost(recording, raw, record);
		return NULL;
	case PERF_LOST_SAMPLES:
		parse_lost_samples(recording, raw, record);
		return NULL;
	case PERF_THROTTLE:
		set_loss(record, (struct tsym_loss){ .throttles = 1 });
		return NULL;
	default:
		return parse_tool_record(recording, raw, record);
	}
}

static struct tsym_error *deliver_other(struct tsym_perf_recording *recording,
					struct tsym_perf_raw *raw)
{
	const struct tsym_reading *reading = recording->reading;
	struct tsym_record record = tsym_perf_take_trailer(&recording->events, raw);
	const struct tsym_perf_raw unread = *raw;
	TSYM_TRY(parse(recording, raw, &record));
	if (raw->body.failed) {
		tsym_perf_tally_add(&recording->malformed, raw->place);
		return NULL;
	}
	if (record.type == TSYM_RECORD_NAME || record.type == TSYM_RECORD_FORK)
		TSYM_TRY(tsym_perf_note_task(recording, record.pid, record.tid));
	if (reading->options.describe)
		TSYM_TRY(tsym_perf_describe(unread, &recording->text, &record));
	else if (record.type == TSYM_RECORD_OTHER)
		return NULL;
	return tsym_emit(&reading->sink, &record);
}

struct tsym_error *tsym_perf_deliver(struct tsym_perf_recording *recording,
				     struct tsym_perf_raw *raw)
{
	if (TSYM_UNLIKELY(!recording->has_begun) && raw->type < PERF_FIRST_TOOL_TYPE) {
		recording->has_begun = true;
		TSYM_TRY(tsym_perf_announce_switching(recording));
	}
	if (TSYM_LIKELY(raw->type == PERF_SAMPLE))
		return tsym_perf_deliver_sample(recording, raw);
	return deliver_other(recording, raw);
}

static void report_tally(const struct tsym_perf_recording *recording, enum tsym_severity severity,
			 const struct tsym_perf_tally *tally, const char *fault)
{
	if (tally->count)
		tsym_report(recording->reading->reporter, severity,
			    "%s: offset 0x%" PRIx64 ": %s (%" PRIu64 " in all)", tally->first.file,
			    tally->first.offset, fault, tally->count);
}

// A loss just before the end has no LOST record, so the total can be the greater.
static struct tsym_error *emit_untold_loss(const struct tsym_perf_recording *recording)
{
	if (recording->lost_in_total <= recording->lost_in_passing)
		return NULL;
	struct tsym_record record = tsym_record_of(TSYM_RECORD_LOSS);
	record.label = TSYM_SPAN("LOST");
	record.text = TSYM_SPAN("implied");
	record.loss.samples = recording->lost_in_total - recording->lost_in_passing;
	return tsym_emit(&recording->reading->sink, &record);
}

struct tsym_error *tsym_perf_finish(struct tsym_perf_recording *recording)
{
	const struct tsym_reading *reading = recording->reading;
	TSYM_TRY(tsym_perf_deferred_give_up(&recording->deferred, &reading->sink));
	TSYM_TRY(emit_untold_loss(recording));
	TSYM_TRY(tsym_perf_events_register(&recording->events, NULL, reading->profile));

	report_tally(recording, TSYM_DAMAGE, &recording->malformed,
		     "left out a record that is too short for its fields");
	report_tally(recording, TSYM_DAMAGE, &recording->ownerless,
		     "left out a sample that belongs to no known event");
	report_tally(recording, TSYM_WARNING, &recording->incomplete_maps,
		     "perf stopped listing a process's mappings; record with a larger "
		     "--proc-map-timeout");
	report_tally(recording, TSYM_WARNING, &recording->unknown_abis,
		     "a sample's registers have an ABI that this version does not know, so its "
		     "saved stack was not unwound");
	report_tally(recording, TSYM_NOTE, &recording->stragglers,
		     "a record came too late to be put in time order");
	return NULL;
}
