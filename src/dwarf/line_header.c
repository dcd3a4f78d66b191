#include "dwarf/line_header.h"

#include <inttypes.h>

#include "dwarf/constants.h"

// Before DWARF 5: entries up to an empty name, numbered from 1.
static struct tsym_error *read_old_list(struct tsym_cursor *cur, bool of_files,
					struct tsym_line_files *list)
{
	struct tsym_line_file entry = { .path = TSYM_NO_ID };
	do {
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(list, entry));
		entry.name = tsym_cursor_string(cur).data;
		if (of_files && entry.name && entry.name[0]) {
			entry.directory = tsym_cursor_uleb(cur);
			tsym_cursor_uleb(cur); // time
			tsym_cursor_uleb(cur); // size
		}
	} while (!cur->failed && entry.name[0]);
	return NULL;
}

struct field {
	uint64_t content;
	struct tsym_form form;
};

static void read_field(struct tsym_cursor *cur, const struct tsym_unit *unit, struct field field,
		       struct tsym_line_file *entry)
{
	uint64_t value = tsym_form_read(cur, field.form);
	if (field.content == DW_LNCT_directory_index)
		entry->directory = value;
	else if (field.content == DW_LNCT_MD5 && field.form.storage == TSYM_MD5_SIZE &&
		 !cur->failed)
		entry->md5 = cur->data + cur->pos - TSYM_MD5_SIZE;
	else if (field.content == DW_LNCT_path && field.form.kind == TSYM_VALUE_INLINE_STRING)
		entry->name = (const char *)cur->data + value;
	else if (field.content == DW_LNCT_path)
		entry->name = tsym_unit_string(unit, field.form.kind, value);
}

static struct tsym_error *read_list(struct tsym_cursor *cur, const struct tsym_unit *unit,
				    struct tsym_dwarf_format format, struct tsym_line_files *list)
{
	struct field fields[UINT8_MAX];
	size_t field_count = tsym_cursor_u8(cur);
	for (size_t i = 0; i < field_count; i++) {
		fields[i].content = tsym_cursor_uleb(cur);
		fields[i].form = tsym_form_of(tsym_cursor_uleb(cur), format);
	}

	uint64_t count = tsym_cursor_uleb(cur);
	cur->failed |= count > tsym_cursor_left(cur);
	while (!cur->failed && list->count < count) {
		struct tsym_line_file entry = { .path = TSYM_NO_ID };
		for (size_t i = 0; i < field_count; i++)
			read_field(cur, unit, fields[i], &entry);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(list, entry));
	}
	return NULL;
}

static void read_encoding(struct tsym_cursor *cur, struct tsym_line_header *header)
{
	unsigned version = tsym_cursor_u16(cur);
	header->format.version = (uint8_t)version;
	if (version >= 5)
		tsym_cursor_take(cur, 2); // sizes of addresses and segment selectors
	uint64_t length = tsym_cursor_uint(cur, header->format.offset_size);
	header->program = *cur;
	tsym_cursor_take(&header->program, length);

	header->instruction_size = tsym_cursor_u8(cur);
	if (version >= 4)
		tsym_cursor_u8(cur); // operations in an instruction: 1, but on Itanium
	tsym_cursor_u8(cur);	     // whether rows begin as statements
	header->line_base = (int8_t)tsym_cursor_u8(cur);
	header->line_range = tsym_cursor_u8(cur);
	header->opcode_base = tsym_cursor_u8(cur);
	header->operand_counts = tsym_cursor_take(cur, (uint64_t)header->opcode_base - 1);
	cur->failed |= version < 2 || version > 5 || !header->line_range || header->program.failed;
}

struct tsym_error *tsym_line_header_read(struct tsym_line_header *header,
					 const struct tsym_unit *unit)
{
	tsym_line_header_clear(header);
	uint64_t offset = tsym_die_number(&unit->root, TSYM_SLOT_LINE_TABLE, UINT64_MAX);
	if (offset == UINT64_MAX || !unit->file->sections[TSYM_DEBUG_LINE].size)
		return NULL;

	header->format = unit->header.format;
	header->build_directory = tsym_die_string(unit, &unit->root, TSYM_SLOT_DIRECTORY);
	struct tsym_cursor section = tsym_dwarf_cursor(unit->file, TSYM_DEBUG_LINE, offset);
	struct tsym_cursor cur = tsym_dwarf_take_table(&section, &header->format.offset_size);
	read_encoding(&cur, header);
	if (header->format.version >= 5) {
		TSYM_TRY(read_list(&cur, unit, header->format, &header->directories));
		TSYM_TRY(read_list(&cur, unit, header->format, &header->files));
	} else {
		TSYM_TRY(read_old_list(&cur, false, &header->directories));
		TSYM_TRY(read_old_list(&cur, true, &header->files));
	}
	if (!cur.failed)
		return NULL;
	tsym_line_header_clear(header);
	return tsym_error_input(".debug_line: offset %#" PRIx64 ": damaged header", offset);
}

void tsym_put_path_part(struct tsym_buffer *path, const char *part)
{
	if (!part || !part[0])
		return;
	if (part[0] == '/')
		path->size = 0;
	else if (path->size && path->data[path->size - 1] != '/')
		tsym_put_char(path, '/');
	tsym_put_text(path, part);
}

void tsym_put_line_file(struct tsym_buffer *path, const struct tsym_line_header *header,
			const struct tsym_line_file *file)
{
	// In DWARF 5, directory 0 is the build directory itself.
	if (header->format.version < 5 || file->directory != 0)
		tsym_put_path_part(path, header->build_directory);
	if (file->directory < header->directories.count)
		tsym_put_path_part(path, header->directories.items[file->directory].name);
	tsym_put_path_part(path, file->name);
}

struct tsym_error *tsym_line_header_path(struct tsym_line_header *header, uint64_t file,
					 struct tsym_unit_strings *strings, uint32_t *ret)
{
	if (file >= header->files.count || !header->files.items[file].name) {
		*ret = TSYM_NO_ID;
		return NULL;
	}
	struct tsym_line_file *entry = &header->files.items[file];
	if (entry->path == TSYM_NO_ID) {
		tsym_put_line_file(&strings->draft, header, entry);
		TSYM_TRY(tsym_unit_strings_add_draft(strings, &entry->path));
	}
	*ret = entry->path;
	return NULL;
}

void tsym_line_header_clear(struct tsym_line_header *header)
{
	header->directories.count = header->files.count = 0;
	header->program = (struct tsym_cursor){ 0 };
}

void tsym_line_header_deinit(struct tsym_line_header *header)
{
	TSYM_VECTOR_DEINIT(&header->directories);
	TSYM_VECTOR_DEINIT(&header->files);
}
