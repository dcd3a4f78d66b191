// The header of a line table: how its program is encoded, and its source files.
#pragma once

#include "dwarf/unit.h"
#include "dwarf/unit_strings.h"

#define TSYM_MD5_SIZE 16

struct tsym_line_file {
	const uint8_t *md5; // of its contents; may be NULL
	const char *name;   // may be NULL
	uint64_t directory;
	uint32_t path; // a local string ID, or TSYM_NO_ID until it is asked for
};

struct tsym_line_files {
	struct tsym_line_file *items;
	size_t count, capacity;
};

// A zeroed one is empty. It can be reused.
struct tsym_line_header {
	struct tsym_cursor program;
	struct tsym_dwarf_format format;
	uint8_t instruction_size;
	int8_t line_base;
	uint8_t line_range, opcode_base;
	const uint8_t *operand_counts; // of the opcodes from 1 to opcode_base - 1

	const char *build_directory;
	struct tsym_line_files directories, files; // by the numbers that the unit uses
};

// A unit with no line table gives no files and an empty program, as does a failure.
TSYM_CHECK struct tsym_error *tsym_line_header_read(struct tsym_line_header *header,
						    const struct tsym_unit *unit);
// The whole path of a file, or TSYM_NO_ID if there is no such file.
TSYM_CHECK struct tsym_error *tsym_line_header_path(struct tsym_line_header *header, uint64_t file,
						    struct tsym_unit_strings *strings,
						    uint32_t *ret);
// The same, into an empty buffer.
void tsym_put_line_file(struct tsym_buffer *path, const struct tsym_line_header *header,
			const struct tsym_line_file *file);
void tsym_line_header_clear(struct tsym_line_header *header);
void tsym_line_header_deinit(struct tsym_line_header *header);

// Appends one more part to a path, as LLVM does it: an absolute part replaces what is there, and
// "." and ".." stay. Accepts NULL.
void tsym_put_path_part(struct tsym_buffer *path, const char *part);
