// The Mach-O back end's own view of one slice. Only little-endian files are read.
#pragma once

#include <pthread.h>

#include "base/sort.h"
#include "objfile/format.h"

enum {
	LC_SEGMENT = 0x1,
	LC_SYMTAB = 0x2,
	LC_DYSYMTAB = 0xb,
	LC_SEGMENT_64 = 0x19,
	LC_UUID = 0x1b,
	LC_FUNCTION_STARTS = 0x26,
};

#define LC_DYLD_CHAINED_FIXUPS 0x80000034
#define MH_DSYM 0xa
#define TSYM_MACHO_NAME_SIZE 16

struct tsym_macho_header {
	bool is_64;
	uint32_t cpu, cpu_subtype, file_type;
	uint32_t commands_left;
	struct tsym_cursor commands; // over the slice, so that positions are those of the file
};

struct tsym_macho_section {
	char name[TSYM_MACHO_NAME_SIZE + 1];
	uint32_t first_import, stub_size; // of a section of stubs
};

struct tsym_macho {
	struct tsym_objfile base;
	uint64_t text_address; // of the segment that begins with the header
	bool is_dsym, has_chained_fixups;
	TSYM_VECTOR(struct tsym_macho_section) sections; // by index, as those of `base` are
	struct tsym_span symbols, names;
	struct tsym_span imports; // the indirect symbols
	struct tsym_span function_starts;

	pthread_mutex_t lock; // guards the rest until it is built
	bool has_bounds;
	TSYM_VECTOR(struct tsym_keyed) bounds; // where each function or variable begins, in order
};

// header.c

bool tsym_macho_recognises(struct tsym_span head);
TSYM_CHECK struct tsym_error *tsym_macho_read_header(struct tsym_span bytes,
						     struct tsym_macho_header *ret);
// Call it while commands are left. `*ret` is over what follows the command's type and size.
TSYM_CHECK struct tsym_error *tsym_macho_next_command(struct tsym_macho_header *header,
						      uint32_t *type_ret, struct tsym_cursor *ret);
enum tsym_arch tsym_macho_arch(const struct tsym_macho_header *header);
TSYM_CHECK struct tsym_error *tsym_macho_list_slices(struct tsym_span bytes,
						     struct tsym_slices *slices);

// bundle.c

TSYM_CHECK struct tsym_error *tsym_macho_find_in_bundle(const char *folder, char **ret);

// symbols.c

bool tsym_macho_has_local_symbols(const struct tsym_macho *macho);
TSYM_CHECK struct tsym_error *tsym_macho_open_symbols(enum tsym_symbol_set set,
						      struct tsym_symbol_list *list);
struct tsym_symbol_entry tsym_macho_symbol_at(const struct tsym_symbol_list *list, size_t index);
TSYM_CHECK struct tsym_error *tsym_macho_function_at(const struct tsym_objfile *file,
						     uint64_t address,
						     struct tsym_function_range *ret);
TSYM_CHECK struct tsym_error *tsym_macho_list_stubs(const struct tsym_objfile *binary,
						    const struct tsym_objfile *debug,
						    struct tsym_stubs *stubs);
