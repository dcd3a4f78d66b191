// Writes a snapshot in Chromium's layout of 2012: a list like that of `nm -n` for each binary.
#include <errno.h>

#include "base/format.h"
#include "base/sort.h"
#include "codec/text.h"
#include "objfile/symbols.h"
#include "symbols/demangle/demangle.h"
#include "symbols/snapshot/format.h"
#include "symbols/snapshot/name_list.h"
#include "symbols/snapshot/write.h"

struct extent {
	uint64_t end;
	char type; // nm's letter
};

// The places where symbols begin. The engine says which alias names each of them.
struct listing {
	const struct tsym_objfile *file; // the file that has the symbols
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

// Code without a size, as assembly often is, reaches to the next symbol of a full table.
static struct extent extent_of(struct tsym_symbol_entry symbol, enum tsym_symbol_set set)
{
	const struct tsym_section *section = symbol.section;
	const char *types = section->is_code					      ? "Tt"
			    : !section->is_writable				      ? "Rr"
			    : tsym_span_ends_with(tsym_span_of(section->name), "bss") ? "Bb"
										      : "Dd";
	bool is_open = section->is_code && symbol.size == 0 && set == TSYM_ALL_SYMBOLS;
	return (struct extent){
		.end = is_open ? section->address + section->size : symbol.address + symbol.size,
		.type = types[symbol.binding == TSYM_BINDING_LOCAL],
	};
}

static struct tsym_error *list_symbols(struct listing *listing, enum tsym_symbol_set set)
{
	struct tsym_symbol_list symbols;
	TSYM_TRY(tsym_symbol_list_open(listing->file, set, &symbols));
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	for (size_t i = 0; i < symbols.count; i++) {
		struct tsym_symbol_entry symbol = tsym_symbol_list_at(&symbols, i);
		if (symbol.section && symbol.section->is_loaded)
			TSYM_TRY_ALLOC(
				TSYM_VECTOR_PUSH(&order, (struct tsym_keyed){ symbol.address, i }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));

	for (size_t i = 0; i < order.count;) {
		struct tsym_symbol_entry largest =
			tsym_symbol_list_at(&symbols, order.items[i].value);
		for (i++; i < order.count && order.items[i].key == largest.address; i++) {
			struct tsym_symbol_entry alias =
				tsym_symbol_list_at(&symbols, order.items[i].value);
			largest = alias.size >= largest.size ? alias : largest;
		}
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&listing->starts, largest.address) &&
			       TSYM_VECTOR_PUSH(&listing->extents, extent_of(largest, set)));
	}
	return NULL;
}

static struct tsym_error *make_listing(struct listing *listing, struct tsym_module *module)
{
	struct tsym_objfile *debug;
	TSYM_TRY(tsym_module_debug_file(module, &debug));
	if (debug && debug->has_symbol_table)
		listing->file = debug;
	TSYM_TRY(list_symbols(listing, listing->file->has_symbol_table ? TSYM_ALL_SYMBOLS
								       : TSYM_DYNAMIC_SYMBOLS));

	struct tsym_name_request request = { .kind = TSYM_ADDRESS_LINKED,
					     .addresses = listing->starts.items,
					     .count = listing->starts.count,
					     .data = true };
	return tsym_module_name(module, &request, &listing->names);
}

static void put_line(struct tsym_buffer *out, const struct listing *listing, uint64_t address,
		     char type, struct tsym_span name)
{
	tsym_put_hex(out, address, 2 * (int)tsym_objfile_address_size(listing->file));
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
	struct tsym_objfile *file;
	TSYM_TRY(tsym_module_binary(binary->module, &file));
	if (!file) {
		tsym_report(reporter, TSYM_WARNING, "%s is not at hand, and is not saved",
			    binary->spec->path);
		return NULL;
	}
	TSYM_SCOPED(listing) listing = { .file = file };
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(make_listing(&listing, binary->module));
	TSYM_TRY(put_listing(&text, &listing));

	const struct tsym_module_spec *spec = binary->spec;
	TSYM_AUTO_FREE char *key =
		tsym_format("%s%s", spec->path, spec->deleted ? TSYM_DELETED_SUFFIX : "");
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	tsym_put_safe_file_name(&name, spec->path);
	tsym_put_format(&name, ".%zu.nm", json_object_size(index) + 1);
	TSYM_TRY_ALLOC(key && tsym_buffer_text(&name));

	json_t *entry =
		json_pack("{s:s s:s s:b}", "file", name.data, "format", "bsd", "mangled", 0);
	TSYM_TRY_ALLOC(entry);
	errno = 0;
	if (json_object_get(index, key))
		json_decref(entry);
	else if (json_object_set_new(index, key, entry) == 0)
		return tsym_folder_add(folder, name.data, tsym_buffer_span(&text));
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
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(tsym_put_index(&text, index));
	TSYM_TRY(tsym_folder_add(folder, TSYM_NM_JSON_NAME, tsym_buffer_span(&text)));
	return tsym_folder_commit(folder);
}
