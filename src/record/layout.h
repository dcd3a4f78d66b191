// The one layout of records that the recorder asks of the kernel, makes up itself, and writes.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define TSYM_SAMPLE_FIELDS                                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

// In perf's numbering: all that unwinding can use, and the stack pointer and the address alone.
#if defined(__x86_64__)
#define TSYM_HOST_ARCH TSYM_ARCH_X86_64
#define TSYM_ALL_REGISTERS UINT64_C(0xff01ff)
#define TSYM_SP_AND_PC UINT64_C(0x180)
#elif defined(__aarch64__)
#define TSYM_HOST_ARCH TSYM_ARCH_ARM64
#define TSYM_ALL_REGISTERS UINT64_C(0x1ffffffff)
#define TSYM_SP_AND_PC UINT64_C(0x180000000)
#else
#define TSYM_HOST_ARCH TSYM_ARCH_OTHER
#define TSYM_ALL_REGISTERS UINT64_C(0)
#define TSYM_SP_AND_PC UINT64_C(0)
#endif

// The chain follows it, and then perhaps the registers and the stack.
struct tsym_sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	int32_t pid, tid;
	uint64_t time;
	uint32_t cpu, mark;
	uint64_t period, chain_count;
};

// The end of every other record.
struct tsym_record_trailer {
	int32_t pid, tid;
	uint64_t time;
	uint32_t cpu, unused;
	uint64_t id;
};

struct tsym_switch_record {
	struct perf_event_header header;
	struct tsym_record_trailer trailer;
};
