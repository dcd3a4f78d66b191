#include "base/sort.h"

#include <string.h>

#include "base/cleanup.h"

#define FEW_ITEMS 48
// Wide digits need fewer passes, but each pass has more counts to clear and sum.
#define NARROW_DIGIT_BITS 8
#define WIDE_DIGIT_BITS 12
#define ITEMS_FOR_WIDE_DIGITS 8192

static void insertion_sort(struct tsym_keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct tsym_keyed item = items[i];
		size_t place = i;
		for (; place > 0 && items[place - 1].key > item.key; place--)
			items[place] = items[place - 1];
		items[place] = item;
	}
}

static void sort_by_digit(const struct tsym_keyed *from, struct tsym_keyed *to, size_t count,
			  unsigned shift, size_t mask, size_t *starts)
{
	memset(starts, 0, (mask + 2) * sizeof(*starts));
	for (size_t i = 0; i < count; i++)
		starts[((from[i].key >> shift) & mask) + 1]++;
	for (size_t digit = 1; digit <= mask; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) & mask]++] = from[i];
}

// A radix sort that skips the digits in which all keys agree: most of an address.
bool tsym_sort_keyed(struct tsym_keyed *items, size_t count)
{
	uint64_t differing = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		differing |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	if (sorted || count <= FEW_ITEMS) {
		insertion_sort(items, sorted ? 0 : count);
		return true;
	}

	struct tsym_keyed *from = items;
	unsigned lowest = (unsigned)__builtin_ctzll(differing),
		 end = 64 - (unsigned)__builtin_clzll(differing);
	unsigned widest = count < ITEMS_FOR_WIDE_DIGITS ? NARROW_DIGIT_BITS : WIDE_DIGIT_BITS;
	unsigned passes = (end - lowest + widest - 1) / widest,
		 bits = (end - lowest + passes - 1) / passes;
	size_t mask = ((size_t)1 << bits) - 1;
	TSYM_AUTO_FREE struct tsym_keyed *scratch = reallocarray(NULL, count, sizeof(*items));
	TSYM_AUTO_FREE size_t *starts = reallocarray(NULL, mask + 2, sizeof(*starts));
	if (!scratch || !starts)
		return false;
	for (unsigned shift = lowest; shift < end; shift += bits) {
		if (((differing >> shift) & mask) == 0)
			continue;
		struct tsym_keyed *to = from == items ? scratch : items;
		sort_by_digit(from, to, count, shift, mask, starts);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	return true;
}
