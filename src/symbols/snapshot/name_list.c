#include "symbols/snapshot/name_list.h"

#include "base/search.h"
#include "base/sort.h"
#include "codec/lines.h"
#include "codec/maps_line.h"

struct symbol {
	uint64_t address, end;
	const char *name;
	char type; // nm's letter
};

// A section, a load segment or a mapping.
struct area {
	uint64_t address, size;
	uint64_t offset;
	bool executable;
};

typedef TSYM_VECTOR(struct area) area_vector;

struct tsym_name_list {
	const char *binary;
	bool marks_ends; // we wrote it, and it has a line wherever a symbol ends
	struct tsym_arena names;
	TSYM_VECTOR(struct symbol) symbols; // ascending, one for each address
	area_vector segments;		    // from readelf, or else from the maps
	area_vector sections;		    // from readelf
};

typedef struct tsym_error *line_reader(struct tsym_name_list *list, struct tsym_span line);

static struct tsym_error *read_lines(struct tsym_name_list *list, const char *path,
				     line_reader *read_line)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(path, &input));
	TSYM_SCOPED(tsym_lines) lines = tsym_lines_over(input);
	for (;;) {
		struct tsym_span line;
		TSYM_TRY(tsym_lines_next(&lines, &line));
		if (!line.data)
			return NULL;
		TSYM_TRY(read_line(list, line));
	}
}

// "0000000000001329 T fct_a". Undefined symbols have no address, and absolute ones no place.
static struct tsym_error *read_symbol(struct tsym_name_list *list, struct tsym_span line)
{
	struct symbol symbol = { 0 };
	if (!tsym_take_hex(&line, &symbol.address))
		return NULL;
	struct tsym_span type = tsym_span_take_word(&line), name = tsym_span_trim(line);
	if (type.size != 1 || strchr("aANn", type.data[0]) || tsym_span_starts_with(name, "$"))
		return NULL;
	symbol.type = name.size ? type.data[0] : TSYM_END_MARK;
	list->marks_ends |= type.data[0] == TSYM_END_MARK && tsym_span_is(name, TSYM_END_NAME);
	symbol.name = tsym_arena_copy(&list->names, name);
	TSYM_TRY_ALLOC(symbol.name && TSYM_VECTOR_PUSH(&list->symbols, symbol));
	return NULL;
}

static bool take_hex_word(struct tsym_span *line, uint64_t *ret)
{
	return tsym_parse_hex(tsym_span_take_word(line), ret);
}

// What follows "LOAD": offset, address, physical address, file size, memory size, flags.
static bool parse_segment(struct tsym_span line, struct area *area)
{
	uint64_t unused;
	bool parsed = take_hex_word(&line, &area->offset) && take_hex_word(&line, &area->address) &&
		      take_hex_word(&line, &unused) && take_hex_word(&line, &area->size);
	area->executable = tsym_span_find(line, "E ");
	return parsed;
}

// "[15] .text PROGBITS 0000000000001110 001110 000562 00  AX  0   0 16"
static bool parse_section(struct tsym_span line, struct area *area)
{
	tsym_span_take_until(&line, ']');
	tsym_span_take_word(&line); // the name
	tsym_span_take_word(&line); // the type
	uint64_t entry_size;
	if (!take_hex_word(&line, &area->address) || !take_hex_word(&line, &area->offset) ||
	    !take_hex_word(&line, &area->size) || !take_hex_word(&line, &entry_size))
		return false;
	struct tsym_span flags = tsym_span_take_word(&line);
	area->executable = tsym_span_find(flags, "X");
	return tsym_span_find(flags, "A") && !tsym_span_find(flags, "T");
}

static struct tsym_error *read_header(struct tsym_name_list *list, struct tsym_span line)
{
	struct area area = { 0 };
	line = tsym_span_trim(line);
	if (tsym_span_take_prefix(&line, "LOAD ") && parse_segment(line, &area))
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&list->segments, area));
	else if (tsym_span_starts_with(line, "[") && parse_section(line, &area))
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&list->sections, area));
	return NULL;
}

static struct tsym_error *read_mapping(struct tsym_name_list *list, struct tsym_span text)
{
	struct tsym_maps_line line;
	if (!tsym_maps_line_parse(text, &line) || !tsym_span_is(line.path, list->binary))
		return NULL;
	struct area area = { line.start, line.end - line.start, line.offset, line.executable };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&list->segments, area));
	return NULL;
}

static const struct area *area_at(const area_vector *areas, uint64_t address)
{
	TSYM_FOR_EACH (area, areas) {
		if (address - area->address < area->size)
			return area;
	}
	return NULL;
}

static bool is_text(const struct symbol *symbol)
{
	return symbol->type == 't' || symbol->type == 'T';
}

// Sorts the symbols. Of those at one address, keeps the last of type t or T, else the first.
static struct tsym_error *choose_symbols(struct tsym_name_list *list)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	TSYM_SCOPED_VECTOR(struct symbol) all = { list->symbols.items, list->symbols.count };
	memset(&list->symbols, 0, sizeof(list->symbols));
	for (size_t i = 0; i < all.count; i++)
		TSYM_TRY_ALLOC(
			TSYM_VECTOR_PUSH(&order, (struct tsym_keyed){ all.items[i].address, i }));
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));

	struct symbol *last = NULL;
	TSYM_FOR_EACH (place, &order) {
		const struct symbol *symbol = &all.items[place->value];
		if (!last || last->address != symbol->address) {
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&list->symbols, *symbol));
			last = &list->symbols.items[list->symbols.count - 1];
		} else if (is_text(symbol) || last->type == TSYM_END_MARK) {
			*last = *symbol;
		}
	}
	return NULL;
}

// Whether the lowest and the highest function land in executable mappings.
static bool code_fits(const struct tsym_name_list *list, uint64_t bias)
{
	const struct symbol *ends[2] = { 0 };
	TSYM_FOR_EACH (symbol, &list->symbols) {
		// A linker's label, such as etext, may lie just past the code.
		if (is_text(symbol) && !strstr(symbol->name, "etext")) {
			ends[0] = ends[0] ? ends[0] : symbol;
			ends[1] = symbol;
		}
	}
	for (size_t i = 0; i < TSYM_COUNT_OF(ends) && ends[i]; i++) {
		const struct area *area = area_at(&list->segments, ends[i]->address + bias);
		if (!area || !area->executable)
			return false;
	}
	return true;
}

// Turns mappings into segments. The file was loaded as it was linked, or was linked at 0. If the
// symbols fit neither, they are not this file's, and no segment is left.
static void remove_load_bias(struct tsym_name_list *list)
{
	if (list->segments.count == 0 || code_fits(list, 0))
		return;
	uint64_t bias = list->segments.items[0].address - list->segments.items[0].offset;
	if (!code_fits(list, bias))
		list->segments.count = 0;
	TSYM_FOR_EACH (segment, &list->segments)
		segment->address -= bias;
}

// A symbol reaches to the next one, within its section. Without sections it is known to reach that
// far only if both lie in one mapping; and what follows _init and _fini is not theirs.
static uint64_t end_of(const struct tsym_name_list *list, const struct symbol *symbol,
		       const struct symbol *next)
{
	if (next && list->marks_ends)
		return next->address;
	const struct area *section = area_at(&list->sections, symbol->address);
	if (section) {
		uint64_t end = section->address + section->size;
		return next ? TSYM_MIN(next->address, end) : end;
	}
	if (list->sections.count)
		return symbol->address;
	bool is_stub = strcmp(symbol->name, "_init") == 0 || strcmp(symbol->name, "_fini") == 0;
	const struct area *segment = area_at(&list->segments, symbol->address);
	if (next && !is_stub && segment && next->address - segment->address <= segment->size)
		return next->address;
	return symbol->address + 1;
}

struct tsym_error *tsym_name_list_read(const struct tsym_name_list_files *files,
				       struct tsym_name_list **ret)
{
	TSYM_AUTO(tsym_name_list) list = calloc(1, sizeof(*list));
	TSYM_TRY_ALLOC(list);
	list->binary = files->binary;
	TSYM_TRY(read_lines(list, files->symbols, read_symbol));
	TSYM_TRY(choose_symbols(list));
	if (files->headers)
		TSYM_TRY(read_lines(list, files->headers, read_header));
	if (list->segments.count == 0 && files->maps) {
		TSYM_TRY(read_lines(list, files->maps, read_mapping));
		remove_load_bias(list);
	}
	TSYM_FOR_EACH (symbol, &list->symbols) {
		bool is_last = symbol + 1 == list->symbols.items + list->symbols.count;
		symbol->end = end_of(list, symbol, is_last ? NULL : symbol + 1);
	}
	*ret = TSYM_MOVE(list);
	return NULL;
}

void tsym_name_list_destroy(struct tsym_name_list *list)
{
	if (!list)
		return;
	tsym_arena_deinit(&list->names);
	TSYM_VECTOR_DEINIT(&list->symbols);
	TSYM_VECTOR_DEINIT(&list->segments);
	TSYM_VECTOR_DEINIT(&list->sections);
	free(list);
}

// File offsets are asked for code only, which settles it where one page is mapped twice.
static bool to_linked_address(const struct tsym_name_list *list, enum tsym_address_kind kind,
			      uint64_t *address)
{
	if (kind == TSYM_ADDRESS_IMAGE_OFFSET)
		*address += list->segments.items[0].address - list->segments.items[0].offset;
	if (kind != TSYM_ADDRESS_FILE_OFFSET)
		return true;
	TSYM_FOR_EACH (segment, &list->segments) {
		if (segment->executable && *address - segment->offset < segment->size) {
			*address += segment->address - segment->offset;
			return true;
		}
	}
	return false;
}

static const struct symbol *symbol_at(const struct tsym_name_list *list, uint64_t address)
{
	size_t low = TSYM_PARTITION_POINT(i, list->symbols.count,
					  list->symbols.items[i].address <= address);
	const struct symbol *symbol = low ? &list->symbols.items[low - 1] : NULL;
	return symbol && address < symbol->end && symbol->type != TSYM_END_MARK ? symbol : NULL;
}

const char *tsym_name_list_find(const struct tsym_name_list *list,
				const struct tsym_name_request *request, struct tsym_answer *answer)
{
	const struct symbol *symbol = NULL;
	if (list->symbols.count == 0)
		answer->miss = TSYM_MISS_STRIPPED;
	else if (list->segments.count == 0)
		answer->miss = TSYM_MISS_WRONG_FILE;
	else if (!to_linked_address(list, request->kind, &answer->address))
		answer->miss = TSYM_MISS_OUTSIDE_FILE;
	else if (!(symbol = symbol_at(list, answer->address)))
		answer->miss = TSYM_MISS_NO_SYMBOL;
	if (!symbol)
		return NULL;
	answer->miss = TSYM_MISS_NONE;
	answer->has_start = true;
	answer->start = symbol->address;
	return symbol->name;
}
