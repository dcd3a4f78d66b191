#include "write/export/pprof_tables.h"

#include "codec/pprof_schema.h"
#include "codec/protobuf.h"
#include "model/kernel_path.h"

// Indexes of strings. It has no padding.
struct function {
	uint64_t name, raw_name, file;
};

// What the written locations need of a module.
struct module_use {
	uint32_t mapping; // its ID, or 0 if no location needs one
	bool has_files, has_lines;
	uint64_t lowest, highest; // addresses, in the module's own terms
};

struct table_writer {
	struct tsym_pprof_tables *tables;
	struct tsym_buffer *out;
	struct tsym_buffer message, line;
	TSYM_VECTOR(struct module_use) uses; // by module
	uint32_t mapping_count;
};

static void table_writer_deinit(struct table_writer *writer)
{
	tsym_buffer_deinit(&writer->message);
	tsym_buffer_deinit(&writer->line);
	TSYM_VECTOR_DEINIT(&writer->uses);
}

// pprof's IDs count from 1.
static uint64_t id_in(struct tsym_pprof_tables *tables, struct tsym_intern *table,
		      struct tsym_span key)
{
	uint32_t id = 0;
	tables->failed |= !tsym_intern_add(table, key, &id);
	return (uint64_t)id + 1;
}

uint64_t tsym_pprof_string(struct tsym_pprof_tables *tables, struct tsym_span text)
{
	return text.size ? id_in(tables, &tables->strings, text) : 0;
}

// Some inputs give an inlined call a location of its own. pprof needs it in that of its caller.
static bool is_inlined_into(const struct tsym_profile *profile, uint32_t callee, uint32_t caller)
{
	const struct tsym_location *location = &profile->locations.items[callee];
	return profile->lines.items[location->first_line + location->line_count - 1].inlined &&
	       location->module == profile->locations.items[caller].module;
}

void tsym_pprof_put_stack(struct tsym_pprof_tables *tables, struct tsym_row_key key,
			  struct tsym_buffer *out)
{
	struct tsym_stack stack = tsym_profile_stack(tables->profile, key.stack);
	const uint32_t *locations = stack.locations;
	for (size_t first = 0, end = 1; first < stack.count; first = end++) {
		while (end < stack.count &&
		       is_inlined_into(tables->profile, locations[end - 1], locations[end]))
			end++;
		struct tsym_span group = TSYM_BYTES_OF_ARRAY(locations + first, end - first);
		tsym_put_varint(out, id_in(tables, &tables->locations, group));
	}
	if (key.truncation != TSYM_TRUNCATION_NONE)
		tsym_put_varint(out, id_in(tables, &tables->locations, TSYM_SPAN("")));
}

static void put_line(struct table_writer *writer, struct function function, uint32_t number)
{
	struct tsym_pprof_tables *tables = writer->tables;
	tsym_put_proto_number(&writer->line, TSYM_PPROF_LINE_FUNCTION,
			      id_in(tables, &tables->functions, TSYM_BYTES_OF(function)));
	tsym_put_proto_number(&writer->line, TSYM_PPROF_LINE_NUMBER, number);
	tsym_put_proto_nested(&writer->message, TSYM_PPROF_LOCATION_LINE, &writer->line);
}

static uint64_t profile_string(struct tsym_pprof_tables *tables, uint32_t id)
{
	return tsym_pprof_string(tables, tsym_profile_string(tables->profile, id));
}

static void put_lines(struct table_writer *writer, const struct tsym_location *location)
{
	struct tsym_pprof_tables *tables = writer->tables;
	struct module_use *use = &writer->uses.items[location->module];
	for (uint32_t i = 0; i < location->line_count; i++) {
		const struct tsym_line *line =
			&tables->profile->lines.items[location->first_line + i];
		struct function function = { .name = profile_string(tables, line->name) };
		// Given the same name twice, pprof would cut what looks like parameters out of it.
		if (line->raw_name != line->name)
			function.raw_name = profile_string(tables, line->raw_name);
		function.file = profile_string(tables, line->file);
		put_line(writer, function, line->number);
		use->has_files |= line->file != TSYM_EMPTY_STRING;
		use->has_lines |= line->number != 0;
	}
}

// What to add to an address of the module to get one of its first mapping. Returns false for the
// kinds of address that only the file could translate.
static bool find_bias(const struct tsym_module_spec *spec, uint64_t *ret)
{
	bool is_offset = spec->address_kind == TSYM_ADDRESS_FILE_OFFSET;
	*ret = is_offset && spec->start >= spec->offset ? spec->start - spec->offset : 0;
	return is_offset || spec->address_kind == TSYM_ADDRESS_RUNTIME;
}

static void put_address(struct table_writer *writer, const struct tsym_location *location)
{
	struct module_use *use = &writer->uses.items[location->module];
	// A module's own ID would depend on the machine, which may add modules that nothing uses.
	if (!use->mapping && location->module != TSYM_NO_MODULE)
		use->mapping = ++writer->mapping_count;
	tsym_put_proto_number(&writer->message, TSYM_PPROF_LOCATION_MAPPING, use->mapping);

	uint64_t bias;
	if (!location->address ||
	    !find_bias(&writer->tables->profile->modules.items[location->module].spec, &bias))
		return;
	use->lowest = use->lowest ? TSYM_MIN(use->lowest, location->address) : location->address;
	use->highest = TSYM_MAX(use->highest, location->address);
	tsym_put_proto_number(&writer->message, TSYM_PPROF_LOCATION_ADDRESS,
			      location->address + bias);
}

static void put_location(struct table_writer *writer, uint32_t index)
{
	struct tsym_pprof_tables *tables = writer->tables;
	const struct tsym_location *locations = tables->profile->locations.items;
	struct tsym_span key = tsym_intern_get(&tables->locations, index);
	const uint32_t *group = (const void *)key.data;

	tsym_put_proto_number(&writer->message, TSYM_PPROF_ID, (uint64_t)index + 1);
	if (key.size == 0) {
		uint64_t name = tsym_pprof_string(tables, TSYM_SPAN(TSYM_PPROF_TRUNCATED));
		put_line(writer, (struct function){ .name = name }, 0);
	} else {
		put_address(writer, &locations[group[0]]);
	}
	for (size_t i = 0; i < key.size / sizeof(*group); i++)
		put_lines(writer, &locations[group[i]]);
	tsym_put_proto_nested(writer->out, TSYM_PPROF_LOCATION, &writer->message);
}

// The first mapping that was seen, stretched over the addresses that other ones held.
static void put_range(struct tsym_buffer *message, const struct tsym_module_spec *spec,
		      const struct module_use *use)
{
	uint64_t bias, start = spec->start, limit = spec->start + spec->size;
	if (!find_bias(spec, &bias))
		return;
	if (use->highest) {
		start = spec->size ? TSYM_MIN(start, use->lowest + bias) : use->lowest + bias;
		limit = TSYM_MAX(limit, use->highest + bias + 1);
	}
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_START, start);
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_LIMIT, limit);
	if (spec->address_kind == TSYM_ADDRESS_FILE_OFFSET)
		tsym_put_proto_number(message, TSYM_PPROF_MAPPING_OFFSET, start - bias);
}

static const char *mapping_path(const struct tsym_profile_module *module)
{
	if (module->spec.kind == TSYM_MODULE_KERNEL)
		return TSYM_KERNEL_PATH;
	bool has_file = module->spec.path && module->spec.kind != TSYM_MODULE_KERNEL_CODE;
	return has_file ? module->spec.path : module->label;
}

static void put_mapping(struct table_writer *writer, uint32_t id)
{
	const struct tsym_profile_module *module = &writer->tables->profile->modules.items[id];
	const struct module_use *use = &writer->uses.items[id];
	struct tsym_build_id_text build_id = tsym_build_id_hex(&module->spec.build_id);
	struct tsym_buffer *message = &writer->message;

	tsym_put_proto_number(message, TSYM_PPROF_ID, use->mapping);
	put_range(message, &module->spec, use);
	tsym_put_proto_number(
		message, TSYM_PPROF_MAPPING_PATH,
		tsym_pprof_string(writer->tables, tsym_span_of(mapping_path(module))));
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_BUILD_ID,
			      tsym_pprof_string(writer->tables, tsym_span_of(build_id.text)));
	// This keeps pprof from looking for the binary.
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_HAS_FUNCTIONS, true);
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_HAS_FILES, use->has_files);
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_HAS_LINES, use->has_lines);
	tsym_put_proto_number(message, TSYM_PPROF_MAPPING_HAS_INLINES, use->has_lines);
	tsym_put_proto_nested(writer->out, TSYM_PPROF_MAPPING, message);
}

static bool is_program(const struct tsym_profile_module *module)
{
	return module->spec.kind == TSYM_MODULE_FILE && !strstr(module->label, ".so");
}

// pprof takes the first mapping for the program.
static void put_mappings(struct table_writer *writer)
{
	const struct tsym_profile_module *modules = writer->tables->profile->modules.items;
	for (int programs = 1; programs >= 0; programs--) {
		for (uint32_t id = TSYM_NO_MODULE + 1; id < writer->uses.count; id++) {
			if (writer->uses.items[id].mapping && is_program(&modules[id]) == programs)
				put_mapping(writer, id);
		}
	}
}

static void put_function(struct table_writer *writer, uint32_t index)
{
	const struct function *function =
		(const void *)tsym_intern_get(&writer->tables->functions, index).data;
	tsym_put_proto_number(&writer->message, TSYM_PPROF_ID, (uint64_t)index + 1);
	tsym_put_proto_number(&writer->message, TSYM_PPROF_FUNCTION_NAME, function->name);
	tsym_put_proto_number(&writer->message, TSYM_PPROF_FUNCTION_RAW_NAME, function->raw_name);
	tsym_put_proto_number(&writer->message, TSYM_PPROF_FUNCTION_FILE, function->file);
	tsym_put_proto_nested(writer->out, TSYM_PPROF_FUNCTION, &writer->message);
}

struct tsym_error *tsym_pprof_put_tables(struct tsym_pprof_tables *tables, struct tsym_buffer *out)
{
	TSYM_SCOPED(table_writer) writer = { .tables = tables, .out = out };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&writer.uses, tables->profile->modules.count));
	for (uint32_t i = 0; i < tsym_intern_count(&tables->locations); i++)
		put_location(&writer, i);
	put_mappings(&writer);
	for (uint32_t i = 0; i < tsym_intern_count(&tables->functions); i++)
		put_function(&writer, i);

	tsym_put_proto_bytes(out, TSYM_PPROF_STRING, TSYM_SPAN(""));
	TSYM_FOR_EACH (text, &tables->strings.keys)
		tsym_put_proto_bytes(out, TSYM_PPROF_STRING, *text);
	TSYM_TRY_ALLOC(!tables->failed);
	return NULL;
}

void tsym_pprof_tables_deinit(struct tsym_pprof_tables *tables)
{
	tsym_intern_deinit(&tables->strings);
	tsym_intern_deinit(&tables->locations);
	tsym_intern_deinit(&tables->functions);
}
