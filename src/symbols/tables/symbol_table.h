// Which symbol names an address. docs/reference/debug-info.md gives the rules.
#pragma once

#include "base/arena.h"
#include "dwarf/error_tally.h"
#include "dwarf/range_map.h"
#include "objfile/symbols.h"

enum tsym_symbol_sharing {
	TSYM_SYMBOL_HAS_ALIASES = 1,	  // they are the symbols that follow it
	TSYM_SYMBOL_IS_ALIAS = 2,	  // no address leads to it
	TSYM_SYMBOL_IS_CLAIMED_TWICE = 4, // by the ranges of the debug information
	TSYM_SYMBOL_IS_WRAPPER = 8, // an alias with a start of its own, where it jumps to the code
};

struct tsym_symbol {
	uint64_t start;
	uint32_t size, unused; // 0 if it is unknown
	uint8_t has_size;      // else its end is a guess
	uint8_t is_variable;
	uint8_t binding;
	uint8_t sharing; // enum tsym_symbol_sharing
	uint32_t source; // for a local symbol, the index of the one that names its file; or
			 // TSYM_NO_ID
};

// By the section that they are in. A few variables lie among the code.
enum tsym_symbol_kind { TSYM_CODE_SYMBOLS, TSYM_DATA_SYMBOLS };

// A zeroed one is empty.
struct tsym_symbol_table {
	bool is_built;
	struct tsym_range_store ranges; // to indexes in the two below
	TSYM_VECTOR(struct tsym_symbol) symbols;
	TSYM_VECTOR(struct tsym_span) names; // each followed by a NUL
	uint64_t bytes_read;

	struct tsym_arena shortened_names;
	struct tsym_buffer mini_bytes; // MiniDebugInfo
	struct tsym_objfile *mini;
};

// One of the files may be NULL. They must outlive the table.
TSYM_CHECK struct tsym_error *tsym_symbol_table_build(struct tsym_symbol_table *table,
						      enum tsym_symbol_kind kind,
						      const struct tsym_objfile *binary,
						      const struct tsym_objfile *debug,
						      struct tsym_error_tally *errors);
void tsym_symbol_table_deinit(struct tsym_symbol_table *table);
