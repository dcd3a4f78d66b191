// Finds functions by name, in the units and among the symbols.
#include "base/hash.h"
#include "symbols/tables/state.h"

#define MOST_BYTES_TO_SEARCH ((size_t)1 << 27)
#define NOT_THE_ONLY_ONE (TSYM_NO_ID - 1)

struct tsym_error *tsym_tables_unit_calls(struct tsym_tables *tables, uint32_t index,
					  struct tsym_unit_calls *ret)
{
	static const struct tsym_unit_table empty;
	struct tsym_tables_view view;
	TSYM_TRY(tsym_tables_with_calls(tables, index, index == TSYM_NO_ID ? 0 : 1, &view));
	*ret = (struct tsym_unit_calls){ index,
					 index < view.unit_count ? &view.units[index] : &empty,
					 view.strings };
	return NULL;
}

struct tsym_error *tsym_tables_unit_calls_at(struct tsym_tables *tables, uint64_t address,
					     struct tsym_unit_calls *ret)
{
	struct tsym_tables_view view;
	size_t hint = 0;
	TSYM_TRY(tsym_tables_with_calls(tables, 0, 0, &view));
	return tsym_tables_unit_calls(tables, tsym_range_map_find(view.unit_index, address, &hint),
				      ret);
}

bool tsym_unit_names(const struct tsym_unit_calls *unit, uint32_t name, uint32_t qualified_name,
		     struct tsym_symbol_name *symbol)
{
	return tsym_symbol_name_is(symbol, tsym_string_view_get(&unit->strings, name),
				   tsym_string_view_get(&unit->strings, qualified_name));
}

bool tsym_unit_defines(const struct tsym_unit_calls *unit, struct tsym_symbol_name *symbol)
{
	for (size_t i = 0; i < unit->table->definition_count; i++) {
		const struct tsym_definition *definition = &unit->table->definitions[i];
		if (tsym_unit_names(unit, definition->name, definition->qualified_name, symbol))
			return true;
	}
	return false;
}

const struct tsym_scope *tsym_unit_function_at(const struct tsym_unit_calls *unit, uint64_t address)
{
	size_t hint = 0, limit = unit->table->scope_count;
	for (uint32_t index = tsym_range_map_find(unit->table->innermost_scopes, address, &hint);
	     index < limit; index = unit->table->scopes[index].parent) {
		if (unit->table->scopes[index].parent == TSYM_NO_ID)
			return &unit->table->scopes[index];
		limit = index;
	}
	return NULL;
}

// A clone has the key of its function.
static uint64_t key_of(const char *name)
{
	return tsym_hash_bytes((struct tsym_span){ name, strcspn(name, ".") });
}

bool tsym_tables_may_search_units(const struct tsym_tables *tables)
{
	return tables->dwarf_file && tables->dwarf_file->bytes.size <= MOST_BYTES_TO_SEARCH;
}

static struct tsym_error *index_removed(struct tsym_tables *tables)
{
	struct tsym_tables_view view;
	TSYM_TRY(tsym_tables_with_calls(tables, 0, UINT32_MAX, &view));
	for (uint32_t index = 0; index < view.unit_count; index++) {
		const struct tsym_unit_table *unit = &view.units[index];
		for (size_t i = 0; i < unit->definition_count; i++) {
			const char *name =
				tsym_string_view_get(&view.strings, unit->definitions[i].name);
			if (name && unit->definitions[i].start == 0)
				TSYM_TRY_ALLOC(
					tsym_map_put(&tables->merged.removed, key_of(name), index));
		}
	}
	tables->merged.has_removed = true;
	return NULL;
}

struct tsym_error *tsym_tables_find_removed(struct tsym_tables *tables, const char *name,
					    uint32_t *ret)
{
	if (!tables->merged.has_removed && tsym_tables_may_search_units(tables))
		TSYM_TRY(index_removed(tables));
	*ret = tsym_map_get(&tables->merged.removed, key_of(name));
	return NULL;
}

static struct tsym_error *index_symbols(struct tsym_map *map, const struct tsym_symbol_view *view)
{
	for (uint32_t i = 0; i < view->names.count; i++) {
		const char *name = tsym_string_view_get(&view->names, i);
		if (!name || !view->symbols[i].has_size)
			continue;
		uint64_t key = tsym_hash_bytes(tsym_span_of(name));
		uint32_t other = tsym_map_get(map, key);
		bool is_only = other == TSYM_NO_ID ||
			       (other < i && view->symbols[other].start == view->symbols[i].start);
		TSYM_TRY_ALLOC(tsym_map_put(map, key, is_only ? i : NOT_THE_ONLY_ONE));
	}
	return NULL;
}

struct tsym_error *tsym_tables_find_symbol(struct tsym_tables *tables, const char *name,
					   uint64_t *ret)
{
	struct tsym_tables_view view;
	TSYM_TRY(tsym_tables_with_calls(tables, 0, 0, &view));
	if (!tables->merged.has_symbols)
		TSYM_TRY(index_symbols(&tables->merged.symbols, &view.functions));
	tables->merged.has_symbols = true;
	uint32_t index = tsym_map_get(&tables->merged.symbols, tsym_hash_bytes(tsym_span_of(name)));
	*ret = index < view.functions.names.count ? view.functions.symbols[index].start : 0;
	return NULL;
}
