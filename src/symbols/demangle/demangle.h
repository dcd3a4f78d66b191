// From the name that a file or a trace holds to the name that people read.
#pragma once

#include "base/buffer.h"

enum tsym_name_style {
	TSYM_NAME_SHORT, // demangled, without the parameter list and without Rust's hash
	TSYM_NAME_FULL,	 // demangled, without Rust's hash
	TSYM_NAME_RAW,
	// As GNU addr2line prints it, with each STYLE of its --demangle.
	TSYM_NAME_BINUTILS_AUTO,
	TSYM_NAME_BINUTILS_CXX,
	TSYM_NAME_BINUTILS_RUST,
	TSYM_NAME_BINUTILS_D,
	TSYM_NAME_LLVM, // as llvm-symbolizer prints it
};

// Appends `name` in that style. It may be mangled (C++, Rust, D or OCaml), partly decoded Rust,
// or demangled already. What cannot be demangled is kept as it is. Safe from any thread.
void tsym_put_function_name(struct tsym_buffer *out, const char *name, enum tsym_name_style style);

// Whether `name` is mangled in a way that we cannot read, as Swift's are. It may demangle the name
// to find out.
bool tsym_name_stays_mangled(const char *name);
