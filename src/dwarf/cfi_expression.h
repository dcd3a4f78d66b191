// The DWARF expressions that call frame information may use, on a 64-bit machine.
#pragma once

#include "base/cursor.h"
#include "base/macros.h"
#include "base/memory.h"
#include "dwarf/cfi_row.h"

struct tsym_cfi_registers {
	uint64_t values[TSYM_CFI_COLUMNS];
	uint64_t known; // a bit for each
};

static inline bool tsym_cfi_register(const struct tsym_cfi_registers *registers, uint64_t column,
				     uint64_t *ret)
{
	if (column >= TSYM_CFI_COLUMNS || !(registers->known >> column & 1))
		return false;
	*ret = registers->values[column];
	return true;
}

// A copy of the top of the stack, which for a sample is the only memory there is.
struct tsym_cfi_memory {
	struct tsym_span bytes;
	uint64_t address;
	bool big_endian;
	const struct tsym_memory *rest; // or NULL
};

static inline bool tsym_cfi_read_word(const struct tsym_cfi_memory *memory, uint64_t address,
				      uint64_t *ret)
{
	struct tsym_cursor cur = tsym_cursor_over(memory->bytes, memory->big_endian);
	tsym_cursor_seek(&cur, address - memory->address);
	*ret = tsym_cursor_u64(&cur);
	return TSYM_LIKELY(!cur.failed) ||
	       (memory->rest && memory->rest->read_word(memory->rest->context, address, ret));
}

enum tsym_cfi_outcome {
	TSYM_CFI_FOUND,
	TSYM_CFI_OUT_OF_REACH, // the value, or one that it depends on, lies outside the copy
	TSYM_CFI_FAILED,       // the expression is malformed or too long, or a register is unknown
};

// `first` is put on the expression's stack beforehand, unless it is NULL.
enum tsym_cfi_outcome tsym_cfi_evaluate(struct tsym_span expression,
					const struct tsym_cfi_registers *registers,
					const struct tsym_cfi_memory *memory, const uint64_t *first,
					uint64_t *ret);
