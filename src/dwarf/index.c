#include "dwarf/index.h"

#include "base/sort.h"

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

// The ranges that .debug_aranges lists for one unit.
struct set {
	size_t start;
	bool is_padding;
	uint64_t unit_offset;
	size_t address_size, selector_size;
	struct tsym_cursor pairs;
};

static struct set take_set(struct tsym_cursor *section)
{
	struct set set = { section->pos };
	uint8_t offset_size;
	struct tsym_cursor cur = tsym_dwarf_take_table(section, &offset_size);
	set.is_padding = !cur.failed && tsym_cursor_left(&cur) == 0;
	tsym_cursor_u16(&cur); // version
	set.unit_offset = tsym_cursor_uint(&cur, offset_size);
	set.address_size = tsym_cursor_u8(&cur);
	set.selector_size = tsym_cursor_u8(&cur);
	tsym_cursor_take(&cur,
			 (set.start - cur.pos) & (2 * set.address_size - 1)); // aligns the pairs
	set.pairs = cur;
	return set;
}

static bool has_pair(const struct set *set)
{
	return set->address_size && tsym_cursor_left(&set->pairs) >= 2 * set->address_size;
}

static struct tsym_error *collect_pairs(struct tsym_range_collector *ranges, struct set set,
					uint32_t value)
{
	while (has_pair(&set)) {
		struct tsym_range range = { .start = tsym_cursor_uint(&set.pairs, set.address_size),
					    .value = value };
		range.end = range.start + tsym_cursor_uint(&set.pairs, set.address_size);
		TSYM_TRY(tsym_collect_range(ranges, range));
	}
	return NULL;
}

static struct tsym_error *read_aranges_set(struct indexer *indexer, struct tsym_cursor *section)
{
	struct set set = take_set(section);
	if (set.is_padding)
		return NULL;
	const struct tsym_unit_header *unit =
		tsym_dwarf_file_unit_at(indexer->file, set.unit_offset);
	if (!unit || unit->start != set.unit_offset ||
	    set.address_size != unit->format.address_size || set.selector_size)
		return tsym_error_input(".debug_aranges: offset %#zx: describes no unit",
					set.start);

	uint32_t index = (uint32_t)(unit - indexer->file->units.items);
	indexer->listed[index] |= has_pair(&set);
	return collect_pairs(&indexer->ranges, set, index);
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

struct tsym_error *tsym_dwarf_guess_units(const struct tsym_dwarf_file *file,
					  struct tsym_live_code code, const uint64_t *addresses,
					  size_t count, tsym_unit_offsets *offsets)
{
	TSYM_SCOPED(tsym_range_collector) ranges = { code };
	TSYM_SCOPED(tsym_range_store) index = { 0 };
	TSYM_SCOPED_VECTOR(struct tsym_keyed) sets = {
		0
	}; // the unit's offset, and whether it is hit
	for (struct tsym_cursor section = tsym_dwarf_cursor(file, TSYM_DEBUG_ARANGES, 0);
	     tsym_cursor_left(&section);) {
		struct set set = take_set(&section);
		TSYM_TRY(collect_pairs(&ranges, set, (uint32_t)sets.count));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sets, (struct tsym_keyed){ set.unit_offset }));
	}
	TSYM_TRY(tsym_range_store_fill(&index, &ranges.intervals, TSYM_LOWEST_VALUE_WINS));
	for (size_t i = 0, hint = 0; i < count; i++) {
		uint32_t set =
			tsym_range_map_find(tsym_range_store_map(&index), addresses[i], &hint);
		if (set < sets.count)
			sets.items[set].value = true;
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(sets.items, sets.count));
	TSYM_FOR_EACH (set, &sets) {
		if (set->value &&
		    (offsets->count == 0 || offsets->items[offsets->count - 1] != set->key))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(offsets, set->key));
	}
	return NULL;
}
