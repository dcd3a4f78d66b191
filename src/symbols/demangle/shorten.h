// Shortening of C++ names that are demangled already.
#pragma once

#include "base/buffer.h"

// Appends `name` without its parameter list, qualifiers and return type. Anything that does not
// read as a C++ function, such as a Go, Java, Swift or JavaScript name, is appended whole.
void tsym_put_without_signature(struct tsym_buffer *out, struct tsym_span name);

// The same for a demangled name of D.
void tsym_put_without_d_parameters(struct tsym_buffer *out, struct tsym_span name);
