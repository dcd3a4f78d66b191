// Where a function keeps its caller's registers at one address.
#pragma once

#include "dwarf/cfi.h"

// The general registers of x86-64 and arm64 keep their DWARF numbers. After them comes arm64's VG,
// the length of an SVE vector, on which the size of a frame can depend.
#define TSYM_CFI_VG_COLUMN 33
#define TSYM_CFI_COLUMNS 34
#define TSYM_DWARF_ARM64_VG 46

// TSYM_CFI_COLUMNS for a register that we do not follow. Its value is never known.
static inline uint8_t tsym_cfi_column_of(uint64_t number)
{
	if (number == TSYM_DWARF_ARM64_VG)
		return TSYM_CFI_VG_COLUMN;
	return number < TSYM_CFI_VG_COLUMN ? (uint8_t)number : TSYM_CFI_COLUMNS;
}

// The CFA is the value that the stack pointer had at the call.
enum tsym_cfi_rule_kind {
	TSYM_CFI_SAME,		// the register is untouched
	TSYM_CFI_UNDEFINED,	// its value is gone
	TSYM_CFI_AT_OFFSET,	// it is saved at CFA + `offset`
	TSYM_CFI_IS_OFFSET,	// it is CFA + `offset`
	TSYM_CFI_IS_REGISTER,	// it is the register `source` + `offset`
	TSYM_CFI_AT_EXPRESSION, // it is saved where `expression` says
	TSYM_CFI_IS_EXPRESSION,
};

// It has no padding, so it can be part of a key.
struct tsym_cfi_rule {
	uint8_t kind;
	uint8_t source;
	uint16_t expression_size;
	int32_t offset;
	const char *expression;
};

struct tsym_cfi_row {
	struct tsym_cfi_rule cfa; // IS_REGISTER or IS_EXPRESSION
	struct tsym_cfi_rule registers[TSYM_CFI_COLUMNS];
	uint8_t return_column;
	bool is_signal_frame; // its caller was interrupted, and made no call
};

// Runs the function's program up to `address`. Fails if that is malformed, or has an operation that
// we do not know.
bool tsym_cfi_row_at(const struct tsym_cfi *cfi, const struct tsym_cfi_function *function,
		     uint64_t address, struct tsym_cfi_row *ret);
