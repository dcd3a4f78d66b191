// What a binary takes from others and offers to them, as far as it tells where a call leads.
// Each table is built on first use. A damaged one counts as empty, and so do all in a format whose
// stacks are never unwound.
#pragma once

#include "base/map.h"
#include "base/sort.h"
#include "objfile/symbols.h"

// Where a slot of the GOT leads, or what a name stands for.
struct tsym_link {
	const char *name; // set if the dynamic linker looks it up
	uint64_t address; // else a linked address in this binary; 0 if there is neither
	bool is_resolver; // the code there chooses the function, and is not itself called
};

// A zeroed one is ready for any one binary.
struct tsym_linkage {
	bool has_slots, has_exports;
	struct tsym_map slots; // from a slot's address to its place in `imports`
	TSYM_VECTOR(struct tsym_link) imports;
	struct tsym_symbol_list exports;
	struct tsym_cursor hashes;
};

void tsym_linkage_deinit(struct tsym_linkage *linkage);

// The slot that a PLT stub at `address` jumps through, or 0.
uint64_t tsym_slot_of_stub(const struct tsym_objfile *file, uint64_t address);
// A word outside the GOT is a variable, and leads nowhere that we know.
TSYM_CHECK struct tsym_error *tsym_linkage_slot(struct tsym_linkage *linkage,
						const struct tsym_objfile *file, uint64_t slot,
						struct tsym_link *ret);
TSYM_CHECK struct tsym_error *tsym_linkage_export(struct tsym_linkage *linkage,
						  const struct tsym_objfile *file, const char *name,
						  struct tsym_link *ret);
// Whether the binary asks for the library with this file name, which may have a longer version.
bool tsym_needs_library(const struct tsym_objfile *file, const char *file_name);
// False if the binary neither imports nor exports `name`.
bool tsym_has_dynamic_name(const struct tsym_objfile *file, const char *name);

struct tsym_pointers {
	struct tsym_keyed *items; // where a pointer is, and its value
	size_t count, capacity;
};

// Appends the pointers that the loader fills in, where the file itself may have zeros.
TSYM_CHECK struct tsym_error *tsym_list_pointers(const struct tsym_objfile *file,
						 struct tsym_pointers *pointers);
// Searches the whole symbol table. Leaves `*ret` alone if no function has that name.
TSYM_CHECK struct tsym_error *tsym_find_function_symbol(const struct tsym_objfile *file,
							const char *name,
							struct tsym_function_range *ret);
