// Files that hold an input.
#pragma once

#include "support.h"

// A directory that lasts as long as the process. Each input finds it empty.
const char *fuzz_scratch(void);
// Writes a file there. The path is valid until the next call.
const char *fuzz_write(const char *name, struct tsym_span contents);
void fuzz_empty_scratch(void);
