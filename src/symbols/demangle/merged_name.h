// The name of code that several functions share, where nothing shows which of them ran:
// "[merged] parse | scan".
#pragma once

#include "symbols/demangle/demangle.h"

#define TSYM_MERGED_NAMES_SHOWN 3

// `names` are the first of `count` functions, up to TSYM_MERGED_NAMES_SHOWN.
void tsym_put_merged_name(struct tsym_buffer *out, const char *const *names, size_t count);

// As tsym_put_function_name(), but for each function of such a name. If all then read the same, as
// overloads may, that is the name.
void tsym_put_frame_name(struct tsym_buffer *out, const char *name, enum tsym_name_style style);
