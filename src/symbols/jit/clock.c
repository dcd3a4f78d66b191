#include "symbols/jit/clock.h"

#include "model/record.h"

// Both clocks start at boot, and NTP bends only one of them, by 1 in 2000 at most.
#define APART_AT_BOOT 500000000
#define WORST_DRIFT 2000
#define USUAL_DRIFT 10000	// a poor crystal
#define LATEST (INT64_MAX >> 2) // sums of times up to this cannot overflow

static int64_t clamp(uint64_t time)
{
	return (int64_t)TSYM_MIN(time, (uint64_t)LATEST);
}

struct tsym_jit_clock tsym_jit_clock_of(const struct tsym_module_spec *spec,
					const struct tsym_jit_code *code)
{
	struct tsym_jit_clock clock = { .is_known = code->has_times };
	const struct tsym_provenance *provenance = spec->provenance;
	clock.is_exact = provenance && provenance->clock == TSYM_CLOCK_POSIX &&
			 provenance->clock_id == CLOCK_MONOTONIC;
	if (!clock.is_known || clock.is_exact)
		return clock;

	clock.most = LATEST;
	clock.least = -LATEST;
	// A runtime maps its file before it announces any code.
	if (spec->life && spec->life->dump_mapped_at) {
		clock.is_anchored = true;
		clock.since = clamp(spec->life->dump_mapped_at);
		clock.least = clock.since - clamp((uint64_t)code->first_time);
	}
	return clock;
}

// What the evidence leaves open is bounded by how far the clocks can have come apart since boot.
static struct tsym_jit_window bounds_at(const struct tsym_jit_clock *clock, int64_t time)
{
	if (clock->is_exact)
		return (struct tsym_jit_window){ 0, 0 };
	int64_t apart = APART_AT_BOOT + time / WORST_DRIFT;
	int64_t drift = clock->since ? llabs(time - clock->since) / USUAL_DRIFT : 0;
	struct tsym_jit_window bounds = { clock->least - drift, clock->most + drift };
	if (bounds.from <= apart && bounds.to >= -apart) {
		bounds.to = TSYM_MIN(bounds.to, apart);
		if (!clock->is_anchored)
			bounds.from = -apart;
	}
	return bounds;
}

void tsym_jit_clock_observe(struct tsym_jit_clock *clock, const struct tsym_jit_code *code,
			    uint64_t address, uint64_t time)
{
	if (!clock->is_known || clock->is_exact || time == TSYM_NO_TIME)
		return;
	struct tsym_jit_match match = tsym_jit_code_match(code, address, TSYM_JIT_ANY_TIME);
	int64_t most = clamp(time) - clamp((uint64_t)match.first_loaded);
	// Below the lower bound, what ran there was never announced.
	if (match.count == 0 || most < clock->least || most >= clock->most)
		return;
	clock->most = most;
	if (!clock->is_anchored)
		clock->since = clamp(time);
}

struct tsym_jit_match tsym_jit_clock_match(const struct tsym_jit_clock *clock,
					   const struct tsym_jit_code *code, uint64_t address,
					   uint64_t first, uint64_t last, uint64_t *until_ret)
{
	if (until_ret)
		*until_ret = UINT64_MAX;
	if (!clock->is_known || first == TSYM_NO_TIME)
		return tsym_jit_code_match(code, address, TSYM_JIT_ANY_TIME);

	int64_t most = bounds_at(clock, clamp(first)).to;
	int64_t least = bounds_at(clock, clamp(last)).from;
	struct tsym_jit_window window = { clamp(first) - most, clamp(last) - least };
	struct tsym_jit_match match = tsym_jit_code_match(code, address, window);
	if (until_ret && match.expiry.from != TSYM_JIT_NEVER)
		*until_ret = (uint64_t)(match.expiry.from + most);
	if (until_ret && match.expiry.to != TSYM_JIT_NEVER) {
		// The bound will have drifted by then.
		int64_t then = TSYM_MIN(match.expiry.to + least, LATEST);
		then += bounds_at(clock, then).from - least;
		*until_ret = TSYM_MIN(*until_ret, (uint64_t)TSYM_MAX(then, clamp(last)));
	}
	return match;
}
