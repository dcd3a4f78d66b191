#include "record/names_section.h"

#include <zstd.h>

#include "base/sort.h"
#include "pipeline/trace/jit_frames.h"
#include "pipeline/trace/naming.h"
#include "read/perf/own.h"

#define LEVEL 3

// A location as it was sampled. Naming moves inherited JIT code to the parent's module and time.
struct entry {
	uint32_t key, location;
	uint64_t address;
	struct tsym_period period;
};

struct section {
	const struct tsym_profile *profile;
	TSYM_VECTOR(struct entry) entries;
	struct tsym_intern strings;
	struct tsym_buffer tables, text;
};

static void section_deinit(struct section *section)
{
	TSYM_VECTOR_DEINIT(&section->entries);
	tsym_intern_deinit(&section->strings);
	tsym_buffer_deinit(&section->tables);
	tsym_buffer_deinit(&section->text);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return TSYM_COMPARE(a->key, b->key) ?: TSYM_COMPARE(a->address, b->address) ?: TSYM_COMPARE(a->location, b->location);
}

static struct tsym_error *list_entries(struct section *section, const struct tsym_loader *loader)
{
	const struct tsym_profile *profile = section->profile;
	TSYM_SCOPED(tsym_map) keys = { 0 }; // by module
	for (uint32_t id = 0; id < profile->locations.count; id++) {
		const struct tsym_location *location = &profile->locations.items[id];
		const struct tsym_module_spec *spec =
			&profile->modules.items[location->module].spec;
		if (spec->kind == TSYM_MODULE_NONE || spec->kind == TSYM_MODULE_FOREIGN ||
		    spec->kind == TSYM_MODULE_KERNEL_CODE)
			continue;
		struct entry entry = { tsym_map_get(&keys, location->module), id, location->address,
				       tsym_loader_period_of(loader, id) };
		if (entry.key == TSYM_NO_ID) {
			section->text.size = 0;
			tsym_put_own_key(&section->text, spec);
			TSYM_TRY(tsym_buffer_check(&section->text));
			TSYM_TRY_ALLOC(tsym_intern_add(&section->strings,
						       tsym_buffer_span(&section->text),
						       &entry.key) &&
				       tsym_map_put(&keys, location->module, entry.key));
		}
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&section->entries, entry));
	}
	TSYM_VECTOR_SORT(&section->entries, compare_entries);
	return NULL;
}

static void put_u32(struct tsym_buffer *out, size_t value)
{
	uint32_t narrow = (uint32_t)value;
	tsym_put_span(out, TSYM_BYTES_OF(narrow));
}

static struct tsym_error *put_string(struct section *section, struct tsym_span text)
{
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&section->strings, text, &id));
	put_u32(&section->tables, id);
	return NULL;
}

static struct tsym_error *put_entry(struct section *section, const struct entry *entry)
{
	const struct tsym_profile *profile = section->profile;
	const struct tsym_location *location = &profile->locations.items[entry->location];
	const struct tsym_location_symbol *symbol = &profile->symbols.items[entry->location];
	const uint64_t words[] = { entry->address, symbol->address - entry->address,
				   symbol->start ? symbol->address - symbol->start : UINT64_MAX,
				   entry->period.first, entry->period.last };
	uint32_t count = location->miss ? 0 : location->line_count;
	tsym_put_span(&section->tables, TSYM_BYTES_OF(words));
	TSYM_TRY(put_string(section,
			    tsym_span_of(location->miss ? tsym_miss_key(location->miss) : "")));
	put_u32(&section->tables, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct tsym_line *line = &profile->lines.items[location->first_line + i];
		TSYM_TRY(put_string(section, tsym_profile_string(profile, line->raw_name)));
		TSYM_TRY(put_string(section, tsym_profile_string(profile, line->file)));
		put_u32(&section->tables, line->number);
	}
	return NULL;
}

static struct tsym_error *put_tables(struct section *section)
{
	const struct entry *entries = section->entries.items;
	for (size_t first = 0, end = 0; first < section->entries.count; first = end) {
		while (end < section->entries.count && entries[end].key == entries[first].key)
			end++;
		put_u32(&section->tables, entries[first].key);
		put_u32(&section->tables, end - first);
		for (size_t i = first; i < end; i++)
			TSYM_TRY(put_entry(section, &entries[i]));
	}
	return tsym_buffer_check(&section->tables);
}

static struct tsym_error *put_packed(struct tsym_buffer *out, struct tsym_span body)
{
	if (body.size > TSYM_OWN_LARGEST_NAMES)
		return tsym_error_input("they take more than %zu MiB",
					TSYM_OWN_LARGEST_NAMES >> 20);
	const uint64_t version = TSYM_OWN_VERSION;
	tsym_put_text(out, TSYM_OWN_MAGIC);
	tsym_put_span(out, TSYM_BYTES_OF(version));
	size_t room = ZSTD_compressBound(body.size);
	char *packed = tsym_buffer_reserve(out, room);
	TSYM_TRY_ALLOC(packed);
	size_t size = ZSTD_compress(packed, room, body.data, body.size, LEVEL);
	TSYM_TRY_ALLOC(!ZSTD_isError(size));
	out->size += size;
	return NULL;
}

struct tsym_error *tsym_put_names_section(struct tsym_buffer *out, struct tsym_loader *loader)
{
	TSYM_SCOPED(section) section = { loader->profile };
	TSYM_TRY(list_entries(&section, loader));
	TSYM_TRY(tsym_loader_name_all(loader));
	TSYM_TRY(put_tables(&section));

	struct tsym_buffer *body = &section.text;
	body->size = 0;
	put_u32(body, tsym_intern_count(&section.strings));
	TSYM_FOR_EACH (text, &section.strings.keys) {
		put_u32(body, text->size);
		tsym_put_span(body, *text);
	}
	tsym_put_span(body, tsym_buffer_span(&section.tables));
	TSYM_TRY(tsym_buffer_check(body));
	return put_packed(out, tsym_buffer_span(body));
}
