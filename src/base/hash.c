#include "base/hash.h"
#include "base/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tsym_hash_bytes(struct tsym_span bytes)
{
	return XXH3_64bits(bytes.data ? bytes.data : "", bytes.size);
}

struct tsym_fingerprint tsym_fingerprint_of(struct tsym_span bytes)
{
	XXH128_hash_t hash = XXH3_128bits(bytes.data ? bytes.data : "", bytes.size);
	return (struct tsym_fingerprint){ hash.low64, hash.high64 };
}
