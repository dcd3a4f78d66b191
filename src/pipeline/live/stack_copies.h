// Copies of the stacks of another process.
#pragma once

#include "base/memory.h"
#include "base/vector.h"
#include "model/address_space.h"
#include "model/arch.h"

struct tsym_stack_copy {
	uint64_t start;
	size_t size;
	uint64_t *words;
};

// A zeroed one is empty.
struct tsym_stack_copies {
	TSYM_VECTOR(struct tsym_stack_copy) copies;
	uint64_t words_left; // to read, since frames that were forged may form a circle
};

// Copies the stack above `sp`, and if that is a signal's own stack, the one that was interrupted.
TSYM_CHECK struct tsym_error *tsym_stack_copies_add(struct tsym_stack_copies *copies, int32_t tid,
						    enum tsym_arch arch,
						    const struct tsym_address_space *writable,
						    uint64_t sp);
// Call it once all have been added.
struct tsym_memory tsym_stack_copies_memory(struct tsym_stack_copies *copies);
void tsym_stack_copies_deinit(struct tsym_stack_copies *copies);
