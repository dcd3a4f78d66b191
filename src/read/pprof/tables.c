#include "read/pprof/tables.h"

#include <inttypes.h>

#include "base/format.h"
#include "codec/pprof_schema.h"
#include "model/kernel_path.h"

struct tsym_error *tsym_pprof_error(const struct tsym_pprof_file *file, struct tsym_span message,
				    const char *format, ...)
{
	TSYM_AUTO_FREE char *cause = TSYM_FORMAT_VARARGS(format);
	TSYM_TRY_ALLOC(cause);
	size_t offset = message.data ? (size_t)(message.data - file->bytes.data) : 0;
	return tsym_error_input("offset 0x%zx: %s", offset, cause);
}

struct tsym_error *tsym_pprof_decode(const struct tsym_pprof_file *file, struct tsym_span message,
				     struct tsym_pprof_numbers *ret)
{
	*ret = (struct tsym_pprof_numbers){ 0 };
	struct tsym_cursor cur = tsym_proto_over(message);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.number < TSYM_COUNT_OF(ret->of))
			ret->of[field.number] = field.value;
	}
	return cur.failed ? tsym_pprof_error(file, message, "malformed message") : NULL;
}

struct tsym_error *tsym_pprof_text(const struct tsym_pprof_file *file, struct tsym_span message,
				   uint64_t index, struct tsym_span *ret)
{
	if (index >= file->strings.count)
		return tsym_pprof_error(file, message, "string %" PRIu64 " is not in the file",
					index);
	*ret = file->strings.items[index];
	return NULL;
}

static struct tsym_error *add_entry(struct tsym_pprof_file *file, struct tsym_pprof_table *table,
				    struct tsym_span message)
{
	struct tsym_pprof_numbers numbers;
	TSYM_TRY(tsym_pprof_decode(file, message, &numbers));
	uint64_t id = numbers.of[TSYM_PPROF_ID];
	if (tsym_map_get(&table->by_id, id) != TSYM_NO_ID)
		return tsym_pprof_error(file, message, "ID %" PRIu64 " is used twice", id);

	TSYM_TRY_ALLOC(tsym_map_put(&table->by_id, id, (uint32_t)table->entries.count));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&table->entries,
					(struct tsym_pprof_entry){ message, TSYM_NO_ID }));
	return NULL;
}

struct tsym_error *tsym_pprof_index(struct tsym_pprof_file *file,
				    const struct tsym_proto_field *field)
{
	switch (field->number) {
	case TSYM_PPROF_MAPPING:
		return add_entry(file, &file->mappings, field->bytes);
	case TSYM_PPROF_LOCATION:
		return add_entry(file, &file->locations, field->bytes);
	case TSYM_PPROF_FUNCTION:
		return add_entry(file, &file->functions, field->bytes);
	case TSYM_PPROF_STRING:
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&file->strings, field->bytes));
		return NULL;
	default:
		return NULL;
	}
}

static struct tsym_pprof_entry *find_entry(const struct tsym_pprof_table *table, uint64_t id)
{
	uint32_t index = tsym_map_get(&table->by_id, id);
	return index == TSYM_NO_ID ? NULL : &table->entries.items[index];
}

// `path` lives as long as the result.
static struct tsym_module_spec spec_of(char *path, const struct tsym_pprof_numbers *mapping)
{
	uint64_t start = mapping->of[TSYM_PPROF_MAPPING_START];
	uint64_t limit = mapping->of[TSYM_PPROF_MAPPING_LIMIT];
	uint64_t offset = mapping->of[TSYM_PPROF_MAPPING_OFFSET];
	struct tsym_module_spec spec = tsym_module_spec_from_path(path);
	struct tsym_span rest = tsym_span_of(path);

	if (tsym_span_take_prefix(&rest, TSYM_KERNEL_PATH)) {
		spec.kind = TSYM_MODULE_KERNEL;
		// As in perf.data: "[kernel.kallsyms]_text", with that symbol's address as offset.
		spec.reference_symbol = rest.size ? rest.data : NULL;
		spec.reference_address = rest.size ? offset : 0;
	} else if (start >> 63 && strcmp(path, "[vsyscall]") != 0) {
		spec.kind = TSYM_MODULE_KERNEL_MODULE;
	} else if (start == 0 && offset == 0 && (limit == 0 || limit == UINT64_MAX) &&
		   spec.kind == TSYM_MODULE_FILE) {
		spec.address_kind = TSYM_ADDRESS_LINKED; // the profiler did not know the mapping
	}
	if (tsym_module_kind_is_kernel(spec.kind))
		spec.address_kind = TSYM_ADDRESS_RUNTIME;
	spec.pid = TSYM_NO_PID;
	spec.start = start;
	spec.size = limit > start ? limit - start : 0;
	spec.offset = offset;
	return spec;
}

static struct tsym_error *convert_mapping(struct tsym_pprof_file *file,
					  struct tsym_pprof_entry *entry,
					  const struct tsym_pprof_numbers *mapping)
{
	struct tsym_span name = { 0 }, id = { 0 };
	TSYM_TRY(
		tsym_pprof_text(file, entry->message, mapping->of[TSYM_PPROF_MAPPING_PATH], &name));
	TSYM_TRY(tsym_pprof_text(file, entry->message, mapping->of[TSYM_PPROF_MAPPING_BUILD_ID],
				 &id));
	if (name.size == 0 && id.size == 0) {
		entry->converted = TSYM_NO_MODULE;
		return NULL;
	}

	TSYM_AUTO_FREE char *path = tsym_format("%.*s", TSYM_SPAN_ARGS(name.size ? name : id));
	TSYM_TRY_ALLOC(path);
	struct tsym_module_spec spec = spec_of(path, mapping);
	struct tsym_build_id build_id;
	if (tsym_build_id_parse(id, &build_id))
		spec.build_id = build_id;
	return tsym_profile_add_module(file->profile, &spec, &entry->converted);
}

// Sets the module of `place`, and turns its runtime address into one of that module. An address
// outside its own mapping has no module, so that it gets no wrong name.
static struct tsym_error *apply_mapping(struct tsym_pprof_file *file, uint64_t id,
					struct tsym_named_location *place)
{
	struct tsym_pprof_entry *entry = id ? find_entry(&file->mappings, id) : NULL;
	if (!entry)
		return NULL;
	struct tsym_pprof_numbers mapping;
	TSYM_TRY(tsym_pprof_decode(file, entry->message, &mapping));
	if (entry->converted == TSYM_NO_ID)
		TSYM_TRY(convert_mapping(file, entry, &mapping));

	const struct tsym_module_spec *spec = &file->profile->modules.items[entry->converted].spec;
	uint64_t start = mapping.of[TSYM_PPROF_MAPPING_START];
	if (spec->address_kind == TSYM_ADDRESS_FILE_OFFSET) {
		bool is_inside = place->address >= start &&
				 place->address < mapping.of[TSYM_PPROF_MAPPING_LIMIT];
		if (!is_inside && place->line_count == 0)
			return NULL;
		place->address -= start - mapping.of[TSYM_PPROF_MAPPING_OFFSET];
		place->address = is_inside ? place->address : 0;
	}
	place->module = entry->converted;
	if (tsym_module_kind_is_kernel(spec->kind))
		place->flags |= TSYM_LOCATION_KERNEL;
	return NULL;
}

static bool is_mangled(struct tsym_span name)
{
	return tsym_span_starts_with(name, "_Z") || tsym_span_starts_with(name, "_R") ||
	       tsym_span_starts_with(name, "__Z");
}

// Adds a Line message to `file->lines`, unless it names no function.
static struct tsym_error *add_line(struct tsym_pprof_file *file, struct tsym_span message)
{
	struct tsym_pprof_numbers line, function;
	TSYM_TRY(tsym_pprof_decode(file, message, &line));
	uint64_t id = line.of[TSYM_PPROF_LINE_FUNCTION], number = line.of[TSYM_PPROF_LINE_NUMBER];
	const struct tsym_pprof_entry *entry = find_entry(&file->functions, id);
	if (!entry)
		return id ? tsym_pprof_error(file, message,
					     "function %" PRIu64 " is not in the file", id)
			  : NULL;

	struct tsym_span at = entry->message, raw_name = { 0 };
	struct tsym_named_line named = { .number = number <= UINT32_MAX ? (uint32_t)number : 0,
					 .inlined = true };
	TSYM_TRY(tsym_pprof_decode(file, at, &function));
	TSYM_TRY(tsym_pprof_text(file, at, function.of[TSYM_PPROF_FUNCTION_NAME], &named.name));
	TSYM_TRY(tsym_pprof_text(file, at, function.of[TSYM_PPROF_FUNCTION_RAW_NAME], &raw_name));
	TSYM_TRY(tsym_pprof_text(file, at, function.of[TSYM_PPROF_FUNCTION_FILE], &named.file));
	if (named.name.size == 0 || is_mangled(raw_name))
		named.name = raw_name;
	if (named.name.size)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&file->lines, named));
	return NULL;
}

static struct tsym_error *read_lines(struct tsym_pprof_file *file, struct tsym_span location)
{
	file->lines.count = 0;
	struct tsym_cursor cur = tsym_proto_over(location);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.number == TSYM_PPROF_LOCATION_LINE)
			TSYM_TRY(add_line(file, field.bytes));
	}
	if (file->lines.count)
		file->lines.items[file->lines.count - 1].inlined = false;
	return NULL;
}

// "[unknown]", or the module alone or with an offset, as we write what has no name.
static bool is_stand_in(struct tsym_span name, const char *module)
{
	if (tsym_span_is(name, "[unknown]"))
		return true;
	return *module && tsym_span_take_prefix(&name, module) &&
	       (tsym_span_starts_with(name, "+0x") || (name.size == 0 && *module == '['));
}

static struct tsym_error *add_named(struct tsym_pprof_file *file, struct tsym_named_location place,
				    uint32_t *ret)
{
	if (place.line_count == 1 && tsym_span_is(place.lines[0].name, TSYM_PPROF_TRUNCATED)) {
		*ret = TSYM_PPROF_TRUNCATION_MARK;
		return NULL;
	}
	const struct tsym_profile_module *module = &file->profile->modules.items[place.module];
	place.is_stand_in = is_stand_in(place.lines[0].name, module->label);
	if (module->spec.kind == TSYM_MODULE_ANONYMOUS && !place.is_stand_in)
		place.flags |= TSYM_LOCATION_JIT;

	// The file's names are meant for people already, unless they are mangled.
	place.flags |= TSYM_LOCATION_VERBATIM;
	for (size_t i = 0; i < place.line_count; i++) {
		if (is_mangled(place.lines[i].name))
			place.flags &= ~TSYM_LOCATION_VERBATIM;
	}
	return tsym_profile_add_named(file->profile, &place, ret);
}

static struct tsym_error *convert_location(struct tsym_pprof_file *file,
					   struct tsym_pprof_entry *entry)
{
	struct tsym_pprof_numbers location;
	TSYM_TRY(tsym_pprof_decode(file, entry->message, &location));
	TSYM_TRY(read_lines(file, entry->message));
	struct tsym_named_location place = { .address = location.of[TSYM_PPROF_LOCATION_ADDRESS],
					     .lines = file->lines.items,
					     .line_count = file->lines.count };
	TSYM_TRY(apply_mapping(file, location.of[TSYM_PPROF_LOCATION_MAPPING], &place));
	if (place.line_count)
		return add_named(file, place, &entry->converted);
	return tsym_profile_add_address(file->profile, place.module, place.address,
					&entry->converted);
}

struct tsym_error *tsym_pprof_location(struct tsym_pprof_file *file, struct tsym_span sample,
				       uint64_t id, uint32_t *ret)
{
	struct tsym_pprof_entry *entry = find_entry(&file->locations, id);
	if (!entry)
		return tsym_pprof_error(file, sample, "location %" PRIu64 " is not in the file",
					id);
	if (entry->converted == TSYM_NO_ID)
		TSYM_TRY(convert_location(file, entry));
	*ret = entry->converted;
	return NULL;
}

static void table_deinit(struct tsym_pprof_table *table)
{
	TSYM_VECTOR_DEINIT(&table->entries);
	tsym_map_deinit(&table->by_id);
}

void tsym_pprof_file_deinit(struct tsym_pprof_file *file)
{
	TSYM_VECTOR_DEINIT(&file->strings);
	TSYM_VECTOR_DEINIT(&file->lines);
	table_deinit(&file->mappings);
	table_deinit(&file->locations);
	table_deinit(&file->functions);
}
