// Functions that a compiler or a linker merged, since their code is the same.
// docs/reference/debug-info.md says how they are told from aliases, and from each other.
#pragma once

#include "objfile/objfile.h"
#include "symbols/callees.h"
#include "symbols/tables/aliases.h"
#include "symbols/tables/view.h"

// One of the names at an address.
struct tsym_member {
	struct tsym_symbol_name name;
	uint8_t binding;
	bool is_function; // else an alias of another member
	bool is_wrapper;  // see wrappers.h
};

struct tsym_group {
	TSYM_VECTOR(struct tsym_member) members;
	bool has_namesakes; // static functions of one name, from different files
	bool has_wrappers;
	struct tsym_buffer label; // empty if all names are those of one function
};

// What the tables have learned so far. A zeroed one is empty.
struct tsym_merged {
	TSYM_VECTOR(struct tsym_group) groups;
	struct tsym_map group_at; // by start; 0 if nothing is merged there, else the index plus one

	// These two are keyed by the hash of a name, and built when first needed.
	struct tsym_map symbols; // to the symbol's index
	struct tsym_map removed; // to the unit that defines the function, but has no code for it
	bool has_symbols, has_removed;
};

// groups.c

// Flags the symbols at which several ranges of the debug information begin.
void tsym_tables_mark_shared_ranges(struct tsym_tables *tables);
// The functions at `address`, or NULL if there is only one. Valid until the next call.
TSYM_CHECK struct tsym_error *tsym_tables_find_group(struct tsym_tables *tables, uint64_t address,
						     struct tsym_group **ret);
void tsym_merged_deinit(struct tsym_merged *merged);

// definitions.c

// A unit, with its definitions and calls. Valid until another unit is decoded.
struct tsym_unit_calls {
	uint32_t index;
	const struct tsym_unit_table *table; // an empty one if there is no such unit
	struct tsym_string_view strings;
};

TSYM_CHECK struct tsym_error *tsym_tables_unit_calls(struct tsym_tables *tables, uint32_t index,
						     struct tsym_unit_calls *ret);
TSYM_CHECK struct tsym_error *tsym_tables_unit_calls_at(struct tsym_tables *tables,
							uint64_t address,
							struct tsym_unit_calls *ret);
// Whether the symbol is that of the function with these string IDs.
bool tsym_unit_names(const struct tsym_unit_calls *unit, uint32_t name, uint32_t qualified_name,
		     struct tsym_symbol_name *symbol);
bool tsym_unit_defines(const struct tsym_unit_calls *unit, struct tsym_symbol_name *symbol);
// The function that holds the address, or NULL.
const struct tsym_scope *tsym_unit_function_at(const struct tsym_unit_calls *unit,
					       uint64_t address);

// Whether the file is small enough to search all its units.
bool tsym_tables_may_search_units(const struct tsym_tables *tables);
// The unit that defines a function whose code was removed, or TSYM_NO_ID.
TSYM_CHECK struct tsym_error *tsym_tables_find_removed(struct tsym_tables *tables, const char *name,
						       uint32_t *ret);
// Where the only function with this symbol begins, or 0.
TSYM_CHECK struct tsym_error *tsym_tables_find_symbol(struct tsym_tables *tables, const char *name,
						      uint64_t *ret);

// callees.c

// Adds the targets of the tail calls of a callee, if the tables define it.
TSYM_CHECK struct tsym_error *tsym_tables_follow_callee(struct tsym_tables *tables,
							struct tsym_callees *callees, size_t index);

// merged.c

// Finds the groups at the request's addresses ahead of naming them. The symbols must be loaded.
TSYM_CHECK struct tsym_error *tsym_tables_examine_shared(struct tsym_tables *tables,
							 const struct tsym_name_request *request);
// Corrects the answers that the lookup marked as perhaps merged.
TSYM_CHECK struct tsym_error *tsym_tables_name_merged(struct tsym_tables *tables,
						      const struct tsym_name_request *request,
						      struct tsym_names *names);
