// The code as a witness: a real return address follows a call, and in another build few do.
#pragma once

#include "symbols/trust/trust.h"

struct tsym_tally {
	unsigned in_favour, against;
};

struct tsym_tally tsym_hear_witnesses(const struct tsym_claim *claim);

// A frame-pointer chain can stray into values that are no return addresses, so it takes a clear
// majority to refute a file.
static inline bool tsym_tally_refutes(struct tsym_tally tally)
{
	return tally.against >= 2 && tally.against > 2 * tally.in_favour;
}
