// The numbers of the perf.data format. They are spelled out here because the host's
// <linux/perf_event.h> may be older than the recording, and lacks the types that perf itself adds.
#pragma once

#include "base/cursor.h"

#define PERF_WORD ((size_t)8)
#define PERF_HEADER_SIZE ((size_t)8) // of a record: u32 type, u16 misc, u16 size
#define PERF_LARGEST_RECORD ((size_t)UINT16_MAX)

enum tsym_perf_type {
	PERF_MMAP = 1,
	PERF_LOST,
	PERF_COMM,
	PERF_EXIT,
	PERF_THROTTLE,
	PERF_UNTHROTTLE,
	PERF_FORK,
	PERF_READ,
	PERF_SAMPLE,
	PERF_MMAP2,
	PERF_AUX,
	PERF_ITRACE_START,
	PERF_LOST_SAMPLES,
	PERF_SWITCH,
	PERF_SWITCH_CPU_WIDE,
	PERF_NAMESPACES,
	PERF_KSYMBOL,
	PERF_BPF_EVENT,
	PERF_CGROUP,
	PERF_TEXT_POKE,
	PERF_AUX_OUTPUT_HW_ID,
	PERF_CALLCHAIN_DEFERRED,

	PERF_FIRST_TOOL_TYPE = 64, // from here on, records have no time and no trailer
	PERF_ATTR = PERF_FIRST_TOOL_TYPE,
	PERF_EVENT_TYPE,
	PERF_TRACING_DATA,
	PERF_BUILD_ID,
	PERF_FINISHED_ROUND,
	PERF_ID_INDEX,
	PERF_AUXTRACE_INFO,
	PERF_AUXTRACE,
	PERF_AUXTRACE_ERROR,
	PERF_THREAD_MAP,
	PERF_CPU_MAP,
	PERF_STAT_CONFIG,
	PERF_STAT,
	PERF_STAT_ROUND,
	PERF_EVENT_UPDATE,
	PERF_TIME_CONV,
	PERF_FEATURE,
	PERF_COMPRESSED,
	PERF_FINISHED_INIT,
	PERF_COMPRESSED2,

	PERF_LAST_PLAUSIBLE_TYPE = 0xffff, // simpleperf's own begin at 0x8000
};

enum tsym_perf_misc {
	PERF_MODE_MASK = 7,
	PERF_MODE_UNKNOWN = 0,
	PERF_MODE_KERNEL = 1,
	PERF_MODE_USER = 2,
	PERF_MODE_HYPERVISOR = 3,
	PERF_MODE_GUEST_KERNEL = 4,
	PERF_MODE_GUEST_USER = 5,

	// The meaning of these depends on the record's type.
	PERF_MISC_MMAP_INCOMPLETE = 1 << 12,
	PERF_MISC_MMAP_DATA = 1 << 13,
	PERF_MISC_COMM_EXEC = 1 << 13,
	PERF_MISC_FORK_MADE_UP = 1 << 13,
	PERF_MISC_SWITCH_OUT = 1 << 13,
	PERF_MISC_SWITCH_PREEMPTED = 1 << 14,
	PERF_MISC_MMAP_BUILD_ID = 1 << 14,
	PERF_MISC_BUILD_ID_SIZE = 1 << 15,
	PERF_MISC_LOST_BY_FILTER = 1 << 15,
};

// The fields of a sample, in an event's `sample_type`.
enum tsym_perf_field {
	PERF_FIELD_IP = 1 << 0,
	PERF_FIELD_TID = 1 << 1,
	PERF_FIELD_TIME = 1 << 2,
	PERF_FIELD_ADDR = 1 << 3,
	PERF_FIELD_READ = 1 << 4,
	PERF_FIELD_CALLCHAIN = 1 << 5,
	PERF_FIELD_ID = 1 << 6,
	PERF_FIELD_CPU = 1 << 7,
	PERF_FIELD_PERIOD = 1 << 8,
	PERF_FIELD_STREAM_ID = 1 << 9,
	PERF_FIELD_RAW = 1 << 10,
	PERF_FIELD_BRANCH_STACK = 1 << 11,
	PERF_FIELD_REGS_USER = 1 << 12,
	PERF_FIELD_STACK_USER = 1 << 13,
	PERF_FIELD_IDENTIFIER = 1 << 16,
};

enum tsym_perf_read_format {
	PERF_READ_TIME_ENABLED = 1 << 0,
	PERF_READ_TIME_RUNNING = 1 << 1,
	PERF_READ_ID = 1 << 2,
	PERF_READ_GROUP = 1 << 3,
	PERF_READ_LOST = 1 << 4,
};

enum tsym_perf_branch_type {
	PERF_BRANCH_CALL_STACK = 1 << 11,
	PERF_BRANCH_HW_INDEX = 1 << 17,
	PERF_BRANCH_COUNTERS = 1 << 19,
};

// An event's flags, as a little-endian machine numbers them.
enum tsym_perf_flag {
	PERF_FLAG_INHERIT = 1 << 1,
	PERF_FLAG_EXCLUDE_USER = 1 << 4,
	PERF_FLAG_EXCLUDE_KERNEL = 1 << 5,
	PERF_FLAG_FREQUENCY = 1 << 10,
	PERF_FLAG_SAMPLE_ID_ALL = 1 << 18,
	PERF_FLAG_USE_CLOCK_ID = 1 << 25,
	PERF_FLAG_SWITCH_RECORDS = 1 << 26,
};

// Where a record is, for messages.
struct tsym_perf_place {
	const char *file;
	uint64_t offset;
};

// One whole record, not yet parsed.
struct tsym_perf_raw {
	uint32_t type;
	uint16_t misc;
	struct tsym_cursor body; // what follows the header
	struct tsym_perf_place place;
};

static inline size_t tsym_perf_record_size(const char *header, bool big_endian)
{
	return tsym_load_u16(header + 6, big_endian);
}

// The caller has checked that the record is whole, and no shorter than its header.
static inline struct tsym_perf_raw tsym_perf_raw_at(const char *header, bool big_endian,
						    struct tsym_perf_place place)
{
	struct tsym_span body = { header + PERF_HEADER_SIZE,
				  tsym_perf_record_size(header, big_endian) - PERF_HEADER_SIZE };
	return (struct tsym_perf_raw){ tsym_load_u32(header, big_endian),
				       tsym_load_u16(header + 4, big_endian),
				       tsym_cursor_over(body, big_endian), place };
}

// A string that fills the next `size` bytes, or ends in NUL before that.
static inline struct tsym_span tsym_perf_padded_string(struct tsym_cursor *cur, uint64_t size)
{
	struct tsym_span field = tsym_cursor_span(cur, size);
	return tsym_span_take_until(&field, '\0');
}
