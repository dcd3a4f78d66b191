// The name of a function, which may be spread over its instance, its abstract instance and its
// declaration, each in a unit of its own.
#pragma once

#include "base/buffer.h"
#include "dwarf/unit.h"

struct tsym_function_name {
	const char *linkage, *plain;	   // either may be NULL
	struct tsym_die_place declaration; // the last of those DIEs
	bool is_unreadable; // it has both names, and no demangler reads the linkage name
};

// Follows the origins of `die`, which is at `place`, until it meets a linkage name that will do.
TSYM_CHECK struct tsym_error *tsym_function_name_find(struct tsym_open_units *open,
						      struct tsym_die_place place,
						      const struct tsym_die *die,
						      struct tsym_function_name *ret);

// Appends the plain name after the namespaces, classes and functions around its declaration. gcc
// gives no linkage name to lambdas, nor to anything else that is local to a file.
TSYM_CHECK struct tsym_error *tsym_put_qualified_name(struct tsym_buffer *out,
						      struct tsym_open_units *open,
						      const struct tsym_function_name *name);
