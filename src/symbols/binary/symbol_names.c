#include "symbols/binary/symbol_names.h"

#include "base/sort.h"
#include "objfile/symbols.h"
#include "symbols/demangle/demangle.h"

#define SMALLEST_PAGE 0x1000

static void tsym_symbols_of_file_deinit(struct tsym_symbols_of_file *index)
{
	tsym_intern_deinit(&index->names);
	TSYM_VECTOR_DEINIT(&index->first);
	TSYM_VECTOR_DEINIT(&index->symbols);
}

void tsym_symbol_names_deinit(struct tsym_symbol_names *names)
{
	TSYM_FOR_EACH (index, &names->files)
		tsym_symbols_of_file_deinit(index);
	TSYM_VECTOR_DEINIT(&names->files);
}

static struct tsym_error *add(struct tsym_symbols_of_file *index, struct tsym_span name,
			      const struct tsym_symbol_entry *entry)
{
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&index->names, name, &id) &&
		       (id < index->first.count || TSYM_VECTOR_PUSH(&index->first, TSYM_NO_ID)));
	struct tsym_named_symbol symbol = { entry->address, entry->size,
					    .next = index->first.items[id] };
	index->first.items[id] = (uint32_t)index->symbols.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&index->symbols, symbol));
	return NULL;
}

static struct tsym_error *add_demangled(struct tsym_symbols_of_file *index,
					const struct tsym_symbol_entry *entry)
{
	static const enum tsym_name_style styles[] = { TSYM_NAME_BINUTILS_AUTO, TSYM_NAME_SHORT };
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	for (size_t i = 0; i < TSYM_COUNT_OF(styles); i++) {
		name.size = 0;
		tsym_put_function_name(&name, entry->name, styles[i]);
		TSYM_TRY(tsym_buffer_check(&name));
		if (!tsym_span_is(tsym_buffer_span(&name), entry->name))
			TSYM_TRY(add(index, tsym_buffer_span(&name), entry));
	}
	return NULL;
}

// From the last, so that each name's list is in the order of the file.
static struct tsym_error *add_set(struct tsym_symbols_of_file *index, enum tsym_symbol_set set,
				  bool demangles)
{
	struct tsym_symbol_list list;
	TSYM_TRY(tsym_symbol_list_open(index->file, set, &list));
	for (size_t i = list.count; i-- > 0;) {
		struct tsym_symbol_entry entry = tsym_symbol_list_at(&list, i);
		if (!entry.section || !entry.name[0])
			continue;
		TSYM_TRY(add(index, tsym_span_of(entry.name), &entry));
		if (demangles)
			TSYM_TRY(add_demangled(index, &entry));
	}
	return NULL;
}

static struct tsym_error *measure_extents(struct tsym_symbols_of_file *index)
{
	if (!index->symbols.count)
		return NULL;
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	if (!index->symbols.items)
		return NULL;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&order, index->symbols.count));
	for (size_t i = 0; i < order.count; i++)
		order.items[i] = (struct tsym_keyed){ index->symbols.items[i].address, i };
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));
	uint64_t above = 0;
	for (size_t i = order.count; i-- > 0;) {
		if (i + 1 < order.count && order.items[i + 1].key > order.items[i].key)
			above = order.items[i + 1].key;
		index->symbols.items[order.items[i].value].extent =
			above ? above - order.items[i].key : 0;
	}
	return NULL;
}

static struct tsym_error *index_file(struct tsym_symbol_names *names,
				     const struct tsym_objfile *file,
				     const struct tsym_symbols_of_file **ret)
{
	TSYM_FOR_EACH (known, &names->files) {
		*ret = known;
		if (known->file == file)
			return NULL;
	}
	TSYM_SCOPED(tsym_symbols_of_file) index = { file };
	TSYM_TRY(add_set(&index, TSYM_DYNAMIC_SYMBOLS, names->demangles));
	TSYM_TRY(add_set(&index, TSYM_ALL_SYMBOLS, names->demangles));
	TSYM_TRY(measure_extents(&index));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&names->files, index));
	index = (struct tsym_symbols_of_file){ 0 };
	*ret = &names->files.items[names->files.count - 1];
	return NULL;
}

static bool fits(const struct tsym_named_symbol *symbol, const struct tsym_logged_address *logged)
{
	if (logged->runtime && (logged->runtime - logged->value - symbol->address) % SMALLEST_PAGE)
		return false;
	if (logged->symbol_size)
		return logged->value <= logged->symbol_size &&
		       (logged->symbol_size == symbol->extent ||
			logged->symbol_size == symbol->size);
	// The return address of a call that ends a function lies just past it.
	uint64_t size = symbol->size ?: symbol->extent;
	return !size || logged->value < size + (logged->kind == TSYM_LOGGED_RETURN);
}

struct tsym_error *tsym_symbol_names_find(struct tsym_symbol_names *names,
					  const struct tsym_objfile *file, struct tsym_span name,
					  const struct tsym_logged_address *logged,
					  struct tsym_symbol_match *ret)
{
	const struct tsym_symbols_of_file *index = NULL;
	TSYM_TRY(index_file(names, file, &index));
	struct tsym_symbol_match match = { 0 };
	uint32_t id = tsym_intern_find(&index->names, name);
	uint32_t at = id == TSYM_NO_ID ? id : index->first.items[id];
	for (; at != TSYM_NO_ID; at = index->symbols.items[at].next, match.namesakes++) {
		const struct tsym_named_symbol *symbol = &index->symbols.items[at];
		if ((logged && !fits(symbol, logged)) ||
		    (match.count && symbol->address == match.address))
			continue;
		if (match.count++ == 0)
			match.address = symbol->address;
	}
	*ret = match;
	return NULL;
}
