// Runs a target by its name. docs/maintainers/fuzzing.md describes them.
#pragma once

#include "targets/targets.h"

// Walks the names of those targets and of all readers. Returns NULL past the last.
const char *fuzz_target_at(size_t index);
void fuzz_run(const char *target, struct tsym_span input);
