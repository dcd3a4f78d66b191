// The instructions of PLT stubs, as GNU ld, gold, lld and mold write them.
#pragma once

#include "base/span.h"

struct tsym_plt_jump {
	// A lazy stub that only pushes a number gives that index into .rela.plt, and no slot.
	bool is_indexed;
	uint64_t slot_or_index;
	size_t size; // of the instructions that were recognised
};

struct tsym_plt_decoder {
	size_t alignment, largest_stub;
	uint32_t irelative; // the type of the relocations that name a resolver in place of a symbol
	// Whether a stub begins with `code`, which is at `address`.
	bool (*decode)(struct tsym_span code, uint64_t address, struct tsym_plt_jump *ret);
};

// NULL for a machine other than x86-64 and arm64.
const struct tsym_plt_decoder *tsym_plt_decoder_for(uint16_t machine);
