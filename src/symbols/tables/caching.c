// When the tables come from the cache, and when they go into it.
#include "symbols/tables/state.h"

// Below this, loading takes a few milliseconds, and an entry would gain nothing.
#define LEAST_WORK_TO_CACHE ((uint64_t)4 << 20)
// A first run decodes units that it does not need if that adds at most this share to its work.
#define SPARE_WORK_DIVISOR 4

struct tsym_error *tsym_tables_open_entry(struct tsym_tables *tables)
{
	const struct tsym_tables_config *config = &tables->config;
	tables->may_cache =
		config->cache_dir && config->cache_dir[0] &&
		tsym_cache_key_of(config->binary, config->debug, tables->alt, &tables->key);
	if (!tables->may_cache ||
	    !tsym_cache_find(config->cache_dir, &tables->key, &tables->entry) ||
	    !tsym_cache_entry_view(&tables->entry, &tables->entry_view))
		return NULL;

	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&tables->units, tables->entry_view.unit_count));
	tables->entry_view.units = tables->units.items;
	tables->answers_from_entry = true;
	return NULL;
}

bool tsym_tables_map_units(struct tsym_tables *tables, const struct tsym_unit_list *list,
			   unsigned detail)
{
	TSYM_FOR_EACH (index, list) {
		struct tsym_unit_table *unit = &tables->units.items[*index];
		if (!tsym_cache_entry_unit(&tables->entry, *index, unit) ||
		    !tsym_unit_table_has(unit, detail))
			return false;
	}
	return true;
}

// The strings get the IDs that the entry's units use, since they are added in the same order.
static bool adopt_strings(struct tsym_tables *tables)
{
	const struct tsym_string_view *stored = &tables->entry_view.strings;
	for (uint32_t i = 0; i < stored->count; i++) {
		const char *text = tsym_string_view_get(stored, i);
		uint32_t id;
		if (!text || !tsym_intern_add(&tables->strings, tsym_span_of(text), &id) || id != i)
			return false;
	}
	return true;
}

void tsym_tables_leave_entry(struct tsym_tables *tables)
{
	if (!tables->answers_from_entry)
		return;
	tables->answers_from_entry = false;
	if (!tsym_checked_file_check_all(&tables->entry.file, tables->config.pool) ||
	    !adopt_strings(tables)) {
		tables->units.count = 0;
		return;
	}
	for (uint32_t i = 0; i < tables->units.count; i++)
		tsym_cache_entry_unit(&tables->entry, i, &tables->units.items[i]);
	tables->detail |= tables->entry.summary.detail & TSYM_DETAIL_ALL;
	tables->earlier_work = tables->entry.summary.work;
}

struct tsym_error *tsym_tables_write_entry(struct tsym_tables *tables)
{
	struct tsym_tables_view view = tsym_tables_decoded_view(tables);
	struct tsym_cache_summary summary = {
		.key = tables->key,
		.work = tables->earlier_work + tables->work,
		.detail = tables->detail,
		.has_unit_index = tables->dwarf || !tables->dwarf_file,
	};
	TSYM_AUTO_FREE struct tsym_unit_table *units = calloc(view.unit_count + 1, sizeof(*units));
	TSYM_TRY_ALLOC(units);
	for (size_t i = 0; i < view.unit_count; i++) {
		struct tsym_unit_state state = tables->unit_states.items[i];
		if (!state.had_errors)
			units[i] = view.units[i];
		summary.all_units += state.has_code;
		summary.stored_units += units[i].bytes.size != 0;
	}
	view.units = units;

	tables->work_at_last_save = tables->work;
	tables->has_unsaved_tables = false;
	const struct tsym_tables_config *config = &tables->config;
	const struct tsym_objfile *source = config->binary ? config->binary : config->debug;
	return tsym_cache_store(config->cache_dir, &summary, source->path, &view);
}

// Renting until the rent equals the price: once runs have spent as much on parts of the entry as
// the rest would cost, one of them completes it.
static struct tsym_error *complete_if_cheap(struct tsym_tables *tables)
{
	TSYM_AUTO_FREE struct tsym_unit_list remaining = { 0 };
	TSYM_TRY(tsym_tables_list_remaining(tables, &remaining));
	uint64_t cost = 0;
	TSYM_FOR_EACH (index, &remaining)
		cost += tsym_dwarf_unit_size(tables->dwarf, *index) * TSYM_DECODING_WORK;
	if (cost > tables->earlier_work + tables->work / SPARE_WORK_DIVISOR)
		return NULL;
	return tsym_tables_decode(tables, &remaining, TSYM_DROP_QUIETLY);
}

static bool is_worth_saving(const struct tsym_tables *tables)
{
	return tables->may_cache && tables->has_unsaved_tables &&
	       tables->earlier_work + tables->work >= LEAST_WORK_TO_CACHE;
}

static void try_to_write(struct tsym_tables *tables)
{
	struct tsym_error *err = tsym_tables_write_entry(tables);
	tables->may_cache &= err == NULL;
	tsym_error_destroy(err);
}

// A process that answers a pipe may be killed and never reach its end, as perf's addr2line is. It
// saves each time that its work has doubled.
void tsym_tables_cache_after_batch(struct tsym_tables *tables)
{
	if (!is_worth_saving(tables) || tables->work < 2 * tables->work_at_last_save)
		return;
	tsym_error_destroy(complete_if_cheap(tables));
	if (tables->may_cache)
		try_to_write(tables);
}

void tsym_tables_cache_at_end(struct tsym_tables *tables)
{
	if (is_worth_saving(tables))
		try_to_write(tables);
}
