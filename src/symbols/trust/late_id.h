// perf reads build IDs when it ends, from whatever is at each path by then, often in the wrong
// mount namespace. These tell whether such an ID is that of the file that was mapped.
#pragma once

#include "symbols/trust/trust.h"

enum tsym_testimony { TSYM_SAYS_NOTHING, TSYM_CONFIRMS_ID, TSYM_VOIDS_ID };

// Whether the recording mapped another file at this path later.
bool tsym_path_was_reused(const struct tsym_module_spec *spec);

// Whether the verdict on a module's file may depend on records that have not been read yet.
bool tsym_needs_whole_input(const struct tsym_module_spec *spec);

// What one file shows: the one at the traced path, or perf's link to the one that it read.
enum tsym_testimony tsym_testify_to_late_id(const struct tsym_claim *claim);
