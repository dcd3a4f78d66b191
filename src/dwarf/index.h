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
