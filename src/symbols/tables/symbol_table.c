#include "symbols/tables/symbol_table.h"

#include "base/format.h"
#include "base/sort.h"
#include "codec/inflate.h"
#include "objfile/symbols.h"
#include "symbols/names.h"
#include "symbols/tables/wrappers.h"

#define MOST_MINI_DEBUG_BYTES ((size_t)1 << 28)
#define XZ_SLOWNESS 10 // next to reading the same bytes as symbols
#define LARGE_NAMES_SIZE ((size_t)1 << 18)

struct candidate {
	const char *name;
	uint64_t start, size;
	uint64_t furthest_end; // for one of no size
	uint32_t source;
	uint8_t type, binding;
	bool is_old_version;
};

struct builder {
	struct tsym_symbol_table *table;
	enum tsym_symbol_kind kind;
	TSYM_VECTOR(struct candidate) candidates;
	TSYM_VECTOR(struct tsym_keyed) wrappers; // candidates, by the address that they jump to
	size_t next_wrapper;
	struct tsym_range_list intervals;
	uint64_t covered_until; // by the sized symbols so far
};

static void builder_deinit(struct builder *builder)
{
	TSYM_VECTOR_DEINIT(&builder->candidates);
	TSYM_VECTOR_DEINIT(&builder->wrappers);
	tsym_range_list_deinit(&builder->intervals);
}

static bool is_wanted(const struct tsym_symbol_entry *symbol, enum tsym_symbol_kind kind)
{
	const struct tsym_section *section = symbol->section;
	if (!section || !section->is_loaded || !symbol->name[0])
		return false;
	if (kind == TSYM_DATA_SYMBOLS)
		return !section->is_code && symbol->type == TSYM_SYMBOL_VARIABLE && symbol->size;
	return section->is_code && tsym_section_holds(section, symbol->address);
}

static struct candidate candidate_from(const struct tsym_symbol_entry *symbol,
				       enum tsym_symbol_set set, uint32_t source)
{
	return (struct candidate){
		.name = symbol->name,
		.start = symbol->address,
		.size = symbol->size,
		// With symbols missing, the next one does not say where this one ends.
		.furthest_end = set == TSYM_ALL_SYMBOLS
					? symbol->section->address + symbol->section->size
					: symbol->address + 1,
		.source = symbol->binding == TSYM_BINDING_LOCAL ? source : TSYM_NO_ID,
		.type = symbol->type,
		.binding = symbol->binding,
		.is_old_version = symbol->is_old_version,
	};
}

static bool store(struct tsym_symbol_table *table, struct tsym_symbol symbol, struct tsym_span name)
{
	return TSYM_VECTOR_PUSH(&table->symbols, symbol) && TSYM_VECTOR_PUSH(&table->names, name);
}

static struct tsym_error *read_symbols(struct builder *builder, const struct tsym_objfile *file,
				       enum tsym_symbol_set set)
{
	struct tsym_symbol_list symbols;
	TSYM_TRY(tsym_symbol_list_open(file, set, &symbols));
	builder->table->bytes_read += symbols.entries.size;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&builder->candidates, symbols.count));
	uint32_t source = TSYM_NO_ID;
	for (size_t i = 0; i < symbols.count; i++) {
		struct tsym_symbol_entry symbol = tsym_symbol_list_at(&symbols, i);
		if (symbol.type == TSYM_SYMBOL_SOURCE_FILE) {
			source =
				symbol.name[0] ? (uint32_t)builder->table->names.count : TSYM_NO_ID;
			struct tsym_symbol nowhere = { .source = TSYM_NO_ID };
			TSYM_TRY_ALLOC(store(builder->table, nowhere, tsym_span_of(symbol.name)));
		}
		if (is_wanted(&symbol, builder->kind))
			builder->candidates.items[builder->candidates.count++] =
				candidate_from(&symbol, set, source);
	}
	tsym_mapped_file_release(&file->file, symbols.entries);
	return NULL;
}

static struct tsym_error *read_mini_debug_info(struct builder *builder,
					       const struct tsym_objfile *file)
{
	struct tsym_symbol_table *table = builder->table;
	struct tsym_span packed;
	TSYM_TRY(tsym_section_data(file, file->roles[TSYM_SECTION_MINI_DEBUG_INFO], &packed));
	if (!packed.size)
		return NULL;

	TSYM_AUTO_FREE char *name = tsym_format("%s: .gnu_debugdata", file->path);
	TSYM_TRY_ALLOC(name);
	struct tsym_error *err = tsym_inflate_xz(packed, MOST_MINI_DEBUG_BYTES, &table->mini_bytes);
	if (err)
		return tsym_error_wrap(err, "%s", name);
	table->bytes_read += table->mini_bytes.size * XZ_SLOWNESS;
	TSYM_TRY(tsym_objfile_from_bytes(name, tsym_buffer_span(&table->mini_bytes), &table->mini));
	return read_symbols(builder, table->mini, TSYM_ALL_SYMBOLS);
}

static struct tsym_error *read_all_tables(struct builder *builder,
					  const struct tsym_objfile *binary,
					  const struct tsym_objfile *debug,
					  struct tsym_error_tally *errors)
{
	if (debug)
		TSYM_TRY(tsym_error_tally_note(errors,
					       read_symbols(builder, debug, TSYM_ALL_SYMBOLS)));
	if (!binary)
		return debug ? tsym_error_tally_note(
				       errors, read_symbols(builder, debug, TSYM_DYNAMIC_SYMBOLS))
			     : NULL;
	if (builder->candidates.count == 0)
		TSYM_TRY(tsym_error_tally_note(errors,
					       read_symbols(builder, binary, TSYM_ALL_SYMBOLS)));
	if (builder->candidates.count == 0)
		TSYM_TRY(tsym_error_tally_note(errors, read_mini_debug_info(builder, binary)));
	return tsym_error_tally_note(errors, read_symbols(builder, binary, TSYM_DYNAMIC_SYMBOLS));
}

// "memcpy@@GLIBC_2.14" is the default version of memcpy, and one "@" marks an old version.
static struct tsym_span without_version(const char *name)
{
	const char *at = strchr(name + 1, '@');
	bool is_version = at && !tsym_is_digit(at[1]) && !strpbrk(at, "/("); // not NASM's, nor Go's
	return is_version ? tsym_span_between(name, at) : tsym_span_of(name);
}

static bool is_old_version(const struct candidate *candidate, struct tsym_span name)
{
	const char *version = name.data + name.size;
	return candidate->is_old_version || (version[0] && version[1] != '@');
}

// Higher is better. Each test outweighs all those after it.
static uint64_t merit_of(const struct candidate *candidate)
{
	struct tsym_span name = without_version(candidate->name);
	uint64_t merit = candidate->size != 0;
	merit = merit << 1 | (candidate->type != TSYM_SYMBOL_LABEL);
	merit = merit << 1 | (candidate->binding != TSYM_BINDING_LOCAL);
	merit = merit << 1 | !is_old_version(candidate, name);
	merit = merit << 1 | !tsym_span_ends_with(name, ".localalias");
	merit = merit << 8 | (uint8_t)~strspn(name.data, "_");
	merit = merit << 1 | (candidate->binding != TSYM_BINDING_WEAK);
	return merit << 32 | (uint32_t)name.size;
}

static struct tsym_error *store_candidate(struct tsym_symbol_table *table,
					  const struct candidate *candidate, uint8_t sharing)
{
	struct tsym_span name = without_version(candidate->name);
	if (name.data[name.size])
		TSYM_TRY_ALLOC(name.data = tsym_arena_copy(&table->shortened_names, name));
	struct tsym_symbol symbol = { candidate->start,
				      tsym_function_size(candidate->size),
				      0,
				      candidate->size != 0,
				      candidate->type == TSYM_SYMBOL_VARIABLE,
				      candidate->binding,
				      sharing,
				      candidate->source };
	TSYM_TRY_ALLOC(store(table, symbol, name));
	return NULL;
}

static struct tsym_error *add_symbol(struct builder *builder, const struct candidate *candidate,
				     uint64_t end)
{
	struct tsym_symbol_table *table = builder->table;
	struct tsym_range interval = { candidate->start, end, (uint32_t)table->symbols.count };
	TSYM_TRY(store_candidate(table, candidate, 0));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->intervals, interval));
	if (candidate->size)
		builder->covered_until = TSYM_MAX(builder->covered_until, end);
	return NULL;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	uint64_t a_merit = merit_of(a), b_merit = merit_of(b);
	return a_merit != b_merit ? a_merit > b_merit : strcmp(a->name, b->name) < 0;
}

// Whether the symbol could be that of another function with the same code as `best`.
static bool may_be_merged_with(const struct candidate *other, const struct candidate *best)
{
	if (other->type != TSYM_SYMBOL_FUNCTION || best->type != TSYM_SYMBOL_FUNCTION ||
	    other->size != best->size || is_old_version(other, without_version(other->name)) ||
	    is_old_version(best, without_version(best->name)))
		return false;
	// One name is that of two static functions, or of one that is in both tables.
	return strcmp(other->name, best->name) != 0 ||
	       (other->source != best->source && other->source != TSYM_NO_ID &&
		best->source != TSYM_NO_ID);
}

// Call this after adding `best`.
static struct tsym_error *keep_other_names(struct builder *builder, const struct candidate *best,
					   const struct tsym_keyed *aliases, size_t count)
{
	struct tsym_symbol_table *table = builder->table;
	size_t index = table->symbols.count - 1;
	for (size_t i = 0; i < count; i++) {
		const struct candidate *other = &builder->candidates.items[aliases[i].value];
		if (other == best || !may_be_merged_with(other, best))
			continue;
		TSYM_TRY(store_candidate(table, other, TSYM_SYMBOL_IS_ALIAS));
		table->symbols.items[index].sharing = TSYM_SYMBOL_HAS_ALIASES;
	}
	for (; builder->next_wrapper < builder->wrappers.count; builder->next_wrapper++) {
		struct tsym_keyed wrapper = builder->wrappers.items[builder->next_wrapper];
		if (wrapper.key > best->start)
			break;
		if (wrapper.key < best->start)
			continue;
		TSYM_TRY(store_candidate(table, &builder->candidates.items[wrapper.value],
					 TSYM_SYMBOL_IS_ALIAS | TSYM_SYMBOL_IS_WRAPPER));
		table->symbols.items[index].sharing = TSYM_SYMBOL_HAS_ALIASES;
	}
	return NULL;
}

static struct tsym_error *find_wrappers(struct builder *builder, const struct tsym_objfile *binary)
{
	for (size_t i = 0; i < builder->candidates.count; i++) {
		const struct candidate *candidate = &builder->candidates.items[i];
		uint64_t target =
			candidate->type == TSYM_SYMBOL_FUNCTION
				? tsym_wrapper_target(binary, candidate->start, candidate->size)
				: 0;
		if (target && target != candidate->start)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->wrappers,
							(struct tsym_keyed){ target, i }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(builder->wrappers.items, builder->wrappers.count));
	return NULL;
}

// Adds the best of the symbols that start at one address. One that reaches further names the rest.
static struct tsym_error *add_aliases(struct builder *builder, const struct tsym_keyed *aliases,
				      size_t count, uint64_t next_start)
{
	const struct candidate *best = &builder->candidates.items[aliases[0].value];
	const struct candidate *longest = best;
	for (size_t i = 1; i < count; i++) {
		const struct candidate *alias = &builder->candidates.items[aliases[i].value];
		best = is_better(alias, best) ? alias : best;
		longest = alias->size > longest->size ? alias : longest;
	}
	if (longest->size > best->size)
		TSYM_TRY(add_symbol(builder, longest, longest->start + longest->size));
	if (best->size) {
		TSYM_TRY(add_symbol(builder, best, best->start + best->size));
		return keep_other_names(builder, best, aliases, count);
	}
	if (best->start < builder->covered_until) // a label inside a function
		return NULL;
	return add_symbol(builder, best, TSYM_MIN(next_start, best->furthest_end));
}

// Few of the names will be read again.
static void release_names(const struct tsym_objfile *file)
{
	struct tsym_symbol_list symbols = { 0 };
	for (int set = TSYM_ALL_SYMBOLS; set <= TSYM_DYNAMIC_SYMBOLS; set++) {
		tsym_error_destroy(tsym_symbol_list_open(file, set, &symbols));
		if (symbols.names.size >= LARGE_NAMES_SIZE)
			tsym_mapped_file_release(&file->file, symbols.names);
	}
}

struct tsym_error *tsym_symbol_table_build(struct tsym_symbol_table *table,
					   enum tsym_symbol_kind kind,
					   const struct tsym_objfile *binary,
					   const struct tsym_objfile *debug,
					   struct tsym_error_tally *errors)
{
	tsym_symbol_table_deinit(table);
	TSYM_SCOPED(builder) builder = { table, kind };
	TSYM_TRY(read_all_tables(&builder, binary, debug, errors));
	// Only DWARF tells gcc's wrappers from those in the source.
	if (kind == TSYM_CODE_SYMBOLS && binary &&
	    (tsym_objfile_has_dwarf(binary) || (debug && tsym_objfile_has_dwarf(debug))))
		TSYM_TRY(find_wrappers(&builder, binary));

	size_t count = builder.candidates.count;
	TSYM_AUTO_FREE struct tsym_keyed *order = reallocarray(NULL, count + 1, sizeof(*order));
	TSYM_TRY_ALLOC(order);
	for (size_t i = 0; i < count; i++)
		order[i] = (struct tsym_keyed){ builder.candidates.items[i].start, i };
	TSYM_TRY_ALLOC(tsym_sort_keyed(order, count));
	order[count].key = UINT64_MAX;

	for (size_t first = 0, next = 0; first < count; first = next) {
		while (next < count && order[next].key == order[first].key)
			next++;
		TSYM_TRY(add_aliases(&builder, order + first, next - first, order[next].key));
	}
	// A symbol inside another comes later, and wins.
	TSYM_TRY(
		tsym_range_store_fill(&table->ranges, &builder.intervals, TSYM_HIGHEST_VALUE_WINS));
	release_names(debug ? debug : binary);
	table->is_built = true;
	return NULL;
}

void tsym_symbol_table_deinit(struct tsym_symbol_table *table)
{
	tsym_range_store_deinit(&table->ranges);
	TSYM_VECTOR_DEINIT(&table->symbols);
	TSYM_VECTOR_DEINIT(&table->names);
	tsym_arena_deinit(&table->shortened_names);
	tsym_objfile_destroy(table->mini);
	tsym_buffer_deinit(&table->mini_bytes);
	*table = (struct tsym_symbol_table){ 0 };
}
