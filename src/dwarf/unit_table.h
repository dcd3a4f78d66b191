// All that naming needs from one unit, in one block with no pointers. The cache holds these bytes.
// Strings are IDs in a table that all units share; TSYM_NO_ID is none.
#pragma once

#include "base/span.h"
#include "dwarf/range_map.h"

// What a table holds, beyond functions and inlined calls.
enum tsym_detail {
	TSYM_DETAIL_LINES = 1,
	TSYM_DETAIL_QUALIFIED_NAMES = 2,
	TSYM_DETAIL_COLUMNS = 4, // of the lines, which then take many more rows
	TSYM_DETAIL_ALL = 7,	 // that any unit may be asked for
	TSYM_DETAIL_CALLS = 8,	 // definitions and call sites, which only merged functions need
};

struct tsym_source_place {
	uint32_t file;
	uint64_t line : 26, column : 14, discriminator : 24;
} __attribute__((packed, aligned(4)));

// A number that is too large for its field counts as unknown.
static inline struct tsym_source_place tsym_source_place_of(uint32_t file, uint64_t line,
							    uint64_t column, uint64_t discriminator)
{
	return (struct tsym_source_place){ file, line >> 26 ? 0 : line, column >> 14 ? 0 : column,
					   discriminator >> 24 ? 0 : discriminator };
}

// A function, or an inlined call.
struct tsym_scope {
	uint64_t start;	 // of a function
	uint32_t parent; // a lower index; TSYM_NO_ID in a function
	uint32_t name;	 // the linkage name, else the plain one
	// Set if `name` is a plain C++ name, or one that no demangler reads. With
	// TSYM_DETAIL_QUALIFIED_NAMES it is the plain name with its scopes.
	uint32_t qualified_name;
	struct tsym_source_place call;
};

// A function that the unit defines, whether or not its code was kept. Names are as in a scope.
struct tsym_definition {
	uint64_t start; // 0 if it has no live code
	uint32_t name, qualified_name;
};

struct tsym_call_site {
	uint64_t return_address;
	uint32_t name, qualified_name; // of the callee; an indirect call has none
	uint32_t caller;	       // an index in the definitions
	uint32_t is_tail_call;
};

// What made a unit. It is known only with TSYM_DETAIL_CALLS.
enum tsym_unit_maker {
	TSYM_MADE_BY_COMPILER,
	TSYM_MADE_BY_ASSEMBLER, // which describes each alias as a function
	TSYM_MADE_AT_LINK_TIME, // by gcc, from functions that other units define
};

// The arrays follow in the order of their members in struct tsym_unit_table.
struct tsym_unit_table_header {
	uint32_t detail;
	uint32_t scope_count, row_count, range_count;
	uint32_t definition_count, call_count;
	uint32_t maker, unused;
};

struct tsym_unit_table {
	struct tsym_span bytes; // empty if the unit has not been decoded
	unsigned detail;
	const struct tsym_scope *scopes;
	size_t scope_count;
	enum tsym_unit_maker maker;
	const struct tsym_definition *definitions;
	size_t definition_count;
	const struct tsym_call_site *calls; // by return address
	size_t call_count;
	const uint64_t *row_starts;
	size_t row_count;
	struct tsym_range_map innermost_scopes;
	const struct tsym_source_place *rows; // a gap has no file
};

// Copies the arrays of `parts` into one block, which the caller frees.
TSYM_CHECK struct tsym_error *tsym_unit_table_pack(const struct tsym_unit_table *parts,
						   struct tsym_unit_table *ret);
// Finds the arrays in such a block, which is aligned to 8 bytes. False if its size is wrong.
bool tsym_unit_table_view(struct tsym_span bytes, struct tsym_unit_table *ret);

static inline bool tsym_unit_table_has(const struct tsym_unit_table *table, unsigned detail)
{
	return table->bytes.size && (table->detail & detail) == detail;
}
