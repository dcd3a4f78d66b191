#include "symbols/jit/jitdump.h"

#include "base/map.h"
#include "objfile/borrowed.h"

#define MAGIC 0x4a695444 // "JiTD"
#define HEADER_SIZE 40
#define FLAG_ARCH_TIMESTAMP 1
#define RECORD_HEADER_SIZE 16
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 0x40 // where `perf inject` once put the code in the object files that it makes
#define SAME_FILE "\xff"
#define CODE_ALIGNMENT 8 // an unwind table counts as if it lay after the code
#define TABLE_HEADER_START "\x01\x1b\x03\x3b"

enum record_type { CODE_LOAD, CODE_MOVE, DEBUG_INFO, CODE_CLOSE, UNWINDING_INFO };

struct reader {
	struct tsym_jit_code *code;
	struct tsym_map by_index;	   // from the compiler's index of a function to ours
	struct tsym_span lines, unwinding; // they come before the function that they describe
	uint64_t lines_address;
	uint64_t least_line_offset;
};

static void reader_deinit(struct reader *reader)
{
	tsym_map_deinit(&reader->by_index);
}

bool tsym_jitdump_has_magic(struct tsym_span bytes)
{
	struct tsym_cursor cur = tsym_cursor_over(bytes, false);
	uint32_t magic = tsym_cursor_u32(&cur);
	return magic == MAGIC || magic == __builtin_bswap32(MAGIC);
}

static struct tsym_error *add(struct reader *reader, struct tsym_jit_function function,
			      uint64_t index)
{
	size_t count = reader->code->functions.count;
	TSYM_TRY(tsym_jit_code_add(reader->code, function));
	if (reader->code->functions.count > count)
		TSYM_TRY_ALLOC(tsym_map_put(&reader->by_index, index, (uint32_t)count));
	return NULL;
}

static struct tsym_error *read_load(struct reader *reader, struct tsym_cursor *record, int64_t time)
{
	tsym_cursor_take(record, 16); // the process, the thread and the virtual address
	uint64_t start = tsym_cursor_u64(record);
	uint64_t size = tsym_cursor_u64(record);
	uint64_t index = tsym_cursor_u64(record);
	struct tsym_jit_function function = { start, start + size, tsym_cursor_string(record).data,
					      time, .first_start = start };
	function.unwinding = reader->unwinding;
	if (reader->lines_address == start)
		function.lines = reader->lines;
	reader->lines = reader->unwinding = (struct tsym_span){ 0 };
	return record->failed ? NULL : add(reader, function, index);
}

static struct tsym_error *read_move(struct reader *reader, struct tsym_cursor *record, int64_t time)
{
	tsym_cursor_take(record, 24); // the process, the thread, the virtual and the old address
	uint64_t start = tsym_cursor_u64(record);
	uint64_t size = tsym_cursor_u64(record);
	uint64_t index = tsym_cursor_u64(record);
	uint32_t known = tsym_map_get(&reader->by_index, index);
	if (record->failed || known == TSYM_NO_ID)
		return NULL;

	struct tsym_jit_function *old = &reader->code->functions.items[known], moved = *old;
	old->moved_away = time;
	moved.start = start;
	moved.end = start + size;
	moved.loaded = time;
	return add(reader, moved, index);
}

static void read_debug_info(struct reader *reader, struct tsym_cursor *record)
{
	reader->lines_address = tsym_cursor_u64(record);
	reader->lines = tsym_cursor_span(record, tsym_cursor_left(record));
	struct tsym_cursor entries = tsym_cursor_over(reader->lines, record->big_endian);
	if (tsym_cursor_u64(&entries)) {
		uint64_t offset = tsym_cursor_u64(&entries) - reader->lines_address;
		reader->least_line_offset = TSYM_MIN(reader->least_line_offset, offset);
	}
}

static struct tsym_error *read_record(struct reader *reader, struct tsym_cursor *cur)
{
	struct tsym_jit_code *code = reader->code;
	uint32_t type = tsym_cursor_u32(cur);
	uint64_t size = tsym_cursor_u32(cur);
	int64_t time = (int64_t)(tsym_cursor_u64(cur) & INT64_MAX >> 1);
	struct tsym_span body = tsym_cursor_span(cur, size - RECORD_HEADER_SIZE);
	if (cur->failed)
		return NULL;

	struct tsym_cursor record = tsym_cursor_over(body, cur->big_endian);
	if (type == CODE_LOAD || type == CODE_MOVE) {
		code->has_times &= time != 0;
		code->first_time = TSYM_MIN(code->first_time, time);
		TSYM_TRY((type == CODE_LOAD ? read_load : read_move)(reader, &record, time));
	} else if (type == DEBUG_INFO) {
		read_debug_info(reader, &record);
	} else if (type == UNWINDING_INFO) {
		reader->unwinding = body;
	}
	cur->failed = record.failed;
	return NULL;
}

static struct tsym_error *read_header(struct tsym_jit_code *code, struct tsym_cursor *cur)
{
	bool has_magic = tsym_jitdump_has_magic(code->dump.bytes);
	code->big_endian = cur->big_endian = tsym_cursor_u32(cur) == __builtin_bswap32(MAGIC);
	tsym_cursor_u32(cur); // the version
	uint32_t size = tsym_cursor_u32(cur);
	code->arch = tsym_arch_of_machine_number(tsym_cursor_u32(cur));
	code->is_from_v8 = tsym_cursor_u32(cur) == V8_PADDING;
	code->pid = tsym_cursor_u32(cur);
	tsym_cursor_u64(cur); // a time, which V8 and Python take from another clock
	code->has_times = !(tsym_cursor_u64(cur) & FLAG_ARCH_TIMESTAMP);
	tsym_cursor_seek(cur, size);
	if (cur->failed || size < HEADER_SIZE || !has_magic)
		return tsym_error_input("%s: not a jitdump file", code->dump.path);
	return NULL;
}

struct tsym_error *tsym_jitdump_read(struct tsym_jit_code *code)
{
	struct tsym_cursor cur = tsym_cursor_over(code->dump.bytes, false);
	TSYM_TRY(read_header(code, &cur));
	TSYM_SCOPED(reader) reader = { code, .least_line_offset = UINT64_MAX };
	code->first_time = TSYM_JIT_NEVER;
	while (tsym_cursor_left(&cur) && !cur.failed) {
		size_t offset = cur.pos;
		TSYM_TRY(read_record(&reader, &cur));
		code->cut_at = cur.failed ? offset : 0;
	}
	code->has_times &= code->functions.count > 0;
	if (code->is_from_v8 && reader.least_line_offset >= V8_LINE_BIAS)
		code->line_bias = V8_LINE_BIAS;
	return NULL;
}

// For "JS:~name" and "JS:^name", which are not optimised, V8 gives offsets into their bytecode.
static bool has_bytecode_lines(const struct tsym_jit_code *code, const char *name)
{
	const char *colon = code->is_from_v8 ? strchr(name, ':') : NULL;
	return colon && (colon[1] == '~' || colon[1] == '^');
}

// V8 writes a script's name from memory that it has freed, unless the string is flat. The bytes are
// then junk, NULs among them, but their number is right. Steps over such a name and returns its
// size, or returns 0 for a sound one. `size` is that of the last such name.
static size_t take_junk_name(struct tsym_cursor *cur, const struct tsym_jit_function *function,
			     uint64_t bias, size_t size, bool is_last)
{
	struct tsym_cursor next = *cur;
	size_t shortest = tsym_cursor_string(&next).size;
	if (is_last) // only padding follows
		size = tsym_cursor_left(&next) >= CODE_ALIGNMENT || size > shortest ? size ?: 1 : 0;
	for (size_t longer = 0; !is_last; longer++, next.pos++) {
		struct tsym_cursor entry = next;
		uint64_t offset = tsym_cursor_u64(&entry) - bias - function->first_start;
		if (entry.failed || offset <= function->end - function->start) {
			size = longer ? shortest + longer : 0;
			break;
		}
	}
	if (size && !is_last)
		tsym_cursor_take(cur, size + 1);
	return size;
}

// The PATH of "JS:*name PATH:LINE:COLUMN", if it has this size. Else it is empty.
static struct tsym_span script_of(const char *name, size_t size)
{
	const char *end = strrchr(name, ':');
	end = end ? memrchr(name, ':', (size_t)(end - name)) : NULL;
	if (!end || (size_t)(end - name) <= size || end[-1 - (ptrdiff_t)size] != ' ')
		return (struct tsym_span){ 0 };
	return (struct tsym_span){ end - size, size };
}

struct tsym_jit_line tsym_jitdump_find_line(const struct tsym_jit_code *code,
					    const struct tsym_jit_function *function,
					    uint64_t address)
{
	struct tsym_jit_line found = { 0 }, line = { 0 };
	if (has_bytecode_lines(code, function->name))
		return found;
	uint64_t wanted = address - function->start, best = 0;
	struct tsym_cursor cur = tsym_cursor_over(function->lines, code->big_endian);
	size_t junk = 0;
	for (uint64_t left = tsym_cursor_u64(&cur); left && !cur.failed; left--) {
		uint64_t offset = tsym_cursor_u64(&cur) - code->line_bias - function->first_start;
		line.number = tsym_cursor_u32(&cur);
		tsym_cursor_u32(&cur); // the column
		if (code->is_from_v8)
			junk = take_junk_name(&cur, function, code->line_bias, junk, left == 1);
		struct tsym_span file =
			junk ? script_of(function->name, junk) : tsym_cursor_string(&cur);
		if (!file.data || !tsym_span_is(file, SAME_FILE))
			line.file = file;
		if (!cur.failed && offset <= wanted && offset >= best) {
			best = offset;
			found = line;
		}
	}
	return found;
}

// The specification puts .eh_frame_hdr first, but perf and the runtimes put it last.
static struct tsym_span eh_frame_of(const struct tsym_jit_code *code, struct tsym_span record)
{
	struct tsym_cursor cur = tsym_cursor_over(record, code->big_endian);
	uint64_t size = tsym_cursor_u64(&cur), header_size = tsym_cursor_u64(&cur);
	tsym_cursor_u64(&cur); // how much of it is mapped
	struct tsym_span data = tsym_cursor_span(&cur, size);
	if (data.size == 0 || header_size > size)
		return (struct tsym_span){ 0 };
	bool is_header_first = tsym_span_starts_with(data, TABLE_HEADER_START);
	return (struct tsym_span){ data.data + (is_header_first ? header_size : 0),
				   size - header_size };
}

struct tsym_error *tsym_jitdump_find_row(const struct tsym_jit_code *code,
					 const struct tsym_jit_function *function, uint64_t address,
					 bool *found_ret, struct tsym_cfi_row *ret)
{
	uint64_t size = function->end - function->start;
	size += -size % CODE_ALIGNMENT;
	struct tsym_cfi_section frames = { eh_frame_of(code, function->unwinding),
					   function->first_start + size };
	TSYM_SCOPED(tsym_cfi) cfi;
	tsym_cfi_init(&cfi, frames, false, code->big_endian, sizeof(uint64_t));
	TSYM_TRY(tsym_cfi_index(&cfi, (struct tsym_cfi_section){ 0 }));
	address += function->first_start - function->start;
	struct tsym_cfi_function entry;
	*found_ret =
		tsym_cfi_find(&cfi, address, &entry) && tsym_cfi_row_at(&cfi, &entry, address, ret);
	return NULL;
}
