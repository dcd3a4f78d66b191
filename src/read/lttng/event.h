// One LTTng event, reduced to the fields that matter here, and the sources that yield such events.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "model/record.h"

#define TSYM_LTTNG_SECOND UINT64_C(1000000000)
#define TSYM_LTTNG_DAY (86400 * TSYM_LTTNG_SECOND)

enum tsym_lttng_field {
	// Contexts. Payloads use some of these names too, with other meanings.
	TSYM_LTTNG_CPU_ID,
	TSYM_LTTNG_VPID,
	TSYM_LTTNG_VTID,
	TSYM_LTTNG_PID,
	TSYM_LTTNG_TID,
	TSYM_LTTNG_PROCNAME,
	TSYM_LTTNG_IP,
	TSYM_LTTNG_KERNEL_STACK,
	TSYM_LTTNG_USER_STACK,
	TSYM_LTTNG_KERNEL_STACK_LENGTH,
	TSYM_LTTNG_USER_STACK_LENGTH,
	TSYM_LTTNG_DEBUG_INFO,
	// Payloads only.
	TSYM_LTTNG_FIRST_PAYLOAD_FIELD,
	TSYM_LTTNG_ADDR = TSYM_LTTNG_FIRST_PAYLOAD_FIELD,
	TSYM_LTTNG_BADDR,
	TSYM_LTTNG_MEMSZ,
	TSYM_LTTNG_PATH,
	TSYM_LTTNG_HAS_BUILD_ID,
	TSYM_LTTNG_HAS_DEBUG_LINK,
	TSYM_LTTNG_BUILD_ID,
	TSYM_LTTNG_CRC,
	TSYM_LTTNG_FILENAME,
	TSYM_LTTNG_PARENT_PID,
	TSYM_LTTNG_PARENT_TID,
	TSYM_LTTNG_CHILD_PID,
	TSYM_LTTNG_CHILD_TID,
	TSYM_LTTNG_PPID,
	TSYM_LTTNG_NAME,
	TSYM_LTTNG_PID_NS, // a context, which stands here so that a dump shows it
	TSYM_LTTNG_OTHER_FIELD,
};

struct tsym_lttng_value {
	uint64_t number;
	struct tsym_span text;
};

struct tsym_lttng_fields {
	uint32_t present; // a bit for each field
	struct tsym_lttng_value values[TSYM_LTTNG_OTHER_FIELD];
};

struct tsym_lttng_numbers {
	uint64_t *items;
	size_t count, capacity;
};

// What the tracer dropped between the event's time and `end`.
struct tsym_lttng_gap {
	uint64_t events, packets; // both 0 if the tracer could not count
	uint64_t end;
};

struct tsym_lttng_event {
	uint64_t time;
	struct tsym_span host_name; // empty if unknown
	bool is_gap;		    // then only `gap` follows
	struct tsym_lttng_gap gap;

	struct tsym_span name;
	struct tsym_lttng_fields context, payload;
	struct tsym_lttng_numbers kernel_stack, user_stack, build_id;
	struct tsym_buffer description; // the payload and the unknown contexts, on request
};

enum tsym_lttng_field tsym_lttng_field_named(struct tsym_span name);
// Where the elements of an array go, or NULL if the field is not one of the known arrays.
struct tsym_lttng_numbers *tsym_lttng_array_of(struct tsym_lttng_event *event,
					       enum tsym_lttng_field field);
// Removes the fields, and keeps the memory.
void tsym_lttng_event_clear(struct tsym_lttng_event *event);
void tsym_lttng_event_deinit(struct tsym_lttng_event *event);
// Starts a "name = " in the description.
void tsym_lttng_describe_field(struct tsym_lttng_event *event, struct tsym_span name);

static inline bool tsym_lttng_has(const struct tsym_lttng_fields *fields,
				  enum tsym_lttng_field field)
{
	return fields->present >> field & 1;
}

// An absent field reads as 0 and as empty.
static inline struct tsym_lttng_value tsym_lttng_get(const struct tsym_lttng_fields *fields,
						     enum tsym_lttng_field field)
{
	return tsym_lttng_has(fields, field) ? fields->values[field]
					     : (struct tsym_lttng_value){ 0 };
}

static inline void tsym_lttng_set(struct tsym_lttng_fields *fields, enum tsym_lttng_field field,
				  struct tsym_lttng_value value)
{
	if (field == TSYM_LTTNG_OTHER_FIELD)
		return;
	fields->present |= UINT32_C(1) << field;
	fields->values[field] = value;
}

// LTTng gives its clock the boot ID as a UUID. All zeros if unknown.
struct tsym_lttng_boot {
	uint8_t bytes[16];
};

// A text file or one CTF trace. Each kind embeds this.
struct tsym_lttng_source {
	// Replaces `event`, or sets `has_ended`.
	struct tsym_error *(*advance)(struct tsym_lttng_source *source);
	void (*destroy)(struct tsym_lttng_source *source);

	struct tsym_lttng_event event;
	bool has_ended;
	bool has_time_of_day; // times count from a local midnight, not from 1970
	uint64_t time_shift;  // puts such times on the clock of the other sources

	const char *kernel_release; // NULL if unknown
	bool is_of_this_boot;	    // the kernel that it traced is still running here
	struct tsym_lttng_boot boot;
	uint32_t own_pid; // if it is the trace of one process, or 0
	bool has_begun;
	// Not 0 if another such trace has that PID at the same time. It is unique among the
	// sources.
	uint32_t namesake;

	// Kept by tsym_lttng_ids_find_host().
	uint32_t host;
	struct tsym_span known_host_name;
};

struct tsym_lttng_sources {
	struct tsym_lttng_source **items;
	size_t count, capacity;
};
