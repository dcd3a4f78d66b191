// The last source of a module's names: those that its recording carries.
#pragma once

#include "base/error.h"
#include "symbols/names.h"

// Replaces the answers that have no name, and those that lack the inlined calls or the lines that
// the recording has.
TSYM_CHECK struct tsym_error *tsym_names_add_recorded(struct tsym_names *names,
						      const struct tsym_module_spec *spec,
						      const struct tsym_name_request *request);
