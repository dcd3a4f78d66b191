#include "dwarf/file.h"

#include <inttypes.h>

#include "base/search.h"
#include "dwarf/constants.h"

// Returns the unit's type.
static unsigned read_fields(struct tsym_cursor *cur, struct tsym_unit_header *header)
{
	struct tsym_dwarf_format *format = &header->format;
	if (format->version < 5) {
		header->abbrev_offset = tsym_cursor_uint(cur, format->offset_size);
		format->address_size = tsym_cursor_u8(cur);
		return DW_UT_compile;
	}
	unsigned type = tsym_cursor_u8(cur);
	format->address_size = tsym_cursor_u8(cur);
	header->abbrev_offset = tsym_cursor_uint(cur, format->offset_size);
	if (type == DW_UT_skeleton || type == DW_UT_split_compile)
		header->dwo_id = tsym_cursor_u64(cur);
	return type;
}

struct tsym_error *tsym_dwarf_file_add_unit(struct tsym_dwarf_file *file, uint64_t *offset)
{
	struct tsym_unit_header header = { .start = *offset };
	struct tsym_cursor section = tsym_dwarf_cursor(file, TSYM_DEBUG_INFO, *offset);
	struct tsym_cursor cur = tsym_dwarf_take_table(&section, &header.format.offset_size);
	*offset = section.failed ? section.size : section.pos;
	if (section.failed)
		return tsym_error_input(".debug_info: offset %#" PRIx64 ": ends past the section",
					header.start);
	if (tsym_cursor_left(&cur) == 0) // padding
		return NULL;

	unsigned version = tsym_cursor_u16(&cur);
	if (version < 2 || version > 5)
		return tsym_error_input(".debug_info: offset %#" PRIx64
					": unknown DWARF version %u",
					header.start, version);
	header.format.version = (uint8_t)version;
	unsigned type = read_fields(&cur, &header);
	unsigned address_size = header.format.address_size;
	if (cur.failed || (address_size != 2 && address_size != 4 && address_size != 8))
		return tsym_error_input(".debug_info: offset %#" PRIx64 ": damaged unit header",
					header.start);

	header.first_die = cur.pos;
	header.end = cur.size;
	if (type != DW_UT_type && type != DW_UT_split_type)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&file->units, header));
	return NULL;
}

const struct tsym_unit_header *tsym_dwarf_file_unit_at(const struct tsym_dwarf_file *file,
						       uint64_t offset)
{
	const struct tsym_unit_header *units = file->units.items;
	size_t index = TSYM_PARTITION_POINT(i, file->units.count, units[i].end <= offset);
	return index < file->units.count && units[index].start <= offset ? &units[index] : NULL;
}

void tsym_dwarf_file_deinit(struct tsym_dwarf_file *file)
{
	TSYM_VECTOR_DEINIT(&file->units);
}
