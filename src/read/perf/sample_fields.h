// Takes a SAMPLE record apart, as far as its user stack. Nothing after that is used.
#pragma once

#include "base/buffer.h"
#include "read/perf/events.h"

enum tsym_perf_abi { PERF_ABI_NONE, PERF_ABI_32_BIT, PERF_ABI_64_BIT };

// What the event does not record is zero, or empty.
struct tsym_perf_fields {
	uint64_t ip, time, address, period;
	int32_t pid, tid, cpu;
	uint32_t mark;		   // the spare word beside the CPU
	struct tsym_span counters; // each a value, then an ID, then perhaps more
	size_t counter_size;	   // 0 unless the counters have IDs
	struct tsym_span chain, raw, branches;
	uint64_t abi;
	struct tsym_span registers;
	struct tsym_span stack; // the valid part
};

#define PERF_PLAIN_FIELDS                                                                          \
	(PERF_FIELD_IP | PERF_FIELD_TID | PERF_FIELD_TIME | PERF_FIELD_ADDR |                      \
	 PERF_FIELD_CALLCHAIN | PERF_FIELD_ID | PERF_FIELD_CPU | PERF_FIELD_PERIOD |               \
	 PERF_FIELD_STREAM_ID | PERF_FIELD_IDENTIFIER)

// Whether its samples are no more than a chain and a weight.
static inline bool tsym_perf_is_plain(const struct tsym_perf_event *event)
{
	return !(event->sample_type & ~(uint64_t)PERF_PLAIN_FIELDS) && !event->is_off_cpu;
}

__attribute__((always_inline)) static inline void tsym_perf_take_fixed_fields(
	const struct tsym_perf_event *event, struct tsym_cursor *body, struct tsym_perf_fields *ret)
{
	const uint8_t *bytes = tsym_cursor_take(body, event->offsets.end);
	uint64_t has = bytes ? event->sample_type : 0;
	bool big = body->big_endian;
	ret->ip = has & PERF_FIELD_IP ? tsym_load_u64(bytes + event->offsets.ip, big) : 0;
	ret->time = has & PERF_FIELD_TIME ? tsym_load_u64(bytes + event->offsets.time, big) : 0;
	ret->address =
		has & PERF_FIELD_ADDR ? tsym_load_u64(bytes + event->offsets.address, big) : 0;
	ret->period = has & PERF_FIELD_PERIOD ? tsym_load_u64(bytes + event->offsets.period, big)
					      : event->usual_weight;
	ret->pid = ret->tid = TSYM_NO_PID;
	ret->cpu = TSYM_NO_CPU;
	ret->mark = 0;
	if (has & PERF_FIELD_TID) {
		ret->pid = (int32_t)tsym_load_u32(bytes + event->offsets.tid, big);
		ret->tid =
			(int32_t)tsym_load_u32(bytes + event->offsets.tid + sizeof(uint32_t), big);
	}
	if (has & PERF_FIELD_CPU) {
		ret->cpu = (int32_t)tsym_load_u32(bytes + event->offsets.cpu, big);
		ret->mark = tsym_load_u32(bytes + event->offsets.cpu + sizeof(uint32_t), big);
	}
}

void tsym_perf_parse_any_fields(const struct tsym_perf_event *event, struct tsym_cursor *body,
				struct tsym_perf_fields *ret);

// `body` fails if it is too short. A plain sample, which most are, is parsed in place.
__attribute__((always_inline)) static inline void tsym_perf_parse_fields(
	const struct tsym_perf_event *event, struct tsym_cursor *body, struct tsym_perf_fields *ret)
{
	if (!tsym_perf_is_plain(event)) {
		tsym_perf_parse_any_fields(event, body, ret);
		return;
	}
	tsym_perf_take_fixed_fields(event, body, ret);
	uint64_t count = event->sample_type & PERF_FIELD_CALLCHAIN ? tsym_cursor_u64(body) : 0;
	const char *chain = (const char *)tsym_cursor_take_array(body, count, PERF_WORD);
	ret->chain = (struct tsym_span){ chain, chain ? count * PERF_WORD : 0 };
	ret->raw = ret->branches = ret->registers = ret->stack = (struct tsym_span){ 0 };
	ret->abi = ret->counter_size = 0;
}

// For `dump`: the fields that a sample of the model has no place for.
void tsym_perf_put_fields(struct tsym_buffer *out, const struct tsym_perf_event *event,
			  const struct tsym_perf_fields *fields);
