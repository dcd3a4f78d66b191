#include <inttypes.h>
#include <stdio.h>

#include "codec/protobuf.h"
#include "model/kernel_path.h"
#include "read/perf/recording.h"

enum feature { FEATURE_FILES = 128, FEATURE_PROTOBUF_FILES = 132, FEATURE_FIRST_RECORDS = 134 };
enum file_type { KERNEL, KERNEL_MODULE, ELF_FILE, DEX_FILE, SYMBOL_MAP };
enum file_field { PATH = 1, TYPE, LOWEST_ADDRESS, SYMBOL, DEX_INFO, ELF_INFO, MODULE_INFO };
enum symbol_field { SYMBOL_START = 1, SYMBOL_SIZE, SYMBOL_NAME };

#define NO_OFFSET UINT64_MAX
#define PROT_JIT_CODE 0x4000  // its symbols have runtime addresses
#define LINKER_PREFIX "__dl_" // on every symbol of Android's dynamic linker

struct tsym_simpleperf_file {
	const struct tsym_recorded_names *names;
	uint64_t type;
	// Where its code begins: as linked, and in the file or in a kernel module's memory.
	uint64_t lowest_address, lowest_offset;
};

// One entry of a section while it is read.
struct entry {
	struct tsym_profile *profile;
	struct tsym_span path;
	struct tsym_simpleperf_file file;
	struct tsym_recorded_names_builder builder;
};

static void entry_deinit(struct entry *entry)
{
	tsym_recorded_names_builder_deinit(&entry->builder);
}

void tsym_simpleperf_files_deinit(struct tsym_simpleperf_files *files)
{
	tsym_intern_deinit(&files->paths);
	TSYM_VECTOR_DEINIT(&files->all);
}

static struct tsym_error *add_symbol(struct entry *entry, uint64_t start, uint32_t size,
				     struct tsym_span name)
{
	struct tsym_recorded_range range = { start, size, start, .frame_count = 1 };
	// A caller's place in bytecode is its call, which may be the first byte of the method, and
	// is looked up a byte earlier like any other. That byte is in the method's header.
	if (entry->file.type == DEX_FILE && start && size) {
		range.start--;
		range.size++;
	}
	if (entry->file.type == KERNEL)
		name = tsym_span_take_until(&name, ' '); // before "[module]"
	tsym_span_take_prefix(&name, LINKER_PREFIX);
	return tsym_recorded_names_add(&entry->builder, entry->profile, range,
				       &(struct tsym_named_line){ name });
}

static struct tsym_error *parse_entry(struct entry *entry, struct tsym_cursor *cur)
{
	entry->path = tsym_cursor_string(cur);
	entry->file.type = tsym_cursor_u32(cur);
	entry->file.lowest_address = tsym_cursor_u64(cur);
	for (uint32_t left = tsym_cursor_u32(cur); left && !cur->failed; left--) {
		uint64_t start = tsym_cursor_u64(cur);
		uint32_t size = tsym_cursor_u32(cur);
		TSYM_TRY(add_symbol(entry, start, size, tsym_cursor_string(cur)));
	}
	bool has_offset = entry->file.type != DEX_FILE && tsym_cursor_left(cur);
	entry->file.lowest_offset = has_offset ? tsym_cursor_u64(cur) : NO_OFFSET;
	return NULL;
}

// The last field with this number, or an empty one. `*failed` is set if the message is malformed.
static struct tsym_proto_field field_of(struct tsym_span message, uint32_t number, bool *failed)
{
	struct tsym_proto_field found = { 0 };
	struct tsym_cursor cur = tsym_proto_over(message);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.number == number)
			found = field;
	}
	*failed |= cur.failed;
	return found;
}

static struct tsym_error *parse_protobuf_entry(struct entry *entry, struct tsym_span message,
					       bool *failed)
{
	entry->path = field_of(message, PATH, failed).bytes;
	entry->file.type = field_of(message, TYPE, failed).value;
	entry->file.lowest_address = field_of(message, LOWEST_ADDRESS, failed).value;
	uint32_t info = entry->file.type == KERNEL_MODULE ? MODULE_INFO : ELF_INFO;
	entry->file.lowest_offset =
		field_of(field_of(message, info, failed).bytes, 1, failed).value;

	struct tsym_cursor cur = tsym_proto_over(message);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.number == SYMBOL)
			TSYM_TRY(add_symbol(
				entry, field_of(field.bytes, SYMBOL_START, failed).value,
				(uint32_t)field_of(field.bytes, SYMBOL_SIZE, failed).value,
				field_of(field.bytes, SYMBOL_NAME, failed).bytes));
	}
	return NULL;
}

static struct tsym_error *keep_entry(struct tsym_simpleperf_files *files, struct entry *entry)
{
	TSYM_TRY(tsym_recorded_names_build(&entry->builder, entry->profile, true,
					   &entry->file.names));
	if (!entry->file.names)
		return NULL;
	uint32_t index;
	struct tsym_span path =
		entry->file.type == KERNEL ? TSYM_SPAN(TSYM_KERNEL_PATH) : entry->path;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&files->all, 1) &&
		       tsym_intern_add(&files->paths, path, &index));
	files->all.count += index == files->all.count;
	files->all.items[index] = entry->file;
	return NULL;
}

static struct tsym_error *read_files(struct tsym_perf_recording *recording,
				     struct tsym_cursor *section, bool is_protobuf)
{
	TSYM_SCOPED(entry) entry = { recording->reading->profile };
	while (tsym_cursor_left(section) && !section->failed) {
		struct tsym_span bytes = tsym_cursor_span(section, tsym_cursor_u32(section));
		struct tsym_cursor cur = tsym_cursor_over(bytes, section->big_endian);
		TSYM_TRY(is_protobuf ? parse_protobuf_entry(&entry, bytes, &cur.failed)
				     : parse_entry(&entry, &cur));
		section->failed |= cur.failed;
		if (!section->failed)
			TSYM_TRY(keep_entry(&recording->simpleperf, &entry));
	}
	return NULL;
}

static struct tsym_error *read_first_records(struct tsym_perf_recording *recording, uint64_t offset,
					     struct tsym_cursor *section)
{
	const char *name = recording->reading->inputs[0]->name;
	struct tsym_perf_place place = { name, offset };
	while (tsym_cursor_left(section)) {
		place.offset = offset + section->pos;
		const char *header = (const char *)tsym_cursor_take(section, PERF_HEADER_SIZE);
		if (!header ||
		    !tsym_cursor_take(section, tsym_perf_record_size(header, section->big_endian) -
						       PERF_HEADER_SIZE))
			break;
		struct tsym_perf_raw raw = tsym_perf_raw_at(header, section->big_endian, place);
		if (raw.type == PERF_COMPRESSED) {
			tsym_report(recording->reading->reporter, TSYM_DAMAGE,
				    "%s: offset 0x%" PRIx64
				    ": the mappings from before the recording are "
				    "compressed, and were left out; record without simpleperf's -z",
				    name, place.offset);
			break;
		}
		TSYM_TRY(tsym_perf_deliver(recording, &raw));
	}
	return NULL;
}

bool tsym_simpleperf_feature_is_used(uint64_t feature)
{
	return feature == FEATURE_FILES || feature == FEATURE_PROTOBUF_FILES ||
	       feature == FEATURE_FIRST_RECORDS;
}

struct tsym_error *tsym_simpleperf_read_feature(struct tsym_perf_recording *recording,
						uint64_t feature, uint64_t offset,
						struct tsym_cursor *section)
{
	if (!tsym_simpleperf_feature_is_used(feature))
		return NULL;
	if (feature == FEATURE_FIRST_RECORDS)
		return read_first_records(recording, offset, section);
	return read_files(recording, section, feature == FEATURE_PROTOBUF_FILES);
}

static const struct tsym_simpleperf_file *find_file(const struct tsym_simpleperf_files *files,
						    struct tsym_span path)
{
	uint32_t index = tsym_intern_find(&files->paths, path);
	return index == TSYM_NO_ID ? NULL : &files->all.items[index];
}

// A module with no table of its own is in the kernel's.
static void attach_in_kernel(const struct tsym_simpleperf_files *files, struct tsym_span path,
			     struct tsym_module_spec *spec)
{
	const struct tsym_simpleperf_file *file = find_file(files, path);
	if (file && file->type == KERNEL_MODULE && file->lowest_offset != NO_OFFSET)
		spec->recorded_shift = file->lowest_address - file->lowest_offset - spec->start;
	else
		file = find_file(files, TSYM_SPAN(TSYM_KERNEL_PATH));
	spec->recorded = file ? file->names : NULL;
}

static void attach_symbol_map(const struct tsym_simpleperf_files *files,
			      struct tsym_module_spec *spec)
{
	char name[sizeof("perf--2147483648.map")];
	snprintf(name, sizeof(name), "perf-%" PRId32 ".map", spec->pid);
	const struct tsym_simpleperf_file *file = find_file(files, tsym_span_of(name));
	spec->recorded = file && file->type == SYMBOL_MAP ? file->names : NULL;
}

// What to add to a file offset. Old recordings take each mapping to begin with the file's code.
static uint64_t shift_of(const struct tsym_simpleperf_file *file, uint32_t protection,
			 const struct tsym_module_spec *spec)
{
	if (protection & PROT_JIT_CODE)
		return spec->start - spec->offset;
	if (file->type == DEX_FILE)
		return 0;
	return file->lowest_address -
	       (file->lowest_offset == NO_OFFSET ? spec->offset : file->lowest_offset);
}

void tsym_simpleperf_attach_names(const struct tsym_simpleperf_files *files, struct tsym_span path,
				  uint32_t protection, struct tsym_mapping *mapping)
{
	struct tsym_module_spec *spec = &mapping->module;
	if (files->all.count == 0)
		return;
	if (tsym_module_kind_is_kernel(spec->kind)) {
		attach_in_kernel(files, path, spec);
		return;
	}
	const struct tsym_simpleperf_file *file = find_file(files, path);
	if (!file || (file->type != ELF_FILE && file->type != DEX_FILE)) {
		if (spec->kind == TSYM_MODULE_ANONYMOUS)
			attach_symbol_map(files, spec);
		return;
	}
	if (spec->kind == TSYM_MODULE_ANONYMOUS) { // such as bytecode that was unpacked into memory
		spec->kind = TSYM_MODULE_FILE;
		spec->address_kind = TSYM_ADDRESS_FILE_OFFSET;
	}
	mapping->executable |= file->type == DEX_FILE || (protection & PROT_JIT_CODE);
	spec->recorded = file->names;
	spec->recorded_shift = shift_of(file, protection, spec);
}
