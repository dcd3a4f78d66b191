// The sum of a trace: tables that refer to each other by 32-bit ID, in the manner of pprof.
// Stacks are aggregated as locations first. The pipeline names the distinct locations afterwards.
#pragma once

#include "base/intern.h"
#include "model/record.h"

#define TSYM_EMPTY_STRING 0 // the ID of ""
#define TSYM_NO_MODULE 0    // the ID of a module of kind TSYM_MODULE_NONE

// What an event's samples say about a thread's time.
enum tsym_event_role {
	TSYM_ROLE_NONE,
	TSYM_ROLE_RUNNING, // they are spread evenly over the time that it runs
	TSYM_ROLE_SWITCH,  // each has the stack of one wait
	TSYM_ROLE_OFF_CPU, // the pipeline derives these two from the others
	TSYM_ROLE_WALL,
};

// Weights of different events are never added.
struct tsym_event {
	const char *name;
	const char *unit; // "nanoseconds", "events", "samples", "bytes"...
	uint64_t period;  // the usual weight of one sample; 0 if unknown
	bool is_duration; // a sample lasts from its time for its weight, in nanoseconds
	bool is_account;  // a sample repeats the CPU time that its process's exit gives
	enum tsym_event_role role;
	// Kept by the profile:
	uint16_t column;  // its place among the sample types of a pprof file, from 1; else 0
	uint8_t decimals; // weights are fixed-point numbers with this many decimal places
	uint64_t total_weight, total_count;
};

struct tsym_profile_module {
	struct tsym_module_spec spec;
	struct tsym_diagnosis diagnosis;
	const char *label; // short, for people: "libc.so.6", "[kernel]"; "" for no module
};

// One frame as people see it. Strings are IDs.
struct tsym_line {
	uint32_t name;	   // to show: demangled and shortened as the user asked
	uint32_t raw_name; // as the binary or the input has it
	uint32_t file;
	uint32_t number;
	uint16_t column; // 0 unless it was asked for
	bool inlined;	 // into the next line of its location, or of the next location
};

enum tsym_location_flag {
	TSYM_LOCATION_KERNEL = 1 << 0,
	TSYM_LOCATION_JIT = 1 << 1,
	TSYM_LOCATION_VERBATIM = 1 << 2, // its name is never demangled or shortened
	TSYM_LOCATION_RAW = 1 << 3,	 // named by the input, and not yet demangled or shortened
	TSYM_LOCATION_WAITING = 1 << 4,	 // ends a stack that waited, from its time for its weight
	TSYM_LOCATION_RESTORED = 1 << 7, // somewhere in the function that begins at its address
	TSYM_LOCATION_MERGED = 1 << 6,	 // in one of several functions that share their code
	// A return address, which its stand-in shows as the input does: not stepped back.
	TSYM_LOCATION_SHOWN_AS_RETURN = 1 << 8,
	TSYM_LOCATION_UNSEEN = 1 << 10,	    // stands for a stack that was not recorded
	TSYM_LOCATION_ONE_OF_MANY = 1 << 9, // stands for other addresses in its function too
};

// One place in the code. After naming it has at least one line; if `miss` is set, that line holds a
// stand-in such as "libc.so.6+0x2724a".
struct tsym_location {
	uint64_t address; // of the module's address kind; a return address is already stepped back
	uint32_t module;
	uint32_t first_line, line_count; // innermost first; locations may share their lines
	uint16_t flags;
	uint8_t miss; // enum tsym_miss
};

// Where a named location is, in the terms of its module's symbols.
struct tsym_location_symbol {
	uint64_t address, start, size;
};

struct tsym_thread {
	int32_t pid, tid;
	uint32_t name; // empty if the input has no threads; the stacks then get no thread frame
};

// Strings are IDs. It has no padding.
struct tsym_kept_tag {
	uint32_t key, value; // the value as text
	uint32_t unit, kind; // enum tsym_tag_kind
	uint64_t number;
};

struct tsym_tag_set {
	const struct tsym_kept_tag *items;
	size_t count;
};

struct tsym_row_key {
	uint32_t event, thread, stack;
	uint32_t truncation : 8; // enum tsym_truncation
	uint32_t tags : 24;	 // a set of the profile; 0 for none
};

// Samples with one key. A loader gives each key one row, unless it is told otherwise.
struct tsym_row {
	struct tsym_row_key key;
	uint64_t weight, count;
};

// One sample record, in the order of the input.
struct tsym_moment {
	uint64_t time; // may be TSYM_NO_TIME
	uint64_t weight;
	uint64_t count;
	uint32_t row;
};

struct tsym_profile_interval {
	uint64_t time, duration;
	uint32_t thread, name;
};

struct tsym_stack {
	const uint32_t *locations; // innermost first
	size_t count;		   // may be 0
};

struct tsym_profile {
	struct tsym_intern strings;
	struct tsym_intern threads;
	struct tsym_intern stacks;
	struct tsym_intern tag_sets;
	TSYM_VECTOR(struct tsym_event) events;
	TSYM_VECTOR(struct tsym_profile_module) modules;
	TSYM_VECTOR(struct tsym_location) locations;
	TSYM_VECTOR(struct tsym_line) lines;
	TSYM_VECTOR(struct tsym_location_symbol) symbols; // by location; only on request
	TSYM_VECTOR(struct tsym_row) rows; // after loading, only those that the user chose

	// These two grow with the input, so they are filled only on request.
	bool keeps_timeline;
	TSYM_VECTOR(struct tsym_moment) moments;
	TSYM_VECTOR(struct tsym_profile_interval) intervals;

	uint64_t first_time, last_time; // of the samples; TSYM_NO_TIME if they have none
	uint64_t start_time;		// of the first sample, before any choice; likewise
	uint64_t wall_time;		// nanoseconds since 1970 at the start; 0 if unknown
	uint64_t duration;		// nanoseconds, if the input states it
	uint64_t recorded_samples;	// of all events, before any choice or filter
	struct tsym_loss loss;

	struct tsym_late_truncation *late_truncations; // a list

	struct tsym_profile_index *index;
};

TSYM_CHECK struct tsym_error *tsym_profile_create(struct tsym_profile **ret);
void tsym_profile_destroy(struct tsym_profile *profile);
TSYM_DEFINE_AUTO(tsym_profile);

// The "add" functions copy their argument, and return the ID of an equal entry if there is one.

TSYM_CHECK struct tsym_error *tsym_profile_add_string(struct tsym_profile *profile,
						      struct tsym_span text, uint32_t *ret);
// Replaces `*text`, unless it is NULL, with a copy that lives as long as the profile.
TSYM_CHECK struct tsym_error *tsym_profile_keep_text(struct tsym_profile *profile,
						     const char **text);
// Events are equal if their names and units are.
TSYM_CHECK struct tsym_error *tsym_profile_add_event(struct tsym_profile *profile,
						     const struct tsym_event *event, uint32_t *ret);
TSYM_CHECK struct tsym_error *tsym_profile_add_module(struct tsym_profile *profile,
						      const struct tsym_module_spec *spec,
						      uint32_t *ret);
// Starts the account of one input, which lives as long as the profile. `path` may be NULL.
TSYM_CHECK struct tsym_error *tsym_profile_add_provenance(struct tsym_profile *profile,
							  const char *path,
							  struct tsym_provenance **ret);
// Notes that the input maps this file, and ties `spec` to the input and to the path's history.
TSYM_CHECK struct tsym_error *tsym_profile_note_mapping(struct tsym_profile *profile,
							struct tsym_provenance *provenance,
							struct tsym_module_spec *spec);
// The copy lives as long as the profile.
TSYM_CHECK struct tsym_error *tsym_profile_add_life(struct tsym_profile *profile,
						    const struct tsym_process_life *life,
						    struct tsym_process_life **ret);
// Appends a location, whether or not there is an equal one.
TSYM_CHECK struct tsym_error *tsym_profile_add_location(struct tsym_profile *profile,
							struct tsym_location location,
							uint32_t *ret);
// A location that the pipeline will name.
TSYM_CHECK struct tsym_error *tsym_profile_add_address(struct tsym_profile *profile,
						       uint32_t module, uint64_t address,
						       uint32_t *ret);
// Starts to fetch the memory that the above will read.
void tsym_profile_prefetch_address(const struct tsym_profile *profile, uint32_t module,
				   uint64_t address);

struct tsym_named_line {
	struct tsym_span name, file;
	uint32_t number;
	bool inlined;
};

// A location that the input has named, or has failed to name.
struct tsym_named_location {
	uint32_t module;
	uint64_t address; // 0 unless it matters: it keeps otherwise equal locations apart
	const struct tsym_named_line *lines; // innermost first; at least one
	size_t line_count;
	unsigned flags;
	bool is_stand_in; // the line holds no real name, but "[unknown]", "libz.dylib+0x10" or such
};

TSYM_CHECK struct tsym_error *tsym_profile_add_named(struct tsym_profile *profile,
						     const struct tsym_named_location *named,
						     uint32_t *ret);
TSYM_CHECK struct tsym_error *tsym_profile_add_thread(struct tsym_profile *profile,
						      struct tsym_thread thread, uint32_t *ret);
TSYM_CHECK struct tsym_error *tsym_profile_add_stack(struct tsym_profile *profile,
						     struct tsym_stack stack, uint32_t *ret);

// Keeps the tag with this key, or for NULL all but those that the thread has too.
TSYM_CHECK struct tsym_error *tsym_profile_add_tags(struct tsym_profile *profile,
						    const struct tsym_tags *tags, const char *key,
						    uint32_t *ret);

struct tsym_amount {
	uint64_t weight, count;
	uint8_t decimals;
	uint64_t time;
};

// Frees the tables that find an equal address, stack or row, which are large. Any that is added
// after this may repeat an earlier one.
void tsym_profile_end_reading(struct tsym_profile *profile);

// Changes `key`, or sets its event to TSYM_NO_ID to drop the row.
typedef struct tsym_error *tsym_row_rewriter(void *context, struct tsym_row_key *key);
// Passes each row through `rewrite`, merges those that become equal, and updates moments and
// totals.
TSYM_CHECK struct tsym_error *tsym_profile_rewrite_rows(struct tsym_profile *profile,
							tsym_row_rewriter *rewrite, void *context);

// By ID, whether some row has the stack. The caller frees the result. NULL means out of memory.
bool *tsym_profile_used_stacks(const struct tsym_profile *profile);

// Says that all stacks of this event and thread lack outer frames, which an input may show only
// after it has given them. tsym_profile_apply_truncations() marks their rows, once all are added.
TSYM_CHECK struct tsym_error *tsym_profile_truncate_later(struct tsym_profile *profile,
							  uint32_t event, uint32_t thread);
TSYM_CHECK struct tsym_error *tsym_profile_apply_truncations(struct tsym_profile *profile);

// Whether all events are the sample types of pprof files.
static inline bool tsym_profile_has_columns(const struct tsym_profile *profile)
{
	TSYM_FOR_EACH (event, &profile->events) {
		if (event->column == 0)
			return false;
	}
	return true;
}

// Followed by a NUL, and valid as long as the profile.
static inline struct tsym_span tsym_profile_string(const struct tsym_profile *profile, uint32_t id)
{
	return tsym_intern_get(&profile->strings, id);
}

static inline const struct tsym_thread *tsym_profile_thread(const struct tsym_profile *profile,
							    uint32_t id)
{
	return (const void *)tsym_intern_get(&profile->threads, id).data;
}

static inline struct tsym_stack tsym_profile_stack(const struct tsym_profile *profile, uint32_t id)
{
	struct tsym_span bytes = tsym_intern_get(&profile->stacks, id);
	return (struct tsym_stack){ (const void *)bytes.data, bytes.size / sizeof(uint32_t) };
}

// The stack of a row, for a pass over the rows in their order: it fetches those of later ones.
static inline struct tsym_stack tsym_profile_stack_in_turn(const struct tsym_profile *profile,
							   size_t row)
{
	const size_t ahead = 8;
	const struct tsym_row *rows = profile->rows.items;
	if (row + 2 * ahead < profile->rows.count) {
		__builtin_prefetch(&profile->stacks.keys.items[rows[row + 2 * ahead].key.stack]);
		__builtin_prefetch(
			tsym_profile_stack(profile, rows[row + ahead].key.stack).locations);
	}
	return tsym_profile_stack(profile, rows[row].key.stack);
}

static inline struct tsym_tag_set tsym_profile_tags(const struct tsym_profile *profile, uint32_t id)
{
	struct tsym_span bytes = id ? tsym_intern_get(&profile->tag_sets, id - 1) : TSYM_SPAN("");
	return (struct tsym_tag_set){ (const void *)bytes.data,
				      bytes.size / sizeof(struct tsym_kept_tag) };
}
