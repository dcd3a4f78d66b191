// Abbreviations, compiled into steps that read the attributes naming needs and jump over the rest.
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "dwarf/form.h"

// Where a DIE keeps an attribute. Attributes with one meaning share a slot.
enum tsym_slot {
	TSYM_SLOT_UNUSED,
	TSYM_SLOT_SIBLING,
	TSYM_SLOT_NAME,
	TSYM_SLOT_LINKAGE_NAME,
	TSYM_SLOT_ORIGIN, // the abstract instance, the declaration, or what a call site calls
	TSYM_SLOT_LOW_PC, // of a call site, the return address
	TSYM_SLOT_HIGH_PC,
	TSYM_SLOT_RANGES,
	TSYM_SLOT_CALL_FILE,
	TSYM_SLOT_CALL_LINE,
	TSYM_SLOT_CALL_COLUMN,
	TSYM_SLOT_DISCRIMINATOR,
	TSYM_SLOT_LANGUAGE,
	TSYM_SLOT_LINE_TABLE,
	TSYM_SLOT_DIRECTORY,
	TSYM_SLOT_STRINGS_BASE,
	TSYM_SLOT_ADDRESSES_BASE,
	TSYM_SLOT_RNGLISTS_BASE,
	TSYM_SLOT_GNU_RANGES_BASE,
	TSYM_SLOT_DWO_NAME,
	TSYM_SLOT_DWO_ID,
	TSYM_SLOT_COUNT,
};

// What a tag means for naming. The attributes of the first two are not read, but for the sibling.
enum tsym_role {
	TSYM_ROLE_OTHER,
	TSYM_ROLE_CODELESS, // no function is among its descendants
	TSYM_ROLE_CLASS,
	TSYM_ROLE_NAMESPACE,
	TSYM_ROLE_FUNCTION,
	TSYM_ROLE_INLINED_CALL,
	TSYM_ROLE_CALL_SITE,
	TSYM_ROLE_UNIT,
};

struct tsym_abbrev_step {
	uint16_t skip; // bytes before the value
	uint8_t slot;
	struct tsym_form form;
	uint32_t implicit_value;
};

#define TSYM_SIZE_VARIES UINT16_MAX

struct tsym_abbrev {
	uint32_t code;
	uint32_t first_step;
	uint16_t size; // of all the attributes, or TSYM_SIZE_VARIES
	uint16_t tail; // bytes after the last step
	uint8_t step_count;
	uint8_t role;
	bool has_children : 1;
	bool has_sibling : 1;
	bool has_code : 1;
	bool is_declaration : 1;
	bool is_tail_call : 1;
};

struct tsym_abbrevs {
	const struct tsym_abbrev *items; // by ascending code
	const struct tsym_abbrev_step *steps;
	size_t count;
};

// Space that one table after another is compiled in. A zeroed one is empty.
struct tsym_abbrev_compiler {
	TSYM_VECTOR(struct tsym_abbrev) abbrevs;
	TSYM_VECTOR(struct tsym_abbrev_step) steps;
};

// Compiles the table at the cursor. The result lives in `arena`.
TSYM_CHECK struct tsym_error *tsym_abbrevs_compile(struct tsym_abbrev_compiler *compiler,
						   struct tsym_cursor cur,
						   struct tsym_dwarf_format format,
						   struct tsym_arena *arena,
						   struct tsym_abbrevs *ret);
void tsym_abbrev_compiler_deinit(struct tsym_abbrev_compiler *compiler);

const struct tsym_abbrev *tsym_abbrevs_search(const struct tsym_abbrevs *abbrevs, uint64_t code);

// NULL if there is none. Compilers number them from 1, so the search is rare.
static inline const struct tsym_abbrev *tsym_abbrevs_find(const struct tsym_abbrevs *abbrevs,
							  uint64_t code)
{
	if (TSYM_LIKELY(code - 1 < abbrevs->count && abbrevs->items[code - 1].code == code))
		return &abbrevs->items[code - 1];
	return tsym_abbrevs_search(abbrevs, code);
}
