// arm64 can sign a return address, in the bits above those that the address space uses.
#pragma once

#include <stdint.h>

#define TSYM_ARM64_SMALLEST_SPACE ((UINT64_C(1) << 39) - 1)

// The bits that belong to a user address. A recording does not state how many the kernel was built
// for, but libraries are mapped near the top, so the highest mapped address shows it.
static inline uint64_t tsym_arm64_address_mask(uint64_t highest_mapped)
{
	return UINT64_MAX >> __builtin_clzll(highest_mapped | TSYM_ARM64_SMALLEST_SPACE);
}

// On Apple's systems a report does not show how large the space is, so each size is tried.
#define TSYM_ARM64E_SPACES 3

static inline uint64_t tsym_arm64e_address_in_space(uint64_t address, unsigned which)
{
	static const uint8_t bits[TSYM_ARM64E_SPACES] = { 47, 39, 36 };
	return address >> bits[0] && address >> 48 != 0xffff // the kernel's
		       ? address & ((UINT64_C(1) << bits[which]) - 1)
		       : address;
}

// The address without its signature if it then lies in the range, and otherwise as it is.
static inline uint64_t tsym_arm64e_plain_address(uint64_t address, uint64_t start, uint64_t end)
{
	for (unsigned i = 0; start < end && i < TSYM_ARM64E_SPACES; i++) {
		uint64_t plain = tsym_arm64e_address_in_space(address, i);
		if (plain >= start && plain < end)
			return plain;
	}
	return address;
}
