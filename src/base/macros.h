// Small generic operations.
#pragma once

#include <stddef.h>

#define TSYM_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
// These three evaluate their arguments twice.
#define TSYM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TSYM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TSYM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define TSYM_SWAP(a, b)                                                                            \
	do {                                                                                       \
		__typeof__(a) swapped = (a);                                                       \
		(a) = (b);                                                                         \
		(b) = swapped;                                                                     \
	} while (0)

#define TSYM_CACHE_LINE 64

#define TSYM_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TSYM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define TSYM_CONTAINER_OF(pointer, type, member)                                                   \
	((type *)((char *)(pointer)-offsetof(type, member)))
