#include "symbols/tables/cache_entry.h"

#include "base/intern.h"

// As a number, so that a machine of the other byte order does not take it.
#define MAGIC (UINT64_C(0x5453594d43414300) + TSYM_CACHE_VERSION)

struct stored_ranges {
	struct tsym_extent starts, values;
};

struct stored_strings {
	struct tsym_extent text, offsets;
};

struct tsym_cache_trailer {
	struct tsym_cache_summary summary;
	struct tsym_extent source;
	struct stored_ranges symbol_ranges;
	struct tsym_extent symbols;
	struct stored_strings symbol_names;
	struct stored_ranges unit_index;
	struct tsym_extent units; // an extent for each; empty if it is not stored
	struct stored_strings strings;
	uint64_t magic;
};

static const void *read_array(struct tsym_checked_file *file, struct tsym_extent extent,
			      size_t count, size_t item_size)
{
	file->damaged |= extent.offset % sizeof(uint64_t) != 0 || extent.size != count * item_size;
	return tsym_checked_file_read(file, extent);
}

struct tsym_error *tsym_cache_entry_open(const char *path, struct tsym_cache_entry *entry)
{
	TSYM_TRY(tsym_checked_file_open(path, &entry->file));
	const struct tsym_cache_trailer *trailer =
		tsym_checked_file_trailer(&entry->file, sizeof(*trailer));
	if (trailer && trailer->magic == MAGIC &&
	    trailer->summary.key.build_id.size <= TSYM_BUILD_ID_MAX) {
		entry->trailer = trailer;
		entry->summary = trailer->summary;
		entry->source.data = tsym_checked_file_read(&entry->file, trailer->source);
		entry->source.size = trailer->source.size;
	}
	if (entry->source.data)
		return NULL;
	tsym_cache_entry_deinit(entry);
	return tsym_error_input("%s: damaged, or from another version", path);
}

static struct tsym_range_map read_ranges(struct tsym_checked_file *file,
					 struct stored_ranges stored)
{
	size_t count = stored.starts.size / sizeof(uint64_t);
	return (struct tsym_range_map){ read_array(file, stored.starts, count, sizeof(uint64_t)),
					read_array(file, stored.values, count, sizeof(uint32_t)),
					count };
}

static struct tsym_string_view read_strings(struct tsym_checked_file *file,
					    struct stored_strings stored)
{
	size_t count = TSYM_MAX(stored.offsets.size / sizeof(uint32_t), 1);
	return (struct tsym_string_view){
		.count = count - 1,
		.file = file,
		.text = stored.text,
		.offsets = read_array(file, stored.offsets, count, sizeof(uint32_t)),
	};
}

bool tsym_cache_entry_view(struct tsym_cache_entry *entry, struct tsym_tables_view *view)
{
	const struct tsym_cache_trailer *trailer = entry->trailer;
	struct tsym_checked_file *file = &entry->file;
	view->functions.ranges = read_ranges(file, trailer->symbol_ranges);
	view->functions.names = read_strings(file, trailer->symbol_names);
	view->functions.symbols = read_array(file, trailer->symbols, view->functions.names.count,
					     sizeof(struct tsym_symbol));
	view->unit_index = read_ranges(file, trailer->unit_index);
	view->unit_count = trailer->units.size / sizeof(struct tsym_extent);
	entry->units =
		read_array(file, trailer->units, view->unit_count, sizeof(struct tsym_extent));
	view->strings = read_strings(file, trailer->strings);
	return !file->damaged;
}

bool tsym_cache_entry_unit(struct tsym_cache_entry *entry, uint32_t index,
			   struct tsym_unit_table *ret)
{
	struct tsym_extent extent = entry->units[index];
	const char *bytes = extent.size ? read_array(&entry->file, extent, extent.size, 1) : NULL;
	return bytes && tsym_unit_table_view((struct tsym_span){ bytes, extent.size }, ret);
}

void tsym_cache_entry_deinit(struct tsym_cache_entry *entry)
{
	tsym_checked_file_deinit(&entry->file);
	*entry = (struct tsym_cache_entry){ 0 };
}

static struct stored_ranges write_ranges(struct tsym_checked_writer *writer,
					 struct tsym_range_map map)
{
	struct stored_ranges stored;
	stored.starts = tsym_checked_writer_add(writer, TSYM_BYTES_OF_ARRAY(map.starts, map.count));
	stored.values = tsym_checked_writer_add(writer, TSYM_BYTES_OF_ARRAY(map.values, map.count));
	return stored;
}

static struct tsym_error *write_strings(struct tsym_checked_writer *writer,
					const struct tsym_string_view *strings,
					struct stored_strings *ret)
{
	TSYM_AUTO_FREE uint32_t *offsets = calloc(strings->count + 1, sizeof(*offsets));
	TSYM_TRY_ALLOC(offsets);
	struct tsym_extent text = tsym_checked_writer_add(writer, (struct tsym_span){ 0 });
	for (size_t i = 0; i < strings->count; i++) {
		struct tsym_span with_nul = { strings->texts[i].data, strings->texts[i].size + 1 };
		tsym_checked_writer_extend(writer, &text, with_nul);
		if (text.size > UINT32_MAX)
			return tsym_error_input("the names take more than 4 GiB");
		offsets[i + 1] = (uint32_t)text.size;
	}
	ret->text = text;
	ret->offsets =
		tsym_checked_writer_add(writer, TSYM_BYTES_OF_ARRAY(offsets, strings->count + 1));
	return NULL;
}

static struct tsym_error *write_units(struct tsym_checked_writer *writer,
				      const struct tsym_tables_view *view, struct tsym_extent *ret)
{
	TSYM_AUTO_FREE struct tsym_extent *extents = calloc(view->unit_count + 1, sizeof(*extents));
	TSYM_TRY_ALLOC(extents);
	for (size_t i = 0; i < view->unit_count; i++)
		extents[i] = tsym_checked_writer_add(writer, view->units[i].bytes);
	*ret = tsym_checked_writer_add(writer, TSYM_BYTES_OF_ARRAY(extents, view->unit_count));
	return NULL;
}

struct tsym_error *tsym_cache_entry_write(const char *path, uint64_t most_bytes,
					  const struct tsym_cache_summary *summary,
					  const char *source, const struct tsym_tables_view *view)
{
	TSYM_SCOPED(tsym_checked_writer) writer;
	TSYM_TRY(tsym_checked_writer_init(&writer, path, most_bytes));

	const struct tsym_symbol_view *functions = &view->functions;
	struct tsym_cache_trailer trailer = { *summary, .magic = MAGIC };
	TSYM_TRY(write_units(&writer, view, &trailer.units));
	TSYM_TRY(write_strings(&writer, &view->strings, &trailer.strings));
	TSYM_TRY(write_strings(&writer, &functions->names, &trailer.symbol_names));
	trailer.symbols = tsym_checked_writer_add(
		&writer, TSYM_BYTES_OF_ARRAY(functions->symbols, functions->names.count));
	trailer.symbol_ranges = write_ranges(&writer, functions->ranges);
	trailer.unit_index = write_ranges(&writer, view->unit_index);
	trailer.source = tsym_checked_writer_add(&writer, tsym_span_of(source));
	return tsym_checked_writer_finish(&writer, TSYM_BYTES_OF(trailer));
}
