// Loads a module's tables before the rule of trust can be asked, while its input is still being
// read.
//
// A speculative module stands for whichever files have the recorded build ID. It names nothing and
// warns of nothing. If the real module later comes to the same files, it finds their tables in the
// registry. If anything was amiss with them, it finds none, and meets the fault itself.
#pragma once

#include "symbols/module.h"

// Sets `*ret` to NULL if such a module could do no good. It borrows nothing from `spec`.
TSYM_CHECK struct tsym_error *tsym_modules_add_speculative(struct tsym_modules *modules,
							   const struct tsym_module_spec *spec,
							   struct tsym_module **ret);

// Looks for a program's files, and says how slow their DWARF is to load, as bytes of plain DWARF.
// The kernel counts as having none.
TSYM_CHECK struct tsym_error *tsym_module_dwarf_cost(struct tsym_module *module, uint64_t *ret);

// Does what tsym_module_name() would do first. The addresses may come in any order.
TSYM_CHECK struct tsym_error *tsym_module_preload(struct tsym_module *module,
						  const struct tsym_name_request *request);
