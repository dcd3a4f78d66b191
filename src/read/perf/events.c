#include "read/perf/events.h"

#define MOST_EVENTS 8192
#define SHORTEST_ATTR 64

// Offsets in perf_event_attr of the fields that later versions added.
#define ATTR_BRANCH_TYPE 72
#define ATTR_REGISTER_MASK 80
#define ATTR_CLOCK_ID 92
#define ATTR_MAX_STACK 108

#define TRAILER_FIELDS                                                                             \
	(PERF_FIELD_TID | PERF_FIELD_TIME | PERF_FIELD_ID | PERF_FIELD_STREAM_ID |                 \
	 PERF_FIELD_CPU | PERF_FIELD_IDENTIFIER)

void tsym_perf_events_deinit(struct tsym_perf_events *events)
{
	TSYM_VECTOR_DEINIT(&events->all);
	tsym_map_deinit(&events->by_id);
	tsym_arena_deinit(&events->names);
}

static size_t size_of_words(uint64_t mask)
{
	return PERF_WORD * (size_t)__builtin_popcountll(mask);
}

// A big-endian compiler fills a bit field from the top.
static uint64_t reverse_bits(uint64_t bits)
{
	uint64_t reversed = 0;
	for (int i = 0; i < 64; i++)
		reversed = reversed << 1 | (bits >> i & 1);
	return reversed;
}

static void lay_out_samples(struct tsym_perf_event *event)
{
	const struct {
		uint64_t before; // the fields since the last entry
		uint8_t *offset;
	} order[] = {
		{ PERF_FIELD_IDENTIFIER, &event->offsets.ip },
		{ PERF_FIELD_IP, &event->offsets.tid },
		{ PERF_FIELD_TID, &event->offsets.time },
		{ PERF_FIELD_TIME, &event->offsets.address },
		{ PERF_FIELD_ADDR | PERF_FIELD_ID | PERF_FIELD_STREAM_ID, &event->offsets.cpu },
		{ PERF_FIELD_CPU, &event->offsets.period },
		{ PERF_FIELD_PERIOD, &event->offsets.end },
	};
	size_t offset = 0;
	for (size_t i = 0; i < TSYM_COUNT_OF(order); i++) {
		offset += size_of_words(event->sample_type & order[i].before);
		*order[i].offset = (uint8_t)offset;
	}
}

// Fields past the end of an old, short attr read as zero.
static struct tsym_perf_event parse_attr(struct tsym_cursor attr)
{
	struct tsym_perf_event event = { .profile_id = TSYM_NO_ID };
	event.type = tsym_cursor_u32(&attr);
	event.attr_size = tsym_cursor_u32(&attr);
	event.config = tsym_cursor_u64(&attr);
	event.period = tsym_cursor_u64(&attr);
	event.sample_type = tsym_cursor_u64(&attr);
	event.read_format = tsym_cursor_u64(&attr);
	event.flags = tsym_cursor_u64(&attr);
	if (attr.big_endian)
		event.flags = reverse_bits(event.flags);
	event.branch_type = tsym_perf_word_at(attr, ATTR_BRANCH_TYPE);
	event.register_mask = tsym_perf_word_at(attr, ATTR_REGISTER_MASK);
	event.has_branch_counters = event.branch_type & PERF_BRANCH_COUNTERS;
	tsym_cursor_seek(&attr, ATTR_CLOCK_ID);
	event.clock_id = (int32_t)tsym_cursor_u32(&attr);
	tsym_cursor_seek(&attr, ATTR_MAX_STACK);
	event.max_stack = tsym_cursor_u16(&attr);

	lay_out_samples(&event);
	event.usual_weight = TSYM_MAX(tsym_perf_event_usual_period(&event), 1);
	if (event.flags & PERF_FLAG_SAMPLE_ID_ALL)
		event.trailer_size = size_of_words(event.sample_type & TRAILER_FIELDS);
	event.register_bytes = size_of_words(event.register_mask);
	return event;
}

static struct tsym_error *locate_ids(struct tsym_perf_events *events)
{
	uint64_t fields = events->all.items[0].sample_type;
	if (fields & PERF_FIELD_IDENTIFIER) {
		events->id_offset = 0;
		events->id_offset_from_end = PERF_WORD;
	} else if (fields & PERF_FIELD_ID) {
		events->id_offset = size_of_words(fields & (PERF_FIELD_IP | PERF_FIELD_TID |
							    PERF_FIELD_TIME | PERF_FIELD_ADDR));
		events->id_offset_from_end = size_of_words(
			fields & (PERF_FIELD_ID | PERF_FIELD_STREAM_ID | PERF_FIELD_CPU));
	} else {
		return tsym_error_input("there are several events, and no ID to tell them apart");
	}
	events->needs_lookup = true;
	return NULL;
}

struct tsym_error *tsym_perf_events_add(struct tsym_perf_events *events, struct tsym_cursor attr,
					struct tsym_cursor ids)
{
	if (tsym_cursor_left(&attr) < SHORTEST_ATTR)
		return tsym_error_input("the description of an event is too short");
	if (events->all.count == MOST_EVENTS)
		return tsym_error_input("more than %d events", MOST_EVENTS);

	struct tsym_perf_event event = parse_attr(attr);
	uint32_t index = (uint32_t)events->all.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&events->all, event));
	while (tsym_cursor_left(&ids) >= PERF_WORD)
		TSYM_TRY_ALLOC(tsym_map_put(&events->by_id, tsym_cursor_u64(&ids), index));

	if (!(event.sample_type & PERF_FIELD_TIME) || !(event.flags & PERF_FLAG_SAMPLE_ID_ALL))
		events->lacks_times = true;
	return index == 1 ? locate_ids(events) : NULL;
}

void tsym_perf_events_add_group(struct tsym_perf_events *events, size_t leader, size_t count)
{
	size_t end = TSYM_MIN(leader + count, events->all.count);
	bool has_counters = false;
	for (size_t i = leader; i < end; i++)
		has_counters |= events->all.items[i].has_branch_counters;
	for (size_t i = leader; i < end; i++)
		events->all.items[i].has_branch_counters = has_counters;
}

static const struct tsym_perf_event *event_of_trailer(const struct tsym_perf_events *events,
						      const struct tsym_cursor *body)
{
	const struct tsym_perf_event *event = NULL;
	if (events->needs_lookup && events->all.items[0].trailer_size) {
		uint64_t id = tsym_perf_word_at(*body, body->size - events->id_offset_from_end);
		event = tsym_perf_event_with_id(events, id);
	}
	return event ? event : events->all.items;
}

struct tsym_record tsym_perf_take_trailer(const struct tsym_perf_events *events,
					  struct tsym_perf_raw *raw)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_OTHER);
	const struct tsym_perf_event *event = event_of_trailer(events, &raw->body);
	if (raw->type >= PERF_FIRST_TOOL_TYPE || !event || !event->trailer_size)
		return record;
	if (raw->body.size < event->trailer_size) {
		raw->body.failed = true;
		return record;
	}

	struct tsym_cursor trailer = raw->body;
	raw->body.size -= event->trailer_size;
	tsym_cursor_seek(&trailer, raw->body.size);
	if (event->sample_type & PERF_FIELD_TID) {
		record.pid = (int32_t)tsym_cursor_u32(&trailer);
		record.tid = (int32_t)tsym_cursor_u32(&trailer);
	}
	if (event->sample_type & PERF_FIELD_TIME)
		record.time = tsym_cursor_u64(&trailer);
	if (record.time == UINT64_MAX)
		record.time = TSYM_NO_TIME;
	tsym_cursor_take(&trailer, size_of_words(event->sample_type &
						 (PERF_FIELD_ID | PERF_FIELD_STREAM_ID)));
	if (event->sample_type & PERF_FIELD_CPU)
		record.cpu = (int32_t)tsym_cursor_u32(&trailer);
	return record;
}

uint64_t tsym_perf_trailer_time(const struct tsym_perf_events *events, struct tsym_perf_raw raw)
{
	return tsym_perf_take_trailer(events, &raw).time;
}
