// Which names stand for one function, as far as their spelling tells.
#pragma once

#include "base/buffer.h"

bool tsym_is_mangled(const char *name);

bool tsym_differ_in_suffix_only(const char *a, const char *b);

// Whether one is the other with a suffix such as ".isra.0" or a prefix such as "__libc_", or they
// are the variants of one constructor or destructor.
bool tsym_are_aliases(const char *a, const char *b);

// A symbol, to be compared with the names in DWARF. Zero the rest.
struct tsym_symbol_name {
	const char *text;
	struct tsym_buffer scoped; // demangled; empty until it is needed
};

// Whether the symbol is that of a function with these names. Either may be NULL.
bool tsym_symbol_name_is(struct tsym_symbol_name *symbol, const char *name,
			 const char *qualified_name);

static inline void tsym_symbol_name_deinit(struct tsym_symbol_name *symbol)
{
	tsym_buffer_deinit(&symbol->scoped);
}
