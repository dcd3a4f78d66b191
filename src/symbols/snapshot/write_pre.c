// Writes a snapshot in Chromium's layout of 2012: a list like that of `nm -n` for each binary.
#include <errno.h>

#include "base/format.h"
#include "base/sort.h"
#include "codec/text.h"
#include "elf/symbols.h"
#include "symbols/demangle.h"
#include "symbols/snapshot/format.h"
#include "symbols/snapshot/name_list.h"
#include "symbols/snapshot/write.h"

struct extent {
	uint64_t end;
	char type; // nm's letter
};

// The places where symbols begin. The engine says which alias names each of them.
struct listing {
	const struct tsym_elf *elf; // the file that has the symbols
	TSYM_VECTOR(uint64_t) starts;
	TSYM_VECTOR(struct extent) extents;
	struct tsym_names names;
};

static void listing_deinit(struct listing *listing)
{
	TSYM_VECTOR_DEINIT(&listing->starts);
	TSYM_VECTOR_DEINIT(&listing->extents);
	tsym_names_deinit(&listing->names);
}

static bool has_place(const struct tsym_elf *elf, struct tsym_elf_symbol symbol)
{
	return symbol.section != SHN_UNDEF && symbol.section < elf->sections.count &&
	       (elf->sections.items[symbol.section].flags & SHF_ALLOC) && symbol.type != STT_TLS &&
	       symbol.type != STT_SECTION && symbol.name[0] != '$';
}

static uint64_t start_of(const struct tsym_elf *elf, struct tsym_elf_symbol symbol)
{
	bool has_thumb_bit = elf->machine == EM_ARM && symbol.type == STT_FUNC;
	return has_thumb_bit ? symbol.value & ~UINT64_C(1) : symbol.value;
}

// Code without a size, as assembly often is, reaches to the next symbol of a full table.
static struct extent extent_of(const struct tsym_elf *elf, struct tsym_elf_symbol symbol,
			       bool is_full_table)
{
	const struct tsym_elf_section *section = &elf->sections.items[symbol.section];
	bool is_code = section->flags & SHF_EXECINSTR;
	const char *types = is_code				 ? "Tt"
			    : !(section->flags & SHF_WRITE)	 ? "Rr"
			    : strcmp(section->name, ".bss") == 0 ? "Bb"
								 : "Dd";
	bool is_open = is_code && symbol.size == 0 && is_full_table;
	return (struct extent){
		.end = is_open ? section->address + section->size
			       : start_of(elf, symbol) + symbol.size,
		.type = types[symbol.binding == STB_LOCAL],
	};
}

static struct tsym_error *list_symbols(struct listing *listing, struct tsym_elf_section *table)
{
	struct tsym_elf_symbols symbols;
	TSYM_TRY(tsym_elf_symbols_open(listing->elf, table, &symbols));
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	for (size_t i = 0; i < symbols.count; i++) {
		struct tsym_elf_symbol symbol = tsym_elf_symbol_at(&symbols, i);
		struct tsym_keyed place = { start_of(listing->elf, symbol), i };
		if (has_place(listing->elf, symbol))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&order, place));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));

	for (size_t i = 0; i < order.count;) {
		uint64_t start = order.items[i].key;
		struct tsym_elf_symbol largest = { 0 };
		for (; i < order.count && order.items[i].key == start; i++) {
			struct tsym_elf_symbol alias =
				tsym_elf_symbol_at(&symbols, order.items[i].value);
			largest = alias.size >= largest.size ? alias : largest;
		}
		struct extent extent = extent_of(listing->elf, largest, table->type == SHT_SYMTAB);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&listing->starts, start) &&
			       TSYM_VECTOR_PUSH(&listing->extents, extent));
	}
	return NULL;
}

static struct tsym_error *make_listing(struct listing *listing, struct tsym_module *module)
{
	struct tsym_elf *debug;
	TSYM_TRY(tsym_module_debug_file(module, &debug));
	if (debug && tsym_elf_find_section_of_type(debug, SHT_SYMTAB))
		listing->elf = debug;
	struct tsym_elf_section *table = tsym_elf_find_section_of_type(listing->elf, SHT_SYMTAB);
	if (!table)
		table = tsym_elf_find_section_of_type(listing->elf, SHT_DYNSYM);
	if (table)
		TSYM_TRY(list_symbols(listing, table));

	struct tsym_name_request request = { .kind = TSYM_ADDRESS_ELF,
					     .addresses = listing->starts.items,
					     .count = listing->starts.count,
					     .data = true };
	return tsym_module_name(module, &request, &listing->names);
}

static void put_line(struct tsym_buffer *out, const struct listing *listing, uint64_t address,
		     char type, struct tsym_span name)
{
	tsym_put_hex(out, address, 2 * (int)tsym_elf_address_size(listing->elf));
	tsym_put_span(out, (struct tsym_span){ (char[]){ ' ', type, ' ' }, 3 });
	tsym_put_printable(out, name);
	tsym_put_char(out, '\n');
}

// The format has no sizes, so a mark stands wherever a gap follows a symbol.
static struct tsym_error *put_listing(struct tsym_buffer *out, const struct listing *listing)
{
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	uint64_t end = 0;
	for (size_t i = 0; i < listing->starts.count; i++) {
		const struct tsym_answer *answer = &listing->names.answers.items[i];
		uint64_t start = listing->starts.items[i];
		struct extent extent = listing->extents.items[i];
		if (answer->miss || !answer->has_start || answer->start != start ||
		    extent.end <= start)
			continue;
		if (end && end < start)
			put_line(out, listing, end, TSYM_END_MARK, TSYM_SPAN(TSYM_END_NAME));
		name.size = 0;
		tsym_put_function_name(&name,
				       listing->names.frames.items[answer->first_frame].function,
				       TSYM_NAME_BINUTILS_AUTO);
		put_line(out, listing, start, extent.type, tsym_buffer_span(&name));
		end = extent.end;
	}
	if (end)
		put_line(out, listing, end, TSYM_END_MARK, TSYM_SPAN(TSYM_END_NAME));
	TSYM_TRY_ALLOC(!out->failure && !name.failure);
	return NULL;
}

static struct tsym_error *add_binary(struct tsym_folder *folder, json_t *index,
				     const struct tsym_pre_binary *binary,
				     const struct tsym_reporter *reporter)
{
	struct tsym_elf *elf;
	TSYM_TRY(tsym_module_binary(binary->module, &elf));
	if (!elf) {
		tsym_report(reporter, TSYM_WARNING, "%s is not at hand, and is not saved",
			    binary->spec->path);
		return NULL;
	}
	TSYM_SCOPED(listing) listing = { .elf = elf };
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(make_listing(&listing, binary->module));
	TSYM_TRY(put_listing(&text, &listing));

	const struct tsym_module_spec *spec = binary->spec;
	TSYM_AUTO_FREE char *key =
		tsym_format("%s%s", spec->path, spec->deleted ? TSYM_DELETED_SUFFIX : "");
	TSYM_SCOPED(tsym_buffer) file = { 0 };
	tsym_put_safe_file_name(&file, spec->path);
	tsym_put_format(&file, ".%zu.nm", json_object_size(index) + 1);
	TSYM_TRY_ALLOC(key && tsym_buffer_text(&file));

	json_t *entry =
		json_pack("{s:s s:s s:b}", "file", file.data, "format", "bsd", "mangled", 0);
	TSYM_TRY_ALLOC(entry);
	errno = 0;
	if (json_object_get(index, key))
		json_decref(entry);
	else if (json_object_set_new(index, key, entry) == 0)
		return tsym_folder_add(folder, file.data, tsym_buffer_span(&text));
	TSYM_TRY_ALLOC(errno != ENOMEM);
	tsym_report(reporter, TSYM_WARNING,
		    "%s is left out: " TSYM_NM_JSON_NAME " needs paths to be distinct and UTF-8",
		    key);
	return NULL;
}

struct tsym_error *tsym_pre_write(const char *path, struct tsym_span maps,
				  const struct tsym_pre_binary *binaries, size_t count,
				  const struct tsym_reporter *reporter)
{
	json_auto_t *index = json_object();
	TSYM_TRY_ALLOC(index);
	TSYM_AUTO(tsym_folder) folder = NULL;
	TSYM_TRY(tsym_folder_create(path, &folder));
	TSYM_TRY(tsym_folder_add(folder, TSYM_MAPS_NAME, maps));
	for (size_t i = 0; i < count; i++)
		TSYM_TRY(add_binary(folder, index, &binaries[i], reporter));
	TSYM_TRY(tsym_folder_add_index(folder, TSYM_NM_JSON_NAME, index));
	return tsym_folder_commit(folder);
}
