// Of two merged functions whose addresses must differ, gcc leaves one as a jump to the other.
#pragma once

#include "objfile/objfile.h"

// Where a function leads if it is only one jump, or 0.
uint64_t tsym_wrapper_target(const struct tsym_objfile *binary, uint64_t start, uint64_t size);
