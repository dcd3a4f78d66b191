// The events of a recording. They set the layout of records, so every record is matched to one.
#pragma once

#include "model/profile.h"
#include "read/perf/format.h"

struct tsym_perf_event {
	// From perf_event_attr.
	uint32_t type, attr_size;
	uint64_t config;
	uint64_t period; // or the frequency
	uint64_t sample_type, read_format, flags, branch_type, register_mask;
	uint16_t max_stack;
	int32_t clock_id;	  // with PERF_FLAG_USE_CLOCK_ID
	bool has_branch_counters; // it or another of its group asked for them
	bool is_off_cpu;	  // of `perf record --off-cpu`, whose samples a BPF program makes

	bool is_sched_switch;

	// Where the fields of a fixed size are in a sample's body, or would be.
	struct {
		uint8_t ip, tid, time, address, cpu, period, end;
	} offsets;
	uint64_t usual_weight; // of a sample that states none
	size_t trailer_size;   // of the kernel's other records
	size_t register_bytes;
	const char *name;    // NULL until the recording or tsym_perf_events_register() gives one
	uint32_t profile_id; // TSYM_NO_ID until it is registered
};

// A zeroed table is empty.
struct tsym_perf_events {
	TSYM_VECTOR(struct tsym_perf_event) all;
	struct tsym_map by_id;
	struct tsym_arena names;
	// Where the ID is, which is the same for all events.
	size_t id_offset;	   // in a sample's body
	size_t id_offset_from_end; // in other records
	bool needs_lookup;
	bool has_off_cpu;
	bool lacks_times; // some records have no time, so file order is all there is
};

void tsym_perf_events_deinit(struct tsym_perf_events *events);

// `attr` covers one perf_event_attr of any version, and `ids` an array of the event's IDs.
TSYM_CHECK struct tsym_error *tsym_perf_events_add(struct tsym_perf_events *events,
						   struct tsym_cursor attr, struct tsym_cursor ids);

// `count` events from the index `leader` on form a group.
void tsym_perf_events_add_group(struct tsym_perf_events *events, size_t leader, size_t count);

// NULL if no event has this ID. The records that perf makes up have ID 0, meaning the first event.
static inline struct tsym_perf_event *tsym_perf_event_with_id(const struct tsym_perf_events *events,
							      uint64_t id)
{
	uint32_t index = events->all.count == 1 ? 0 : tsym_map_get(&events->by_id, id);
	if (index != TSYM_NO_ID)
		return &events->all.items[index];
	return id == 0 ? events->all.items : NULL;
}

// The word at `offset` of a record's body, or 0 if it is too short.
static inline uint64_t tsym_perf_word_at(struct tsym_cursor body, size_t offset)
{
	tsym_cursor_seek(&body, offset);
	return tsym_cursor_u64(&body);
}

// NULL if the sample belongs to no known event.
static inline struct tsym_perf_event *tsym_perf_sampled_event(const struct tsym_perf_events *events,
							      const struct tsym_perf_raw *raw)
{
	if (!events->needs_lookup)
		return events->all.items;
	return tsym_perf_event_with_id(events, tsym_perf_word_at(raw->body, events->id_offset));
}

// Takes the trailer off a record other than a sample, and returns a record of type OTHER with the
// task, time and CPU that it gives. The body fails if it is too short.
struct tsym_record tsym_perf_take_trailer(const struct tsym_perf_events *events,
					  struct tsym_perf_raw *raw);

uint64_t tsym_perf_trailer_time(const struct tsym_perf_events *events, struct tsym_perf_raw raw);

// The time to sort a record by, or TSYM_NO_TIME for one that takes effect at once.
static inline uint64_t tsym_perf_sort_time(const struct tsym_perf_events *events,
					   const struct tsym_perf_raw *raw)
{
	if (events->lacks_times)
		return TSYM_NO_TIME;
	if (raw->type != PERF_SAMPLE)
		return tsym_perf_trailer_time(events, *raw);
	const struct tsym_perf_event *event = tsym_perf_sampled_event(events, raw);
	uint64_t time = event ? tsym_perf_word_at(raw->body, event->offsets.time) : TSYM_NO_TIME;
	return time == UINT64_MAX ? TSYM_NO_TIME : time;
}

// In event_names.c:

TSYM_CHECK struct tsym_error *tsym_perf_event_set_name(struct tsym_perf_events *events,
						       struct tsym_perf_event *event,
						       struct tsym_span name);
// Adds the events to `profile` in their order. Those that only track mappings and tasks are left
// out, unless one is `sampled`, which may be NULL.
TSYM_CHECK struct tsym_error *tsym_perf_events_register(struct tsym_perf_events *events,
							const struct tsym_perf_event *sampled,
							struct tsym_profile *profile);
enum tsym_event_role tsym_perf_event_role(const struct tsym_perf_event *event);
// The generic hardware or software event that perf knows by this name.
bool tsym_perf_event_named(struct tsym_span name, uint32_t *type_ret, uint64_t *config_ret);
// The weight of a sample that states none.
uint64_t tsym_perf_event_usual_period(const struct tsym_perf_event *event);
