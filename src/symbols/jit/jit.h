// JIT code, for those who need more than names: its addresses mean different things at different
// times, and in a forked child.
#pragma once

#include "dwarf/cfi_row.h"
#include "symbols/module.h"

// Whether the process's own map has code at `address`. `module` is its anonymous memory.
TSYM_CHECK struct tsym_error *tsym_jit_has_code(struct tsym_module *module, uint64_t address,
						const struct tsym_period *period, bool *ret);

// Whether a mapped file may be one that only a JIT map can name, as a .NET assembly.
TSYM_CHECK struct tsym_error *tsym_jit_may_describe(struct tsym_modules *modules,
						    const struct tsym_module_spec *file, bool *ret);

// A process's map while its recording is being read. The file may still be growing, and its
// process's end is not known yet, so a preview gives no names.
struct tsym_jit_preview;

TSYM_CHECK struct tsym_error *tsym_jit_preview_create(struct tsym_registry *registry,
						      const struct tsym_module_spec *spec,
						      struct tsym_jit_preview **ret);
void tsym_jit_preview_destroy(struct tsym_jit_preview *preview);

// Reads the file, or what has been added to it, if that is due at `time`. `*ret` changes whenever
// earlier answers may have become wrong.
TSYM_CHECK struct tsym_error *tsym_jit_preview_update(struct tsym_jit_preview *preview,
						      uint64_t time, uint32_t *ret);

struct tsym_jit_sighting {
	bool has_code;
	bool is_constant; // nothing else ever has the address
	uint64_t until;	  // the time from which it may hold something else
};

struct tsym_jit_sighting tsym_jit_preview_look(struct tsym_jit_preview *preview, uint64_t address,
					       uint64_t time, bool is_leaf);
// The row of the unwind table, if the code has one for this machine.
TSYM_CHECK struct tsym_error *tsym_jit_preview_row(const struct tsym_jit_preview *preview,
						   uint64_t address, uint64_t time,
						   enum tsym_arch arch, bool *found_ret,
						   struct tsym_cfi_row *ret);
