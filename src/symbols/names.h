// A batch of addresses to name, and the answers.
#pragma once

#include "base/intern.h"
#include "model/module_spec.h"
#include "symbols/callees.h"

// When samples held an address, by the input's clock. Zero if that is not known.
struct tsym_period {
	uint64_t first, last;
	bool is_leaf; // it was the running instruction, and so certainly code
};

struct tsym_name_request {
	enum tsym_address_kind kind;
	const uint64_t *addresses; // ascending
	size_t count;
	bool inlines; // a frame for each inlined call; without, only the function that holds them
	bool lines;   // files and lines; without, line tables need not be decoded
	bool columns; // with the lines
	bool data;    // variables have names too
	// Answers as LLVM and binutils do. A C++ function with no linkage name is "operator()", not
	// "main::{lambda}::operator()", and code with no lines may have the file of its symbol.
	bool plain_names;
	bool dwarf_names; // the outermost function too is named by DWARF, as by GNU addr2line
	// No more is likely to be asked of this module, so its tables may be freed. The strings
	// then live only as long as the answers.
	bool is_last;
	bool keeps_mangled; // a name that no demangler reads is not replaced by DWARF's
	// Code that several functions share is named after them all, unless `callees` shows which
	// of them ran. Without `tells_merged` it has the name of one.
	bool tells_merged;
	struct tsym_callees *callees;	   // may be NULL; the targets of tail calls are added to it
	const struct tsym_period *periods; // for JIT code: one for each address; or NULL
};

// Strings live as long as the registry, and are NULL when unknown. A string that is asked for
// again usually has the same address, so callers may cache by pointer.
struct tsym_named_frame {
	const char *function; // as stored: mangled, if the file has it so
	const char *file;
	uint32_t line; // in an outer frame, the line of the call
	uint32_t column, discriminator;
};

struct tsym_answer {
	// Innermost first; all but the last are inlined. With `miss` set there is no frame, or one
	// that has only a file and a line.
	uint32_t first_frame, frame_count;
	uint8_t miss;	// enum tsym_miss
	bool is_merged; // the name is that of several functions
	// Where the outermost function or the variable begins, as a linked or runtime address. In
	// stripped code it comes from the unwind table.
	bool has_start;
	uint32_t size; // of that function or variable; 0 if unknown
	uint64_t start;
	uint64_t address; // the address that was asked for, in the same terms as `start`
};

// Sizes of 4 GiB and more count as unknown.
static inline uint32_t tsym_function_size(uint64_t size)
{
	return size <= UINT32_MAX ? (uint32_t)size : 0;
}

struct tsym_named_frames {
	struct tsym_named_frame *items;
	size_t count, capacity;
};

// A zeroed one is empty. It can be reused.
struct tsym_names {
	TSYM_VECTOR(struct tsym_answer) answers; // one for each address of the request
	struct tsym_named_frames frames;
	struct tsym_intern strings; // those that outlive their tables
};

static inline void tsym_names_deinit(struct tsym_names *names)
{
	TSYM_VECTOR_DEINIT(&names->answers);
	TSYM_VECTOR_DEINIT(&names->frames);
	tsym_intern_deinit(&names->strings);
}
