#include "read/perf/digest.h"
#include "read/perf/sample_fields.h"

bool tsym_perf_may_digest(const struct tsym_perf_events *events)
{
	bool has_plain = false;
	TSYM_FOR_EACH (event, &events->all) {
		// Waits are derived from each sample in turn.
		if ((event->flags & PERF_FLAG_SWITCH_RECORDS) ||
		    tsym_perf_event_role(event) == TSYM_ROLE_SWITCH)
			return false;
		has_plain |= tsym_perf_is_plain(event);
	}
	return has_plain;
}

bool tsym_perf_digest(const struct tsym_perf_events *events, const struct tsym_perf_raw *raw,
		      struct tsym_perf_digest *ret)
{
	const struct tsym_perf_event *event = tsym_perf_sampled_event(events, raw);
	if (!event || !tsym_perf_is_plain(event))
		return false;
	struct tsym_cursor body = raw->body;
	struct tsym_perf_fields fields;
	tsym_perf_parse_fields(event, &body, &fields);
	if (body.failed || fields.time == UINT64_MAX)
		return false;

	ret->size = (uint16_t)(PERF_HEADER_SIZE + body.size);
	ret->event = (uint16_t)(event - events->all.items);
	uint64_t origin =
		(uint64_t)(uint32_t)fields.pid << 32 | (uint64_t)ret->event << 16 | raw->misc;
	struct tsym_fingerprint print = tsym_fingerprint_of(fields.chain);
	print.high = tsym_hash_mix(tsym_hash_mix(print.high, fields.ip), origin);
	print.low = tsym_hash_mix(tsym_hash_mix(print.low, origin), fields.ip) ^ fields.mark;
	ret->sample = (struct tsym_raw_sample){ print, fields.time, fields.period, fields.pid,
						fields.tid };
	return true;
}
