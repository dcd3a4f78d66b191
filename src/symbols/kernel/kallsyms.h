// Kernel symbols in the form of /proc/kallsyms or System.map. Read-only once loaded.
#pragma once

#include "base/vector.h"
#include "symbols/text_list.h"

// Few of the symbols are ever hit, so loading reads little more of a line than its address.
struct tsym_kallsyms_line {
	uint64_t start;
	uint32_t offset; // of the type letter in the text
	uint16_t size;	 // from there to the line's end
	bool has_owner;
};

struct tsym_kallsyms {
	char *path;
	struct tsym_text_list list;
	TSYM_VECTOR(struct tsym_kallsyms_line) lines; // sorted; none is at address 0
	uint64_t hidden;			      // lines whose address is 0
	const char *first_owned_line;		      // or NULL
};

struct tsym_kernel_symbol {
	uint64_t start;
	uint64_t size; // to the next symbol; only tsym_kallsyms_find() sets it
	struct tsym_span name;
	struct tsym_span owner; // a module or "bpf", without brackets; empty for the kernel itself
	bool is_code;
};

TSYM_CHECK struct tsym_error *tsym_kallsyms_load(const char *path, struct tsym_kallsyms **ret);
void tsym_kallsyms_destroy(struct tsym_kallsyms *kallsyms);
TSYM_DEFINE_AUTO(tsym_kallsyms);
// Frees the text and the index, which leaves a list with no symbols.
void tsym_kallsyms_empty(struct tsym_kallsyms *kallsyms);

// Finds the function or the variable that holds `address`.
bool tsym_kallsyms_find(const struct tsym_kallsyms *kallsyms, uint64_t address,
			struct tsym_kernel_symbol *ret);
// The address of one of the kernel's own symbols, or 0.
uint64_t tsym_kallsyms_address_of(const struct tsym_kallsyms *kallsyms, const char *name);
// The address of a module's first function, or 0.
uint64_t tsym_kallsyms_module_start(const struct tsym_kallsyms *kallsyms, const char *module);
// The lines before those of the first module.
struct tsym_span tsym_kallsyms_core_text(const struct tsym_kallsyms *kallsyms);
