#include "symbols/binary/go_table.h"

#include "base/search.h"
#include "symbols/source.h"

#define INDEX_ENTRY_SIZE 8 // the offset of a function's code, then that of its record
#define INLINING_PROGRAM 2 // _PCDATA_InlTreeIndex
#define INLINING_DATA 3	   // _FUNCDATA_InlTree
#define NO_OFFSET UINT32_MAX
#define DEEPEST_INLINING 1024
#define FUNCTIONS_TO_CHECK 32

struct function {
	uint32_t start, size; // from the start of the text
	const char *name;
	uint32_t stack_program, file_program, line_program, inlining_program;
	uint32_t first_unit_file;
	uint32_t inlined_calls; // an offset into the function data, or NO_OFFSET
};

struct inlined_call {
	const char *name;
	uint32_t call_site; // an instruction, from the function's start, with the line of the call
};

static struct tsym_cursor cursor_at(const struct tsym_go_table *table, struct tsym_span bytes,
				    uint64_t offset)
{
	struct tsym_cursor cur = tsym_objfile_cursor(table->binary, bytes);
	tsym_cursor_seek(&cur, offset);
	return cur;
}

static uint32_t u32_at(const struct tsym_go_table *table, struct tsym_span bytes, uint64_t offset)
{
	struct tsym_cursor cur = cursor_at(table, bytes, offset);
	uint32_t value = tsym_cursor_u32(&cur);
	return cur.failed ? NO_OFFSET : value;
}

// NULL unless a whole string begins there.
static const char *string_at(struct tsym_span strings, uint32_t offset)
{
	struct tsym_span rest = tsym_span_skip(strings, offset);
	bool is_whole = rest.size && rest.data[0] && memchr(rest.data, '\0', rest.size) &&
			(offset == 0 || strings.data[offset - 1] == '\0');
	return is_whole ? rest.data : NULL;
}

static uint32_t function_start(const struct tsym_go_table *table, uint64_t index)
{
	return u32_at(table, table->functions, index * INDEX_ENTRY_SIZE);
}

uint64_t tsym_go_table_end(const struct tsym_go_table *table)
{
	return table->text_address + function_start(table, table->function_count);
}

static bool read_function(const struct tsym_go_table *table, uint64_t index, struct function *ret)
{
	uint32_t record = u32_at(table, table->functions, index * INDEX_ENTRY_SIZE + 4);
	struct tsym_cursor cur = cursor_at(table, table->functions, record);
	struct function function = { .start = tsym_cursor_u32(&cur) };
	function.size = function_start(table, index + 1) - function.start;
	function.name = string_at(table->names, tsym_cursor_u32(&cur));
	tsym_cursor_take(&cur, 8); // arguments and deferred calls
	function.stack_program = tsym_cursor_u32(&cur);
	function.file_program = tsym_cursor_u32(&cur);
	function.line_program = tsym_cursor_u32(&cur);
	uint32_t program_count = tsym_cursor_u32(&cur);
	function.first_unit_file = tsym_cursor_u32(&cur);
	tsym_cursor_take(&cur, table->has_start_lines ? 7 : 3); // and flags
	uint8_t data_count = tsym_cursor_u8(&cur);
	struct tsym_span programs = tsym_cursor_span(&cur, (uint64_t)program_count * 4);
	struct tsym_span data = tsym_cursor_span(&cur, (uint64_t)data_count * 4);
	function.inlining_program = u32_at(table, programs, INLINING_PROGRAM * 4);
	function.inlined_calls = u32_at(table, data, INLINING_DATA * 4);
	*ret = function;
	return !cur.failed && function.name && function.start == function_start(table, index);
}

static bool find_function(const struct tsym_go_table *table, uint64_t offset, struct function *ret)
{
	size_t low =
		TSYM_PARTITION_POINT(i, table->function_count, function_start(table, i) <= offset);
	return low > 0 && read_function(table, low - 1, ret) && offset - ret->start < ret->size;
}

bool tsym_go_table_function(const struct tsym_go_table *table, uint64_t address,
			    struct tsym_go_function *ret)
{
	struct function function;
	if (!find_function(table, address - table->text_address, &function))
		return false;
	uint64_t start = table->text_address + function.start;
	*ret = (struct tsym_go_function){ function.name, start, start + function.size };
	return true;
}

// A program is pairs of steps, in the value and then in the address. Gives -1 past its end.
static int32_t value_at(const struct tsym_go_table *table, uint32_t program, uint32_t instruction)
{
	struct tsym_cursor cur = cursor_at(table, table->programs, program);
	uint32_t value = UINT32_MAX;
	for (uint64_t end = 0; program && !cur.failed;) {
		uint32_t zigzag = (uint32_t)tsym_cursor_uleb(&cur);
		if (zigzag == 0 && cur.pos > (size_t)program + 1)
			break;
		value += (zigzag >> 1) ^ -(zigzag & 1);
		end += tsym_cursor_uleb(&cur) * table->instruction_size;
		if (instruction < end)
			return (int32_t)value;
	}
	return -1;
}

bool tsym_go_table_frame_size(const struct tsym_go_table *table, uint64_t address, int32_t *ret)
{
	uint64_t offset = address - table->text_address;
	struct function function;
	if (!find_function(table, offset, &function))
		return false;
	*ret = value_at(table, function.stack_program, (uint32_t)offset - function.start);
	return *ret >= 0;
}

static bool read_inlined_call(const struct tsym_go_table *table, const struct function *function,
			      int32_t index, struct inlined_call *ret)
{
	uint64_t size = table->has_start_lines ? 16 : 20, name = table->has_start_lines ? 4 : 12;
	uint64_t place = function->inlined_calls + (uint64_t)index * size + name;
	uint32_t name_offset = u32_at(table, table->function_data, place);
	ret->name = name_offset ? string_at(table->names, name_offset) : NULL;
	ret->call_site = u32_at(table, table->function_data, place + 4);
	return ret->name && ret->call_site < function->size;
}

bool tsym_go_table_has_sound_inlining(const struct tsym_go_table *table)
{
	size_t checked = 0;
	for (uint64_t i = 0; i < table->function_count && checked < FUNCTIONS_TO_CHECK; i++) {
		struct function function;
		struct inlined_call call;
		if (!read_function(table, i, &function) || function.inlined_calls == NO_OFFSET)
			continue;
		if (!read_inlined_call(table, &function, 0, &call))
			return false;
		checked++;
	}
	return true;
}

static struct tsym_named_frame frame_at(const struct tsym_go_table *table,
					const struct function *function, uint32_t instruction,
					const char *name, bool lines)
{
	struct tsym_named_frame frame = { .function = name };
	int32_t file = lines ? value_at(table, function->file_program, instruction) : -1;
	if (file < 0)
		return frame;
	uint64_t entry = (uint64_t)function->first_unit_file + (uint64_t)file;
	int32_t line = value_at(table, function->line_program, instruction);
	frame.file = string_at(table->file_names, u32_at(table, table->unit_files, entry * 4));
	frame.line = line > 0 ? (uint32_t)line : 0;
	return frame;
}

static struct tsym_error *name_in_function(const struct tsym_go_table *table,
					   const struct function *function,
					   const struct tsym_name_request *request,
					   struct tsym_answer *answer, struct tsym_names *names)
{
	uint64_t start = table->text_address + function->start;
	uint32_t instruction = (uint32_t)(answer->address - start);
	tsym_answer_begin(answer, names, start, function->size);

	for (int depth = 0; depth < DEEPEST_INLINING; depth++) {
		int32_t index = function->inlined_calls == NO_OFFSET
					? -1
					: value_at(table, function->inlining_program, instruction);
		if (index < 0)
			return tsym_answer_add(answer, names,
					       frame_at(table, function, instruction,
							function->name, request->lines));
		struct inlined_call call;
		if (!read_inlined_call(table, function, index, &call))
			break;
		if (request->inlines)
			TSYM_TRY(tsym_answer_add(
				answer, names,
				frame_at(table, function, instruction, call.name, request->lines)));
		instruction = call.call_site;
	}
	// The line would be that of an inlined function, whose name is not known.
	return tsym_answer_set(answer, names, function->name, start, answer->size);
}

struct tsym_error *tsym_go_table_name(const struct tsym_go_table *table,
				      const struct tsym_name_request *request,
				      struct tsym_names *names)
{
	if (!table->function_count)
		return NULL;
	TSYM_FOR_EACH (answer, &names->answers) {
		uint64_t offset = answer->address - table->text_address;
		struct function function;
		// What follows a function's last line is padding, or C code that was linked in.
		if (find_function(table, offset, &function) &&
		    value_at(table, function.line_program, (uint32_t)offset - function.start) >= 0)
			TSYM_TRY(name_in_function(table, &function, request, answer, names));
	}
	return NULL;
}
