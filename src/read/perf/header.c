// The start of a perf.data file, and the sections that it points to.
#include <inttypes.h>

#include "read/perf/recording.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FEATURELESS_HEADER_SIZE 72
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE ((size_t)16)
#define LARGEST_SECTION ((uint64_t)256 << 20)
#define MOST_IDS_BYTES LARGEST_SECTION // of all events together

struct section {
	uint64_t offset, size;
};

struct file {
	struct tsym_perf_recording *recording;
	struct tsym_input *input;
	uint64_t attr_entry_size;
	struct section attrs, data;
	uint64_t features[PERF_FEATURE_COUNT / 64];
};

bool tsym_perf_has_magic(struct tsym_span start)
{
	return tsym_span_starts_with(start, "PERFILE2") ||
	       tsym_span_starts_with(start, "2ELIFREP") || tsym_span_starts_with(start, "PERFFILE");
}

static struct section take_section(struct tsym_cursor *cur)
{
	struct section section = { .offset = tsym_cursor_u64(cur) };
	section.size = tsym_cursor_u64(cur);
	return section;
}

// The cursor has failed if the file does not hold the whole section.
static struct tsym_error *load(const struct file *file, struct section section,
			       struct tsym_buffer *space, struct tsym_cursor *ret)
{
	*ret = (struct tsym_cursor){ .data = (const uint8_t *)"", .failed = true };
	if (section.size > LARGEST_SECTION || section.offset > INT64_MAX - LARGEST_SECTION)
		return NULL;

	// A size that the file cannot back must not cost memory.
	char last;
	size_t got = 0;
	if (section.size)
		TSYM_TRY(tsym_input_read_at(file->input, section.offset + section.size - 1, &last,
					    1, &got));
	if (section.size && !got)
		return NULL;

	char *bytes = tsym_buffer_reserve(space, section.size);
	TSYM_TRY_ALLOC(bytes);
	TSYM_TRY(tsym_input_read_at(file->input, section.offset, bytes, section.size, &got));
	if (got == section.size)
		*ret = tsym_cursor_over((struct tsym_span){ bytes, got },
					file->recording->big_endian);
	return NULL;
}

static struct tsym_error *fault_at(const struct file *file, uint64_t offset, struct tsym_error *err)
{
	return tsym_error_wrap(err, "%s: offset 0x%" PRIx64, file->input->name, offset);
}

static struct tsym_error *read_attrs(const struct file *file)
{
	TSYM_SCOPED(tsym_buffer) attr_space = { 0 };
	TSYM_SCOPED(tsym_buffer) id_space = { 0 };
	struct tsym_cursor entries, ids;
	TSYM_TRY(load(file, file->attrs, &attr_space, &entries));

	uint64_t id_bytes = 0;
	do {
		uint64_t offset = file->attrs.offset + entries.pos;
		struct tsym_span attr =
			tsym_cursor_span(&entries, file->attr_entry_size - SECTION_SIZE);
		struct section id_section = take_section(&entries);
		TSYM_TRY(load(file, id_section, &id_space, &ids));
		id_bytes += ids.size;
		if (entries.failed || ids.failed || id_bytes > MOST_IDS_BYTES)
			return fault_at(
				file, offset,
				tsym_error_input("the list of events is cut off or damaged"));
		struct tsym_error *err = tsym_perf_events_add(
			&file->recording->events, tsym_cursor_over(attr, entries.big_endian), ids);
		if (err)
			return fault_at(file, offset, err);
	} while (tsym_cursor_left(&entries));
	return NULL;
}

static bool has_feature(const struct file *file, unsigned feature)
{
	return file->features[feature / 64] >> feature % 64 & 1;
}

// The bitmap is an array of the recorder's longs. Every perf sets the host name's bit, which shows
// whether a big-endian one had 32 bits.
static void take_feature_bits(struct file *file, struct tsym_cursor *header)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(file->features); i++)
		file->features[i] = tsym_cursor_u64(header);
	if (!header->big_endian || has_feature(file, PERF_FEATURE_HOSTNAME) ||
	    !has_feature(file, PERF_FEATURE_HOSTNAME + 32))
		return;
	for (size_t i = 0; i < TSYM_COUNT_OF(file->features); i++)
		file->features[i] = file->features[i] << 32 | file->features[i] >> 32;
}

// `slot` is the offset of the feature's entry in the table that follows the records.
static struct tsym_error *read_feature(const struct file *file, unsigned feature, uint64_t slot,
				       bool *whole_ret)
{
	TSYM_SCOPED(tsym_buffer) space = { 0 };
	struct tsym_cursor cur;
	TSYM_TRY(load(file, (struct section){ slot, SECTION_SIZE }, &space, &cur));
	struct section section = take_section(&cur);
	bool is_used = tsym_perf_feature_is_used(feature) ||
		       tsym_simpleperf_feature_is_used(feature) || feature == TSYM_OWN_FEATURE;
	bool has_formats = feature == PERF_FEATURE_TRACING_DATA &&
			   file->recording->reading->options.gives_fields;
	if (!is_used && !has_formats && section.size) // only see that its end is there
		section = (struct section){ section.offset + section.size - 1, 1 };
	if (!cur.failed)
		TSYM_TRY(load(file, section, &space, &cur));
	if (has_formats)
		tsym_put_span(&file->recording->tracepoints.data, tsym_cursor_span(&cur, cur.size));
	TSYM_TRY(tsym_perf_read_feature(&file->recording->host, &file->recording->events, feature,
					&cur));
	TSYM_TRY(tsym_simpleperf_read_feature(file->recording, feature, section.offset, &cur));
	if (feature == TSYM_OWN_FEATURE)
		TSYM_TRY(tsym_own_names_read(&file->recording->own_names, file->recording->reading,
					     &cur));
	*whole_ret = !cur.failed;
	return NULL;
}

static struct tsym_error *read_features(const struct file *file, uint64_t table)
{
	bool all_whole = true;
	uint64_t slot = table;
	for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!has_feature(file, feature))
			continue;
		bool whole;
		TSYM_TRY(read_feature(file, feature, slot, &whole));
		all_whole &= whole;
		slot += SECTION_SIZE;
	}
	if (!all_whole)
		tsym_report(file->recording->reading->reporter, TSYM_DAMAGE,
			    "%s: offset 0x%" PRIx64
			    ": the tables at the end are cut off or damaged, "
			    "so build IDs, event names and symbols may be missing",
			    file->input->name, table);
	return NULL;
}

static struct tsym_error *read_file_header(struct file *file, uint64_t header_size,
					   struct tsym_perf_layout *ret)
{
	TSYM_SCOPED(tsym_buffer) space = { 0 };
	struct tsym_cursor header;
	TSYM_TRY(load(file, (struct section){ 0, TSYM_MIN(header_size, FILE_HEADER_SIZE) }, &space,
		      &header));
	tsym_cursor_take(&header, PIPE_HEADER_SIZE);
	file->attr_entry_size = tsym_cursor_u64(&header);
	file->attrs = take_section(&header);
	file->data = take_section(&header);
	take_section(&header); // the names of tracepoints, in the oldest files
	if (header_size >= FILE_HEADER_SIZE)
		take_feature_bits(file, &header);

	*ret = (struct tsym_perf_layout){ .data_start = file->data.offset };
	if (header.failed || file->data.offset < header_size ||
	    __builtin_add_overflow(file->data.offset, file->data.size, &ret->data_end))
		return fault_at(file, 0, tsym_error_input("the header is cut off or damaged"));
	TSYM_TRY(read_attrs(file));
	ret->is_part_of_directory = has_feature(file, PERF_FEATURE_DIRECTORY);
	if (file->data.size)
		return read_features(file, ret->data_end);

	ret->data_end = UINT64_MAX;
	tsym_report(file->recording->reading->reporter, TSYM_DAMAGE,
		    "%s: the recorder was killed or is still running, so the result is partial and "
		    "the table of build IDs is missing",
		    file->input->name);
	return NULL;
}

static bool is_header_size(uint64_t size)
{
	return size == PIPE_HEADER_SIZE || size == FEATURELESS_HEADER_SIZE ||
	       (size >= FILE_HEADER_SIZE && size <= PERF_LARGEST_RECORD);
}

struct tsym_error *tsym_perf_read_header(struct tsym_perf_recording *recording,
					 struct tsym_input *input, struct tsym_perf_layout *ret)
{
	struct file file = { recording, input };
	TSYM_TRY(tsym_input_fill(input, PIPE_HEADER_SIZE));
	if (!tsym_perf_has_magic(input->window))
		return fault_at(&file, 0, tsym_error_input("not a perf.data file"));

	// The first version's magic is the same in both byte orders, so go by the size.
	struct tsym_cursor start = tsym_cursor_over(input->window, false);
	uint64_t header_size = tsym_perf_word_at(start, MAGIC_SIZE);
	recording->big_endian = !is_header_size(header_size);
	if (recording->big_endian)
		header_size = __builtin_bswap64(header_size);
	if (!is_header_size(header_size))
		return fault_at(&file, MAGIC_SIZE,
				tsym_error_input("the header is cut off or damaged"));

	if (header_size == PIPE_HEADER_SIZE) {
		*ret = (struct tsym_perf_layout){ PIPE_HEADER_SIZE, UINT64_MAX };
		tsym_input_consume(input, PIPE_HEADER_SIZE);
		return NULL;
	}
	if (!input->is_seekable)
		TSYM_TRY(tsym_input_make_seekable(input));
	TSYM_TRY(read_file_header(&file, header_size, ret));
	return tsym_input_seek(input, ret->data_start);
}
