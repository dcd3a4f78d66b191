// jit-PID.dump, as perf's jitdump-specification.txt describes it and as runtimes write it.
#pragma once

#include "dwarf/cfi_row.h"
#include "symbols/jit/code.h"

bool tsym_jitdump_has_magic(struct tsym_span bytes);
// Reads `code->dump`, up to its first incomplete record.
TSYM_CHECK struct tsym_error *tsym_jitdump_read(struct tsym_jit_code *code);

struct tsym_jit_line {
	struct tsym_span file; // empty if the line is not known
	uint32_t number;
};

struct tsym_jit_line tsym_jitdump_find_line(const struct tsym_jit_code *code,
					    const struct tsym_jit_function *function,
					    uint64_t address);

TSYM_CHECK struct tsym_error *tsym_jitdump_find_row(const struct tsym_jit_code *code,
						    const struct tsym_jit_function *function,
						    uint64_t address, bool *found_ret,
						    struct tsym_cfi_row *ret);
