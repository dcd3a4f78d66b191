// The DWARF of one file, as bytes: its sections, and the headers of its units.
#pragma once

#include "base/vector.h"
#include "dwarf/form.h"
#include "objfile/debug_sections.h"

// Positions count from the start of .debug_info.
struct tsym_unit_header {
	uint64_t start, first_die, end;
	uint64_t abbrev_offset;
	uint64_t dwo_id; // from DWARF 5 on
	struct tsym_dwarf_format format;
};

struct tsym_dwarf_file {
	struct tsym_span sections[TSYM_DEBUG_SECTION_COUNT];
	bool big_endian;
	const struct tsym_dwarf_file *alt;	    // the dwz file, or NULL
	TSYM_VECTOR(struct tsym_unit_header) units; // in order, without type units
};

// Adds the header at `*offset` to `units`, and moves `*offset` to the next. A header that cannot be
// read is an error, which leaves `*offset` at the section's end if nothing after it can be found.
TSYM_CHECK struct tsym_error *tsym_dwarf_file_add_unit(struct tsym_dwarf_file *file,
						       uint64_t *offset);
// The unit that holds this position, or NULL.
const struct tsym_unit_header *tsym_dwarf_file_unit_at(const struct tsym_dwarf_file *file,
						       uint64_t offset);
void tsym_dwarf_file_deinit(struct tsym_dwarf_file *file);

static inline struct tsym_cursor tsym_dwarf_cursor(const struct tsym_dwarf_file *file,
						   enum tsym_debug_section section, uint64_t offset)
{
	struct tsym_cursor cur = tsym_cursor_over(file->sections[section], file->big_endian);
	tsym_cursor_seek(&cur, offset);
	return cur;
}
