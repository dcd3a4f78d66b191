// Finds the parts of a Go program's function table, with no symbols to point at them.
#include "objfile/linkage.h"
#include "symbols/binary/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

// Places in runtime.moduledata, in words. The pointer to the function data moves between versions.
#define FIELD_NAMES 1
#define FIELD_END_OF_CODE 21
#define FIELD_TEXT 22
#define FIRST_FIELD_OF_DATA 38
#define LAST_FIELD_OF_DATA 48

struct locator {
	const struct tsym_objfile *binary;
	size_t word_size;
	struct tsym_pointers pointers; // in a PIE, the file may have zeros in their place
	uint64_t header_address, names_address;
};

static void locator_deinit(struct locator *locator)
{
	TSYM_VECTOR_DEINIT(&locator->pointers);
}

static uint64_t pointer_at(const struct locator *locator, uint64_t address)
{
	struct tsym_cursor cur = tsym_objfile_cursor(
		locator->binary, tsym_objfile_bytes_at(locator->binary, address));
	uint64_t value = tsym_cursor_uint(&cur, locator->word_size);
	for (size_t i = 0; !value && i < locator->pointers.count; i++) {
		if (locator->pointers.items[i].key == address)
			value = locator->pointers.items[i].value;
	}
	return value;
}

static bool read_header(struct locator *locator, struct tsym_span bytes, uint64_t address,
			struct tsym_go_table *ret)
{
	struct tsym_cursor cur = tsym_objfile_cursor(locator->binary, bytes);
	uint32_t magic = tsym_cursor_u32(&cur);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || tsym_cursor_u16(&cur) != 0)
		return false;
	struct tsym_go_table table = { locator->binary, magic == MAGIC_1_20, tsym_cursor_u8(&cur) };
	if (!table.instruction_size || tsym_cursor_u8(&cur) != locator->word_size)
		return false;
	table.function_count = tsym_cursor_uint(&cur, locator->word_size);
	tsym_cursor_take(&cur,
			 2 * locator->word_size); // the count of files, and the text's address

	struct tsym_span *parts[] = { &table.names, &table.unit_files, &table.file_names,
				      &table.programs, &table.functions };
	for (size_t i = 0; i < TSYM_COUNT_OF(parts); i++)
		*parts[i] = tsym_span_skip(bytes, tsym_cursor_uint(&cur, locator->word_size));
	if (cur.failed || !table.function_count || table.function_count >= table.functions.size / 8)
		return false;
	locator->header_address = address;
	locator->names_address = address + (bytes.size - table.names.size);
	*ret = table;
	return true;
}

static bool find_header(struct locator *locator, const struct tsym_section *section,
			struct tsym_go_table *ret)
{
	for (size_t offset = 0; offset < section->bytes.size; offset += locator->word_size) {
		if (read_header(locator, tsym_span_skip(section->bytes, offset),
				section->address + offset, ret))
			return true;
	}
	return false;
}

// runtime.moduledata begins with pointers to the header and to the names.
static bool is_module_data(const struct locator *locator, uint64_t address, uint64_t first_word)
{
	return first_word == locator->header_address &&
	       pointer_at(locator, address + FIELD_NAMES * locator->word_size) ==
		       locator->names_address;
}

static uint64_t find_module_data(const struct locator *locator)
{
	TSYM_FOR_EACH (pointer, &locator->pointers) {
		if (is_module_data(locator, pointer->key, pointer->value))
			return pointer->key;
	}
	TSYM_FOR_EACH (section, &locator->binary->sections) {
		if (!section->is_writable)
			continue;
		struct tsym_cursor cur = tsym_objfile_cursor(locator->binary, section->bytes);
		while (tsym_cursor_left(&cur)) {
			uint64_t address = section->address + cur.pos;
			if (is_module_data(locator, address,
					   tsym_cursor_uint(&cur, locator->word_size)))
				return address;
		}
	}
	return 0;
}

static bool find_function_data(const struct locator *locator, uint64_t module_data,
			       struct tsym_go_table *table)
{
	for (size_t field = FIRST_FIELD_OF_DATA; field <= LAST_FIELD_OF_DATA; field++) {
		uint64_t address = pointer_at(locator, module_data + field * locator->word_size);
		table->function_data = tsym_objfile_bytes_at(locator->binary, address);
		if (tsym_go_table_has_sound_inlining(table))
			return true;
	}
	table->function_data = (struct tsym_span){ 0 };
	return false;
}

struct tsym_error *tsym_go_table_open(const struct tsym_objfile *binary,
				      struct tsym_go_table *table)
{
	const struct tsym_section *section = binary->roles[TSYM_SECTION_GO_TABLE];
	if (!section || section->is_zeroed || binary->is_relocatable)
		return NULL;
	TSYM_SCOPED(locator) locator = { binary, tsym_objfile_address_size(binary) };
	TSYM_TRY(tsym_list_pointers(binary, &locator.pointers));
	struct tsym_go_table found;
	uint64_t module_data =
		find_header(&locator, section, &found) ? find_module_data(&locator) : 0;
	if (!module_data)
		return tsym_error_input("%s: Go's function table is damaged or older than Go 1.18",
					binary->path);
	found.text_address = pointer_at(&locator, module_data + FIELD_TEXT * locator.word_size);
	// On POWER and 32-bit Arm, an outside linker may put stubs between parts of a large text.
	// The table's offsets leave those out.
	if (pointer_at(&locator, module_data + FIELD_END_OF_CODE * locator.word_size) !=
	    tsym_go_table_end(&found))
		return tsym_error_input("%s: Go's function table does not fit the program's code",
					binary->path);
	bool has_inlining = find_function_data(&locator, module_data, &found);
	*table = found;
	return has_inlining ? NULL
			    : tsym_error_input("%s: Go's table of inlined calls was not found",
					       binary->path);
}
