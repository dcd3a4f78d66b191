#include "dwarf/split.h"

#include <errno.h>

#include "dwarf/constants.h"
#include "dwarf/line_header.h"

bool tsym_unit_is_skeleton(const struct tsym_unit *unit)
{
	return unit->root.kinds[TSYM_SLOT_DWO_NAME] != TSYM_VALUE_ABSENT;
}

static uint64_t id_of(const struct tsym_unit *unit)
{
	return tsym_die_number(&unit->root, TSYM_SLOT_DWO_ID, unit->header.dwo_id);
}

// Any damage in a split file is a failure of the one unit.
static struct tsym_error *load(struct tsym_dwarf_source *source, const struct tsym_objfile *file)
{
	tsym_dwarf_source_init(source, file, true);
	TSYM_SCOPED(tsym_error_tally) errors = { 0 };
	TSYM_TRY(tsym_dwarf_source_load(source, TSYM_ALL_DEBUG_SECTIONS, NULL, &errors));
	return TSYM_MOVE(errors.first);
}

static struct tsym_error *seek_package(struct tsym_split_files *files)
{
	const struct tsym_objfile *file = NULL;
	TSYM_TRY(files->find(files->context, NULL, &file));
	files->sought_package = true;
	// The units that a damaged section leaves unreadable each say so themselves.
	TSYM_SCOPED(tsym_error_tally) ignored = { 0 };
	return file ? tsym_error_tally_note(&ignored, load(&files->package, file)) : NULL;
}

struct package_index {
	struct tsym_cursor ids, rows, columns;
	unsigned version;
	uint32_t column_count, unit_count, slot_count;
};

static struct package_index read_index(const struct tsym_dwarf_file *package)
{
	struct package_index index;
	struct tsym_cursor cur = tsym_dwarf_cursor(package, TSYM_DEBUG_CU_INDEX, 0);
	index.version = tsym_cursor_u16(&cur); // GNU's version 2 takes 32 bits, and may read as 0
	tsym_cursor_u16(&cur);
	index.column_count = tsym_cursor_u32(&cur);
	index.unit_count = tsym_cursor_u32(&cur);
	index.slot_count = tsym_cursor_u32(&cur);
	index.ids = cur;
	tsym_cursor_take_array(&cur, index.slot_count, sizeof(uint64_t));
	index.rows = cur;
	tsym_cursor_take_array(&cur, index.slot_count, sizeof(uint32_t));
	index.columns = cur;
	return index;
}

static uint64_t item_at(struct tsym_cursor array, uint64_t index, size_t size)
{
	tsym_cursor_take_array(&array, index, size);
	return tsym_cursor_uint(&array, size);
}

// Rows count from 1. 0 means that the package lacks the unit.
static uint64_t find_row(const struct package_index *index, uint64_t id)
{
	uint64_t mask = index->slot_count - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
	for (uint32_t tries = 0; tries < index->slot_count; tries++, slot = (slot + step) & mask) {
		uint64_t row = item_at(index->rows, slot, sizeof(uint32_t));
		if (row == 0 || item_at(index->ids, slot, sizeof(uint64_t)) == id)
			return row;
	}
	return 0;
}

static int section_of_column(const struct package_index *index, uint64_t column)
{
	switch (item_at(index->columns, column, sizeof(uint32_t))) {
	case DW_SECT_INFO:
		return TSYM_DEBUG_INFO;
	case DW_SECT_ABBREV:
		return TSYM_DEBUG_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return TSYM_DEBUG_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return index->version == 5 ? TSYM_DEBUG_RNGLISTS : -1;
	default:
		return -1;
	}
}

// Makes `file` the unit's parts of the package. False if the package lacks it.
static bool cut_from_package(const struct tsym_dwarf_file *package, uint64_t id,
			     struct tsym_dwarf_file *file)
{
	struct package_index index = read_index(package);
	uint64_t row = find_row(&index, id);
	if (row == 0 || index.column_count > tsym_cursor_left(&index.columns))
		return false;

	// After the row of column names come a table of offsets and a table of sizes.
	*file = *package;
	for (uint64_t column = 0; column < index.column_count; column++) {
		int section = section_of_column(&index, column);
		uint64_t cell = row * index.column_count + column;
		uint64_t offset = item_at(index.columns, cell, sizeof(uint32_t));
		cell += (uint64_t)index.unit_count * index.column_count;
		uint64_t size = item_at(index.columns, cell, sizeof(uint32_t));
		if (section >= 0)
			file->sections[section] = tsym_span_head(
				tsym_span_skip(package->sections[section], offset), size);
	}
	return true;
}

static struct tsym_error *find_dwo(struct tsym_split_files *files, const struct tsym_unit *skeleton,
				   const struct tsym_objfile **ret)
{
	TSYM_SCOPED(tsym_buffer) path = { 0 };
	tsym_put_path_part(&path, tsym_die_string(skeleton, &skeleton->root, TSYM_SLOT_DIRECTORY));
	tsym_put_path_part(&path, tsym_die_string(skeleton, &skeleton->root, TSYM_SLOT_DWO_NAME));
	const char *text = tsym_buffer_text(&path);
	TSYM_TRY_ALLOC(text);

	pthread_mutex_lock(&files->lock);
	struct tsym_error *err = files->find(files->context, text, ret);
	pthread_mutex_unlock(&files->lock);
	if (err || *ret)
		return err;
	if (files->package.objfile)
		return tsym_error_input("%s: lacks the unit of %s, or is damaged",
					files->package.objfile->path, text);
	return tsym_error_system(ENOENT, "split DWARF file %s", text);
}

static struct tsym_error *find_unit(struct tsym_split_unit *split, struct tsym_open_units *open,
				    const struct tsym_unit *skeleton)
{
	for (uint64_t offset = 0; offset < split->file.sections[TSYM_DEBUG_INFO].size;)
		TSYM_TRY(tsym_dwarf_file_add_unit(&split->file, &offset));
	TSYM_FOR_EACH (header, &split->file.units) {
		struct tsym_unit *unit;
		TSYM_TRY(tsym_unit_open(open, &split->file, header, &unit));
		if (id_of(unit) != id_of(skeleton))
			continue;
		uint64_t ranges_base =
			tsym_die_number(&skeleton->root, TSYM_SLOT_GNU_RANGES_BASE, 0);
		unit->ranges = tsym_span_skip(skeleton->ranges, ranges_base);
		unit->addresses = skeleton->addresses;
		unit->base_address = skeleton->base_address;
		split->unit = unit;
		return NULL;
	}
	return tsym_error_input("is from another build, or damaged: it lacks the binary's unit");
}

struct tsym_error *tsym_split_unit_open(struct tsym_split_unit *split,
					struct tsym_split_files *files,
					struct tsym_open_units *open,
					const struct tsym_unit *skeleton)
{
	pthread_mutex_lock(&files->lock);
	struct tsym_error *err = files->sought_package ? NULL : seek_package(files);
	pthread_mutex_unlock(&files->lock);
	TSYM_TRY(err);

	const struct tsym_objfile *file = files->package.objfile;
	if (!file || !cut_from_package(&files->package.file, id_of(skeleton), &split->file)) {
		file = NULL;
		TSYM_TRY(find_dwo(files, skeleton, &file));
		TSYM_TRY(load(&split->dwo, file));
		split->file = split->dwo.file;
	}
	split->path = file->path;
	err = find_unit(split, open, skeleton);
	return err ? tsym_error_wrap(err, "%s", split->path) : NULL;
}

void tsym_split_unit_deinit(struct tsym_split_unit *split)
{
	tsym_dwarf_source_unload(&split->dwo);
	tsym_dwarf_file_deinit(&split->file);
}
