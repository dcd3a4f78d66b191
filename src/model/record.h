// The items of a reader's stream. A record, and all it points to, is borrowed for one call.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "model/arch.h"
#include "model/module_spec.h"
#include "model/tag.h"

#define TSYM_NO_TIME 0
#define TSYM_NO_CPU (-1)
#define TSYM_DEEPEST_STACK ((size_t)1 << 20)
#define TSYM_MOST_DECIMALS 6

enum tsym_frame_kind {
	TSYM_FRAME_USER,     // a runtime address in the record's process
	TSYM_FRAME_KERNEL,   // a runtime address in the kernel
	TSYM_FRAME_FOREIGN,  // a runtime address in a guest or a hypervisor
	TSYM_FRAME_LOCATION, // the ID of a location that the reader added to the profile
};

struct tsym_frame {
	uint64_t value;
	enum tsym_frame_kind kind;
	bool is_return; // a return address: the pipeline looks it up one byte earlier
};

struct tsym_frames {
	struct tsym_frame *items;
	size_t count, capacity;
};

// Why a stack lacks its outer frames.
enum tsym_truncation {
	TSYM_TRUNCATION_NONE,
	TSYM_TRUNCATION_DEPTH_LIMIT,	// the recorder stopped at its greatest depth
	TSYM_TRUNCATION_STACK_COPY,	// unwinding ran off the saved stack bytes
	TSYM_TRUNCATION_NO_UNWIND_INFO, // no rule for the outermost frame, or no file to read one
					// from
	TSYM_TRUNCATION_BAD_FRAME,	// a step gave an impossible caller
	TSYM_TRUNCATION_GO_STACK, // one of those three, in Go code, where another remedy applies
	TSYM_TRUNCATION_BROKEN_CHAIN,	// frame pointers lead to no root
	TSYM_TRUNCATION_USER_PART_LOST, // the user frames never arrived
	TSYM_TRUNCATION_IN_INPUT,	// the input says so, and not why
	TSYM_TRUNCATION_COUNT,
};

struct tsym_fatal_signal {
	int signal; // 0 if there is none
	bool has_address;
	uint64_t address; // that could not be used
};

enum tsym_wait_cause {
	TSYM_WAIT_UNKNOWN,
	TSYM_WAIT_BLOCKED,
	TSYM_WAIT_PREEMPTED,
	TSYM_WAIT_FOREVER
};

// The record's thread leaves a CPU, or comes to one.
struct tsym_switch {
	bool is_out;
	enum tsym_wait_cause cause;
	int32_t next_tid; // of the thread that takes the CPU, or TSYM_NO_PID
};

// The registers and stack bytes that a sample's user frames can be unwound from.
struct tsym_user_state {
	enum tsym_arch arch;
	bool is_32_bit;
	bool big_endian;
	uint64_t register_mask;	    // in perf's numbering
	struct tsym_span registers; // 8 bytes for each set bit, lowest first
	struct tsym_span stack;	    // the valid bytes from the stack pointer up
	// What frame pointers gave, innermost first, for where the bytes end. It may be empty.
	const struct tsym_frame *chain;
	size_t chain_count;
	const struct tsym_forecast *forecast; // or NULL

	// Of a thread that was stopped, and not sampled.
	const struct tsym_memory *memory; // in place of `stack`; or NULL
	struct tsym_fatal_signal fault;
};

struct tsym_sample {
	uint32_t event;	  // from tsym_profile_add_event()
	uint64_t weight;  // in the event's unit, times 10^decimals
	uint8_t decimals; // TSYM_MOST_DECIMALS at most
	uint64_t count;	  // the samples that this record stands for; usually 1
	enum tsym_truncation truncation;
	bool is_chain;			 // the user frames come from following frame pointers
	const struct tsym_tags *tags;	 // or NULL; a reader gives them on request
	const struct tsym_frame *frames; // innermost first
	size_t frame_count;
	const struct tsym_user_state *user; // if set, unwinding adds the user frames after `frames`
	struct tsym_span thread_name;	    // if empty, the name comes from earlier records
	const struct tsym_switch *leaving;  // what a sample at a switch says about it, or NULL
};

// `module.start`, `.size` and `.offset` describe this mapping. It replaces whatever it overlaps.
// Kernel kinds go into the kernel's address space. The record's pid may be TSYM_NO_PID for a
// process that the input does not identify.
struct tsym_mapping {
	struct tsym_module_spec module;
	bool executable;
};

struct tsym_unmapping {
	uint64_t start, size;
	bool kernel;
};

// A new thread if the record's pid equals `parent_pid`, else a new process.
struct tsym_fork {
	int32_t parent_pid, parent_tid;
	bool already_running; // made up by the recorder: the task's own mappings follow
};

// A thread gets a name. With `is_exec`, its process also starts a new program.
struct tsym_naming {
	struct tsym_span name;
	bool is_exec;
	int32_t parent_pid;	       // 0 if unknown
	struct tsym_span command_line; // each argument ends in NUL; empty if unknown
};

struct tsym_exit {
	int32_t parent_pid; // 0 if unknown
	bool has_cpu_time;
	uint64_t cpu_time;    // nanoseconds, without children
	uint64_t peak_memory; // bytes; 0 if unknown
};

struct tsym_loss {
	uint64_t samples;   // or records of any kind, where the recorder cannot tell
	uint64_t throttles; // times that the kernel paused sampling
	bool may_hold_switches;
};

// Something that began at the record's time, for timelines only.
struct tsym_interval {
	uint64_t duration; // nanoseconds
	struct tsym_span name;
};

enum tsym_record_type {
	TSYM_RECORD_SAMPLE,
	TSYM_RECORD_MAP,
	TSYM_RECORD_UNMAP,
	TSYM_RECORD_BUILD_ID, // in `mapping`: arrives late, for mappings of that path that had none
	TSYM_RECORD_FORK,
	TSYM_RECORD_NAME,
	TSYM_RECORD_EXIT,
	TSYM_RECORD_LOSS,
	TSYM_RECORD_INTERVAL,
	TSYM_RECORD_SWITCH,
	TSYM_RECORD_OTHER,   // only `label` and `text`
	TSYM_RECORD_MESSAGE, // an event as it was decoded, for a format with a dump of its own
};

// A fixed word for JSON, such as "sample".
const char *tsym_record_type_key(enum tsym_record_type type);

struct tsym_record {
	enum tsym_record_type type;
	uint64_t time;	  // nanoseconds, or TSYM_NO_TIME
	int32_t pid, tid; // or TSYM_NO_PID
	int32_t cpu;	  // or TSYM_NO_CPU
	// For `dump`, and needed only when the reader is asked to describe.
	struct tsym_span label; // the format's own name for it; without one, only a sample is shown
	struct tsym_span text;	// the fields that have no place below, on one line
	union {
		struct tsym_sample sample;
		struct tsym_mapping mapping;
		struct tsym_unmapping unmapping;
		struct tsym_fork fork;
		struct tsym_naming naming;
		struct tsym_exit exit;
		struct tsym_loss loss;
		struct tsym_interval interval;
		struct tsym_switch switching;
		const struct tsym_message *message; // of codec/message.h
	};
};

// A record of no known time, task or CPU.
static inline struct tsym_record tsym_record_of(enum tsym_record_type type)
{
	return (struct tsym_record){
		.type = type, .pid = TSYM_NO_PID, .tid = TSYM_NO_PID, .cpu = TSYM_NO_CPU
	};
}

// Receives records in time order. An error ends the reading.
struct tsym_sink {
	struct tsym_error *(*accept)(void *context, const struct tsym_record *record);
	void *context;
	// Called after the last record of each input by whoever opened it. May be NULL.
	struct tsym_error *(*end_input)(void *context);
};

static inline TSYM_CHECK struct tsym_error *tsym_emit(const struct tsym_sink *sink,
						      const struct tsym_record *record)
{
	return sink->accept(sink->context, record);
}
