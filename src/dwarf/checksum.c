#include "dwarf/checksum.h"

// Assemblers write zeros for a file whose checksum they were not given.
static bool has_checksum(const struct tsym_line_file *file)
{
	static const uint8_t none[TSYM_MD5_SIZE];
	return file->md5 && memcmp(file->md5, none, sizeof(none)) != 0;
}

static struct tsym_error *search_unit(const struct tsym_dwarf_file *file, size_t index,
				      const char *path, const uint8_t **ret)
{
	TSYM_SCOPED(tsym_open_units) open = { 0 };
	TSYM_SCOPED(tsym_line_header) header = { 0 };
	TSYM_SCOPED(tsym_buffer) listed = { 0 };
	struct tsym_unit *unit;
	TSYM_TRY(tsym_unit_open(&open, file, &file->units.items[index], &unit));
	TSYM_TRY(tsym_line_header_read(&header, unit));
	TSYM_FOR_EACH (entry, &header.files) {
		if (!has_checksum(entry))
			continue;
		listed.size = 0;
		tsym_put_line_file(&listed, &header, entry);
		TSYM_TRY_ALLOC(tsym_buffer_text(&listed));
		// The name of the build directory may be in a dwz file, which is not open.
		bool lacks_start = !header.build_directory && listed.size && listed.data[0] != '/';
		if (strcmp(listed.data, path) == 0 ||
		    (lacks_start && !*ret && tsym_span_ends_with(tsym_span_of(path), listed.data)))
			*ret = entry->md5;
	}
	return NULL;
}

struct tsym_error *tsym_dwarf_file_checksum(const struct tsym_dwarf *dwarf, uint64_t address,
					    const char *path, const uint8_t **ret)
{
	const struct tsym_dwarf_file *file = &dwarf->main.file;
	struct tsym_range_map index = tsym_range_store_map(&dwarf->index);
	size_t hint = 0;
	uint32_t unit = tsym_range_map_find(index, address, &hint);
	*ret = NULL;
	if (unit < file->units.count)
		return search_unit(file, unit, path, ret);
	for (size_t i = 0; i < file->units.count && !*ret; i++) {
		if (file->units.items[i].format.version >= 5)
			TSYM_TRY(search_unit(file, i, path, ret));
	}
	return NULL;
}
