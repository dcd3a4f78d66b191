#include "dwarf/index.h"

struct indexer {
	const struct tsym_dwarf_file *file;
	struct tsym_range_collector ranges;
	struct tsym_open_units open;
	bool *listed; // for each unit, whether .debug_aranges has it
};

static void indexer_deinit(struct indexer *indexer)
{
	tsym_range_collector_deinit(&indexer->ranges);
	tsym_open_units_deinit(&indexer->open);
	free(indexer->listed);
}

static struct tsym_error *read_aranges_set(struct indexer *indexer, struct tsym_cursor *section)
{
	size_t start = section->pos;
	uint8_t offset_size;
	struct tsym_cursor cur = tsym_dwarf_take_table(section, &offset_size);
	if (!cur.failed && tsym_cursor_left(&cur) == 0) // padding
		return NULL;

	tsym_cursor_u16(&cur); // version
	uint64_t offset = tsym_cursor_uint(&cur, offset_size);
	size_t size = tsym_cursor_u8(&cur);
	size_t selector_size = tsym_cursor_u8(&cur);
	const struct tsym_unit_header *unit = tsym_dwarf_file_unit_at(indexer->file, offset);
	if (!unit || unit->start != offset || size != unit->format.address_size || selector_size)
		return tsym_error_input(".debug_aranges: offset %#zx: describes no unit", start);

	uint32_t index = (uint32_t)(unit - indexer->file->units.items);
	tsym_cursor_take(&cur, (start - cur.pos) & (2 * size - 1)); // aligns the pairs
	while (tsym_cursor_left(&cur) >= 2 * size) {
		struct tsym_range range = { .start = tsym_cursor_uint(&cur, size), .value = index };
		range.end = range.start + tsym_cursor_uint(&cur, size);
		TSYM_TRY(tsym_collect_range(&indexer->ranges, range));
		indexer->listed[index] = true;
	}
	return NULL;
}

static struct tsym_error *read_root(struct indexer *indexer, uint32_t index)
{
	struct tsym_unit *unit;
	tsym_open_units_trim(&indexer->open);
	TSYM_TRY(tsym_unit_open(&indexer->open, indexer->file, &indexer->file->units.items[index],
				&unit));
	return tsym_collect_die_ranges(&indexer->ranges, unit, &unit->root, index);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct tsym_range *a = left, *b = right;
	return TSYM_COMPARE(a->start, b->start) ?: TSYM_COMPARE(a->value, b->value);
}

static struct tsym_error *list_shared(struct tsym_range_list *all, struct tsym_range_list *shared)
{
	TSYM_VECTOR_SORT(all, compare_ranges);
	for (size_t i = 0; i < all->count; i++) {
		uint64_t start = all->items[i].start;
		if ((i > 0 && all->items[i - 1].start == start) ||
		    (i + 1 < all->count && all->items[i + 1].start == start))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(shared, all->items[i]));
	}
	return NULL;
}

struct tsym_error *tsym_dwarf_index_build(const struct tsym_dwarf_file *file,
					  struct tsym_live_code code, const char *path,
					  struct tsym_error_tally *errors,
					  struct tsym_range_store *index,
					  struct tsym_range_list *shared)
{
	if (file->units.count == 0)
		return NULL;
	TSYM_SCOPED(indexer) indexer = { file, { code } };
	indexer.listed = calloc(file->units.count, sizeof(bool));
	TSYM_TRY_ALLOC(indexer.listed);

	struct tsym_cursor aranges = tsym_dwarf_cursor(file, TSYM_DEBUG_ARANGES, 0);
	while (tsym_cursor_left(&aranges))
		TSYM_TRY(tsym_error_tally_note_in(errors, path,
						  read_aranges_set(&indexer, &aranges)));
	for (uint32_t i = 0; i < file->units.count; i++) {
		if (!indexer.listed[i])
			TSYM_TRY(tsym_error_tally_note_in(errors, path, read_root(&indexer, i)));
	}
	if (shared)
		TSYM_TRY(list_shared(&indexer.ranges.intervals, shared));
	// Many units claim a C++ inline function. The linker kept the first one's code.
	return tsym_range_store_fill(index, &indexer.ranges.intervals, TSYM_LOWEST_VALUE_WINS);
}
