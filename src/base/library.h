// Shared libraries that are loaded on first use, since they would slow every start.
#pragma once

#include <stddef.h>

// A pointer in a structure of functions.
struct tsym_library_function {
	const char *name;
	size_t offset;
};

// Fills in the structure `table`. Returns NULL, or else the cause of the failure. The library is
// never unloaded.
const char *tsym_library_load(const char *file, const struct tsym_library_function *functions,
			      size_t count, void *table, void **handle_ret);
