// Attribute forms, reduced to two things: how the bytes are stored, and what the number means.
#pragma once

#include "base/cursor.h"

// What the sizes of a unit's forms depend on.
struct tsym_dwarf_format {
	uint8_t version, address_size, offset_size;
};

enum tsym_value_kind {
	TSYM_VALUE_ABSENT, // or of no use for naming
	TSYM_VALUE_NUMBER,
	TSYM_VALUE_ADDRESS,
	TSYM_VALUE_ADDRESS_INDEX,
	TSYM_VALUE_ADDRESS_INDEX_OFFSET, // the index is the high half
	TSYM_VALUE_RANGES_INDEX,
	TSYM_VALUE_UNIT_REFERENCE, // from the start of the unit
	TSYM_VALUE_FILE_REFERENCE, // from the start of .debug_info
	TSYM_VALUE_ALT_REFERENCE,  // the same, in the dwz file
	TSYM_VALUE_INLINE_STRING,  // the number is the cursor's position
	TSYM_VALUE_STRING,
	TSYM_VALUE_LINE_STRING,
	TSYM_VALUE_ALT_STRING,
	TSYM_VALUE_STRING_INDEX,
};

// Values up to TSYM_STORED_LARGEST_FIXED are sizes in bytes.
enum tsym_storage {
	TSYM_STORED_LARGEST_FIXED = 16,
	TSYM_STORED_ULEB,
	TSYM_STORED_SLEB,
	TSYM_STORED_ULEB_AND_U32,
	TSYM_STORED_STRING,
	TSYM_STORED_BLOCK, // a ULEB size, then bytes
	TSYM_STORED_BLOCK1,
	TSYM_STORED_BLOCK2,
	TSYM_STORED_BLOCK4,
	TSYM_STORED_IMPLICIT, // in the abbreviation
	TSYM_STORED_INDIRECT, // the form comes first
	TSYM_STORED_UNKNOWN,
};

struct tsym_form {
	uint8_t kind, storage;
};

struct tsym_form tsym_form_of(uint64_t code, struct tsym_dwarf_format format);

// Fails the cursor on an unknown form. Implicit and indirect forms are the caller's to handle.
static inline __attribute__((always_inline)) uint64_t tsym_form_read(struct tsym_cursor *cur,
								     struct tsym_form form)
{
	size_t start = cur->pos;
	switch (form.storage) {
	case 0:
		return 1; // DW_FORM_flag_present
	case 1:
		return tsym_cursor_u8(cur);
	case 2:
		return tsym_cursor_u16(cur);
	case 3:
		return tsym_cursor_uint(cur, 3);
	case 4:
		return tsym_cursor_u32(cur);
	case 8:
		return tsym_cursor_u64(cur);
	case TSYM_STORED_ULEB:
		return tsym_cursor_uleb(cur);
	case TSYM_STORED_SLEB:
		return (uint64_t)tsym_cursor_sleb(cur);
	case TSYM_STORED_ULEB_AND_U32: {
		uint64_t high = tsym_cursor_uleb(cur);
		cur->failed |= high > UINT32_MAX;
		return high << 32 | tsym_cursor_u32(cur);
	}
	case TSYM_STORED_STRING:
		tsym_cursor_string(cur);
		return start;
	case TSYM_STORED_LARGEST_FIXED:
		tsym_cursor_take(cur, TSYM_STORED_LARGEST_FIXED);
		return 0;
	case TSYM_STORED_BLOCK:
		tsym_cursor_take(cur, tsym_cursor_uleb(cur));
		return 0;
	case TSYM_STORED_BLOCK1:
		tsym_cursor_take(cur, tsym_cursor_u8(cur));
		return 0;
	case TSYM_STORED_BLOCK2:
		tsym_cursor_take(cur, tsym_cursor_u16(cur));
		return 0;
	case TSYM_STORED_BLOCK4:
		tsym_cursor_take(cur, tsym_cursor_u32(cur));
		return 0;
	default:
		cur->failed = true;
		return 0;
	}
}

// Reads the length that begins a unit or a table, and gives a cursor that ends with it and keeps
// the section's positions. `cur` moves past it.
struct tsym_cursor tsym_dwarf_take_table(struct tsym_cursor *cur, uint8_t *offset_size_ret);
