// The table that the Go runtime keeps for its own tracebacks (pclntab, from Go 1.18 on). It has
// functions, lines and inlined calls, and stripping leaves it in place.
#pragma once

#include "objfile/objfile.h"
#include "symbols/names.h"

// Borrows the file's bytes. A zeroed one has no functions.
struct tsym_go_table {
	const struct tsym_objfile *binary;
	bool has_start_lines; // Go 1.20 and later, whose records differ
	uint8_t instruction_size;
	uint64_t function_count;
	uint64_t text_address;
	struct tsym_span names, unit_files, file_names, programs, functions;
	struct tsym_span function_data; // which holds the inlined calls; empty if it was not found
};

// A file that is not a Go program is no error, and leaves `table` as it is.
TSYM_CHECK struct tsym_error *tsym_go_table_open(const struct tsym_objfile *binary,
						 struct tsym_go_table *table);

// Replaces the answers whose linked addresses lie in a Go function.
TSYM_CHECK struct tsym_error *tsym_go_table_name(const struct tsym_go_table *table,
						 const struct tsym_name_request *request,
						 struct tsym_names *names);

struct tsym_go_function {
	const char *name;
	uint64_t start, end; // linked addresses; `end` is exclusive
};

bool tsym_go_table_function(const struct tsym_go_table *table, uint64_t address,
			    struct tsym_go_function *ret);

// How far the function has moved the stack pointer at this linked address, in bytes.
bool tsym_go_table_frame_size(const struct tsym_go_table *table, uint64_t address, int32_t *ret);

// The linked address at which the last function ends.
uint64_t tsym_go_table_end(const struct tsym_go_table *table);

// Whether `table->function_data` holds what the first functions say that it does.
bool tsym_go_table_has_sound_inlining(const struct tsym_go_table *table);
