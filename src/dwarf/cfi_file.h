// The call frame information of an object file. Both functions take a zeroed table, leave it empty
// if the file has none, and borrow from the file.
#pragma once

#include "dwarf/cfi.h"
#include "objfile/objfile.h"

// Works without section headers too.
TSYM_CHECK struct tsym_error *tsym_cfi_open_eh_frame(struct tsym_cfi *cfi,
						     const struct tsym_objfile *file);
// Fails if the section cannot be unpacked.
TSYM_CHECK struct tsym_error *tsym_cfi_open_debug_frame(struct tsym_cfi *cfi,
							const struct tsym_objfile *file);
