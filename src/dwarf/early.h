// One thread must inflate all of .debug_info. Meanwhile others decode the units that it has
// reached.
#pragma once

#include "dwarf/dwarf.h"

// Where that pays, it loads the sections and fills in `dwarf->early_units`. If anything is damaged
// it leaves no trace, so the usual way meets the damage and reports it.
TSYM_CHECK struct tsym_error *tsym_dwarf_decode_early(struct tsym_dwarf *dwarf, unsigned detail);
