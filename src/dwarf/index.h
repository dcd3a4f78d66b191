// Which unit describes an address.
#pragma once

#include "dwarf/code_ranges.h"
#include "dwarf/error_tally.h"

// Maps addresses to indexes in the file's units, from .debug_aranges and, for each unit that it
// leaves out, from the unit's first DIE. Damage goes to `errors`, under `path`. `shared`, unless
// it is NULL, gets the ranges that begin where another does, by start and then by unit.
TSYM_CHECK struct tsym_error *tsym_dwarf_index_build(const struct tsym_dwarf_file *file,
						     struct tsym_live_code code, const char *path,
						     struct tsym_error_tally *errors,
						     struct tsym_range_store *index,
						     struct tsym_range_list *shared);

typedef TSYM_VECTOR(uint64_t) tsym_unit_offsets;

// Where in .debug_info the units of these addresses are likely to begin, in ascending order. It
// needs only .debug_aranges.
TSYM_CHECK struct tsym_error *tsym_dwarf_guess_units(const struct tsym_dwarf_file *file,
						     struct tsym_live_code code,
						     const uint64_t *addresses, size_t count,
						     tsym_unit_offsets *offsets);
