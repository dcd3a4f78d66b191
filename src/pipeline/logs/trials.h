// Puts the frames of each report to the rule of trust. Reports that lead to the same file, or to
// none, share one module, so a thousand crashes cost little more than one.
#pragma once

#include "pipeline/module_table.h"
#include "symbols/binary/symbol_names.h"

// Zero all but `table`. It must live as long as the table's modules are used.
struct tsym_trials {
	struct tsym_module_table *table;
	struct tsym_symbol_names symbols;
	struct tsym_intern cases, outcomes;
	TSYM_VECTOR(uint32_t) by_case, by_outcome; // modules
	struct tsym_arena evidence;		   // of those modules
};

// Gives the ID of a module in the table. The path of `spec` must be a string of its profile.
TSYM_CHECK struct tsym_error *tsym_trials_judge(struct tsym_trials *trials,
						struct tsym_module_spec spec,
						const struct tsym_logged_address *frames,
						size_t count, uint32_t *ret);
void tsym_trials_deinit(struct tsym_trials *trials);
