// What a line table says that a source file held.
#pragma once

#include "dwarf/dwarf.h"
#include "dwarf/line_header.h"

// Sets `*ret` to the TSYM_MD5_SIZE bytes of the checksum of `path` in the unit that holds
// `address`, or to NULL. With TSYM_NO_ADDRESS, any unit will do. `dwarf` must have been opened with
// lines.
TSYM_CHECK struct tsym_error *tsym_dwarf_file_checksum(const struct tsym_dwarf *dwarf,
						       uint64_t address, const char *path,
						       const uint8_t **ret);
