// Symbols have no size in Mach-O. Each ends where the next symbol or function begins, and stripping
// leaves the list of the functions' starts.
#include "base/search.h"
#include "objfile/macho/macho.h"

#define N_STAB 0xe0
#define N_TYPE 0x0e
#define N_SECT 0x0e
#define N_EXT 0x01
#define N_WEAK_DEF 0x80
#define N_ALT_ENTRY 0x200

struct nlist {
	const char *name; // without the underscore that the compiler adds
	uint8_t type;
	uint16_t description;
	uint64_t address;
	const struct tsym_section *section; // NULL unless it names a place
};

static size_t nlist_size(const struct tsym_macho *macho)
{
	return 8 + tsym_objfile_address_size(&macho->base);
}

static size_t symbol_count(const struct tsym_macho *macho)
{
	return macho->symbols.size / nlist_size(macho);
}

static struct nlist nlist_at(const struct tsym_macho *macho, size_t index)
{
	struct tsym_cursor cur = tsym_cursor_over(macho->symbols, false);
	tsym_cursor_take_array(&cur, index, nlist_size(macho));
	uint32_t name = tsym_cursor_u32(&cur);
	struct nlist symbol = { name && name < macho->names.size ? macho->names.data + name : "",
				tsym_cursor_u8(&cur) };
	size_t section = (size_t)tsym_cursor_u8(&cur) - 1;
	symbol.description = tsym_cursor_u16(&cur);
	symbol.address = tsym_cursor_uint(&cur, tsym_objfile_address_size(&macho->base));

	bool is_mark = strncmp(symbol.name, "ltmp", strlen("ltmp")) == 0; // an assembler's
	if ((symbol.type & (N_STAB | N_TYPE)) == N_SECT && !is_mark &&
	    section < macho->base.sections.count &&
	    tsym_section_holds(&macho->base.sections.items[section], symbol.address))
		symbol.section = &macho->base.sections.items[section];
	symbol.name += symbol.name[0] == '_';
	return symbol;
}

bool tsym_macho_has_local_symbols(const struct tsym_macho *macho)
{
	for (size_t i = 0; i < symbol_count(macho); i++) {
		struct nlist symbol = nlist_at(macho, i);
		if (symbol.section && !(symbol.type & N_EXT))
			return true;
	}
	return false;
}

static bool add_bound(struct tsym_macho *macho, uint64_t address)
{
	return TSYM_VECTOR_PUSH(&macho->bounds, (struct tsym_keyed){ address });
}

static struct tsym_error *list_bounds(struct tsym_macho *macho)
{
	macho->bounds.count = 0;
	struct tsym_cursor cur = tsym_cursor_over(macho->function_starts, false);
	// The lowest bit marks Thumb code.
	uint64_t mask = macho->base.is_64 ? UINT64_MAX : ~(uint64_t)1;
	for (uint64_t address = macho->text_address, step; (step = tsym_cursor_uleb(&cur));) {
		address += step;
		TSYM_TRY_ALLOC(add_bound(macho, address & mask));
	}
	for (size_t i = 0; i < symbol_count(macho); i++) {
		struct nlist symbol = nlist_at(macho, i);
		if (symbol.section && !(symbol.description & N_ALT_ENTRY))
			TSYM_TRY_ALLOC(add_bound(macho, symbol.address));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(macho->bounds.items, macho->bounds.count));
	macho->has_bounds = true;
	return NULL;
}

static struct tsym_error *need_bounds(const struct tsym_objfile *file)
{
	struct tsym_macho *macho = (struct tsym_macho *)file;
	pthread_mutex_lock(&macho->lock);
	struct tsym_error *err = macho->has_bounds ? NULL : list_bounds(macho);
	pthread_mutex_unlock(&macho->lock);
	return err;
}

// Empty if nothing in the section begins by `address`.
static struct tsym_function_range range_around(const struct tsym_macho *macho,
					       const struct tsym_section *section, uint64_t address)
{
	const struct tsym_keyed *bounds = macho->bounds.items;
	size_t next = TSYM_PARTITION_POINT(i, macho->bounds.count, bounds[i].key <= address);
	if (next == 0 || !tsym_section_holds(section, bounds[next - 1].key))
		return (struct tsym_function_range){ 0 };
	bool is_last =
		next == macho->bounds.count || !tsym_section_holds(section, bounds[next].key);
	return (struct tsym_function_range){ bounds[next - 1].key,
					     is_last ? section->address + section->size
						     : bounds[next].key };
}

// There is one table. It counts as all the symbols if stripping has not removed the local ones.
struct tsym_error *tsym_macho_open_symbols(enum tsym_symbol_set set, struct tsym_symbol_list *list)
{
	const struct tsym_macho *macho = (const struct tsym_macho *)list->file;
	if ((set == TSYM_ALL_SYMBOLS) != macho->base.has_symbol_table)
		return NULL;
	TSYM_TRY(need_bounds(list->file));
	list->count = symbol_count(macho);
	list->entries = macho->symbols;
	list->names = macho->names;
	return NULL;
}

struct tsym_symbol_entry tsym_macho_symbol_at(const struct tsym_symbol_list *list, size_t index)
{
	const struct tsym_macho *macho = (const struct tsym_macho *)list->file;
	struct nlist symbol = nlist_at(macho, index);
	struct tsym_symbol_entry entry = { symbol.name, symbol.address, .section = symbol.section };
	if (!symbol.section)
		return entry;
	if (symbol.type & N_EXT)
		entry.binding =
			symbol.description & N_WEAK_DEF ? TSYM_BINDING_WEAK : TSYM_BINDING_GLOBAL;
	if (symbol.description & N_ALT_ENTRY) {
		entry.type = TSYM_SYMBOL_LABEL;
		return entry;
	}
	bool is_code = symbol.section->is_code;
	entry.type = is_code ? TSYM_SYMBOL_FUNCTION : TSYM_SYMBOL_VARIABLE;
	if (macho->base.has_symbol_table || (is_code && macho->function_starts.size))
		entry.size =
			range_around(macho, symbol.section, symbol.address).end - symbol.address;
	return entry;
}

struct tsym_error *tsym_macho_function_at(const struct tsym_objfile *file, uint64_t address,
					  struct tsym_function_range *ret)
{
	const struct tsym_macho *macho = (const struct tsym_macho *)file;
	const struct tsym_section *text = file->roles[TSYM_SECTION_TEXT];
	if (!macho->function_starts.size || !tsym_section_holds(text, address))
		return NULL;
	TSYM_TRY(need_bounds(file));
	*ret = range_around(macho, text, address);
	return NULL;
}

// Each stub has an entry among the indirect symbols, which are taken off `*left`.
static struct tsym_error *add_stubs(const struct tsym_macho *macho, size_t index, size_t *left,
				    struct tsym_stubs *stubs)
{
	const struct tsym_section *section = &macho->base.sections.items[index];
	const struct tsym_macho_section *own = &macho->sections.items[index];
	struct tsym_cursor cur = tsym_cursor_over(macho->imports, false);
	tsym_cursor_take_array(&cur, own->first_import, sizeof(uint32_t));
	for (uint64_t i = 0; own->stub_size && i < section->size / own->stub_size && *left; i++) {
		--*left;
		uint32_t symbol = tsym_cursor_u32(&cur);
		if (cur.failed)
			return tsym_error_input(
				"%s: %s: there are more stubs than indirect symbols",
				macho->base.path, section->name);
		uint64_t start = section->address + i * own->stub_size;
		struct tsym_stub stub = { start, start + own->stub_size,
					  nlist_at(macho, symbol).name };
		if (stub.name[0])
			TSYM_TRY(tsym_stubs_add(stubs, stub, TSYM_APPLE_STUB_PREFIX, ""));
	}
	return NULL;
}

struct tsym_error *tsym_macho_list_stubs(const struct tsym_objfile *binary,
					 const struct tsym_objfile *debug, struct tsym_stubs *stubs)
{
	const struct tsym_macho *macho = (const struct tsym_macho *)binary;
	size_t left = macho->imports.size / sizeof(uint32_t);
	for (size_t i = 0; i < binary->sections.count; i++) {
		if (binary->sections.items[i].holds_stubs)
			TSYM_TRY(add_stubs(macho, i, &left, stubs));
	}
	return NULL;
}
