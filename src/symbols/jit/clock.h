// Relates a recording's times to a jitdump's. Runtimes read CLOCK_MONOTONIC, and perf does only
// with `-k mono`. Its own clock is ahead or behind by an amount that the recording narrows down.
#pragma once

#include "model/module_spec.h"
#include "symbols/jit/code.h"

struct tsym_jit_clock {
	bool is_known, is_exact, is_anchored;
	int64_t least, most; // the recording's time less the jitdump's
	int64_t since;	     // when the bounds held; the clocks drift apart from then on
};

struct tsym_jit_clock tsym_jit_clock_of(const struct tsym_module_spec *spec,
					const struct tsym_jit_code *code);

// Learns from an instruction that ran at `time`: it had been loaded by then.
void tsym_jit_clock_observe(struct tsym_jit_clock *clock, const struct tsym_jit_code *code,
			    uint64_t address, uint64_t time);

// What `address` held from `first` to `last`, in the recording's time. `*until_ret`, unless it is
// NULL, gets the time at which the answer may change.
struct tsym_jit_match tsym_jit_clock_match(const struct tsym_jit_clock *clock,
					   const struct tsym_jit_code *code, uint64_t address,
					   uint64_t first, uint64_t last, uint64_t *until_ret);
