// The fuzz targets.
#pragma once

#include "files.h"
#include "support.h"

// An error is a sound answer to bad input. A target fails by crashing, hanging or leaking.
typedef struct tsym_error *fuzz_target(struct tsym_span input);

fuzz_target fuzz_elf, fuzz_macho, fuzz_dwarf, fuzz_cfi, fuzz_go, fuzz_cache, fuzz_snapshot,
	fuzz_names, fuzz_detect, fuzz_pack, fuzz_symbolize;
struct tsym_error *fuzz_reader(const char *format, struct tsym_span input);
