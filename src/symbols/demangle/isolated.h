// Demanglers that have no limits of their own, and end the program when memory runs out. The build
// gives us private copies (scripts/isolate-demangler), which run here on a budget of memory.
#pragma once

#include "base/buffer.h"

// Back references let a short name stand for an exponentially long one.
#define TSYM_LONGEST_DEMANGLED_NAME ((size_t)1 << 20)

enum tsym_isolated_demangler {
	TSYM_DEMANGLER_LLVM, // C++, from libc++abi
	TSYM_DEMANGLER_D,    // from libiberty
};

// Replaces the contents of `text`. Returns false if the name is damaged or past the limits.
bool tsym_demangle_isolated(enum tsym_isolated_demangler demangler, const char *mangled,
			    struct tsym_buffer *text);
