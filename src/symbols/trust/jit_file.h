// What the dates of a perf map say about its contents.
#pragma once

#include "model/provenance.h"

// Whether the file did not exist yet at a record's `time`.
bool tsym_was_made_after(const struct tsym_provenance *provenance, const char *path, uint64_t time);
