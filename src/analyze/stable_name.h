// Function names that are the same for all copies of a function, and in two builds of a program.
#pragma once

#include "base/buffer.h"

// Appends `name` without the marks of compilers' clones (".isra.0", " [clone .cold]") and of a
// JIT's tiers (the star in "JS:*f").
void tsym_put_without_clone_marks(struct tsym_buffer *out, struct tsym_span name);
// Appends it without Rust's hashes, and without those marks unless they are kept.
void tsym_put_stable_name(struct tsym_buffer *out, struct tsym_span name, bool keeps_clones);
