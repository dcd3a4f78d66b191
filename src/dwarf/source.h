// From an object file to the bytes of its DWARF.
#pragma once

#include "base/pool.h"
#include "dwarf/error_tally.h"
#include "dwarf/file.h"
#include "objfile/objfile.h"

#define TSYM_ALL_DEBUG_SECTIONS ((1u << TSYM_DEBUG_SECTION_COUNT) - 1)

struct tsym_dwarf_source {
	const struct tsym_objfile *objfile;
	bool is_split; // its sections' names end in ".dwo"

	struct tsym_dwarf_file file;
	struct tsym_contents contents[TSYM_DEBUG_SECTION_COUNT];
	unsigned loaded;	 // a bit for each section
	uint64_t inflated_bytes; // since the start
};

static inline void tsym_dwarf_source_init(struct tsym_dwarf_source *source,
					  const struct tsym_objfile *file, bool is_split)
{
	*source = (struct tsym_dwarf_source){ file, is_split };
}

// Inflates, side by side, those of the `wanted` sections (a bit for each) that are not loaded. One
// that is damaged stays empty.
TSYM_CHECK struct tsym_error *tsym_dwarf_source_load(struct tsym_dwarf_source *source,
						     unsigned wanted, struct tsym_pool *pool,
						     struct tsym_error_tally *errors);
// Takes over a .debug_info that was inflated elsewhere.
void tsym_dwarf_source_take_info(struct tsym_dwarf_source *source, struct tsym_contents *info);
TSYM_CHECK struct tsym_error *tsym_dwarf_source_list_units(struct tsym_dwarf_source *source,
							   struct tsym_error_tally *errors);
// Lets go of the mapped pages behind a part of a large .debug_info. It stays readable.
void tsym_dwarf_source_done_with(const struct tsym_dwarf_source *source, uint64_t start,
				 uint64_t end);
void tsym_dwarf_source_release_mapped(const struct tsym_dwarf_source *source);
// Gives back the memory behind all sections. They can be loaded again; the units stay.
void tsym_dwarf_source_unload(struct tsym_dwarf_source *source);
void tsym_dwarf_source_deinit(struct tsym_dwarf_source *source);
