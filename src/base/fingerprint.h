// A hash so wide that it can stand for its bytes, unless they were made to collide.
#pragma once

#include "base/hash.h"

struct tsym_fingerprint {
	uint64_t low, high;
};

struct tsym_fingerprint tsym_fingerprint_of(struct tsym_span bytes);

// Adds a value to a hash. For one `hash`, different values give different results.
static inline uint64_t tsym_hash_mix(uint64_t hash, uint64_t value)
{
	hash = tsym_hash_u64(hash ^ value);
	return hash ^ hash >> 32;
}
