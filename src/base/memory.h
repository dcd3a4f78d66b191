// The memory of another process, or what a core has of it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tsym_memory {
	// False if those eight bytes are not at hand.
	bool (*read_word)(void *context, uint64_t address, uint64_t *ret);
	void *context;
};
