// An object file of any format: a program, a library, or the debug file of one. Only the back ends
// below this folder know which format it has. Threads may share one.
//
// A linked address is one as the linker gave it. Symbols and DWARF use those.
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/vector.h"
#include "model/arch.h"
#include "objfile/debug_sections.h"

// A part that is loaded into memory.
struct tsym_segment {
	uint64_t offset, file_size;
	uint64_t address, memory_size;
	uint64_t alignment;
	bool is_writable, is_executable;
};

struct tsym_section {
	const char *name; // for messages, and for users who name one
	uint64_t address, size;
	struct tsym_span bytes; // as stored; empty if the file has none, or they lie past its end
	bool is_loaded, is_code, is_writable;
	bool is_zeroed;	  // at load time; a debug file says so of all that it leaves out
	bool holds_stubs; // through which calls reach other libraries
	bool is_packed;	  // its contents need a copy: see tsym_section_unpack()
};

enum tsym_section_role {
	TSYM_SECTION_TEXT,
	TSYM_SECTION_EH_FRAME,
	TSYM_SECTION_DEBUG_FRAME,
	TSYM_SECTION_GO_TABLE,	      // only in a Go program; it may hold other data too
	TSYM_SECTION_MINI_DEBUG_INFO, // an object file with symbols, packed with xz
	TSYM_SECTION_ROLE_COUNT,
};

// How a linker that can merge functions leaves those that it removed.
enum tsym_linker {
	TSYM_LINKER_PLAIN,	   // it merges none, or is unknown
	TSYM_LINKER_KEEPS_SYMBOLS, // lld and mold; DWARF has the functions, without their code
	TSYM_LINKER_KEEPS_RANGES, // gold; it drops local symbols, and DWARF has them at the address
};

// Linked addresses; `end` is exclusive.
struct tsym_function_range {
	uint64_t start, end;
};

// The part of a file that is for one architecture. A universal file has several.
struct tsym_slice {
	struct tsym_span bytes;
	const char *arch; // as Apple spells it, such as "arm64e"
	struct tsym_build_id build_id;
	bool is_debug_file;
};

struct tsym_slices {
	struct tsym_slice *items;
	size_t count, capacity;
};

// Where in a .dSYM bundle the debug file lies.
#define TSYM_DSYM_FOLDER "Contents/Resources/DWARF"

struct tsym_objfile {
	const struct tsym_objfile_format *format;
	char *path;		      // or the name given with the bytes
	struct tsym_span bytes;	      // of the slice in use, which is a whole file in itself
	struct tsym_slices slices;    // all in the file; none in a format that has no slices
	struct tsym_mapped_file file; // empty if the bytes are borrowed

	enum tsym_arch arch;
	bool is_64, big_endian;
	uint64_t largest_page; // that it may be mapped with
	// Its sections are given addresses: code first, from 0, as the kernel lays out a module.
	bool is_relocatable;
	bool has_interpreter; // a dynamic linker starts it
	bool has_symbol_table;
	bool cut_short; // its list of sections lies past the end of the file
	enum tsym_linker linker;
	uint64_t entry;

	TSYM_VECTOR(struct tsym_segment) segments;
	TSYM_VECTOR(struct tsym_section) sections;
	// Any of these may be NULL.
	const struct tsym_section *roles[TSYM_SECTION_ROLE_COUNT];
	const struct tsym_section *dwarf[TSYM_DEBUG_SECTION_COUNT];
	const struct tsym_section *split_dwarf[TSYM_DEBUG_SECTION_COUNT];
	// The index of the unwind table, which is found without sections too. It may be empty.
	struct tsym_span eh_frame_index;
	uint64_t eh_frame_index_address;

	struct tsym_build_id build_id;
	bool has_uuid;		// as its build ID, if it has any
	const char *debug_link; // the name of its debug file, or NULL
	uint32_t debug_link_crc;
	const char *alt_link; // that of a file with DWARF that several share, or NULL
	struct tsym_build_id alt_build_id;
};

// Enough to tell an object file by.
#define TSYM_OBJFILE_MAGIC_SIZE 8
bool tsym_is_objfile(struct tsym_span head);

bool tsym_objfile_may_have_uuid(struct tsym_span head);

// Errors begin with the path. A path that does not exist gives TSYM_ERROR_MISSING. A bundle stands
// for the file in it.
TSYM_CHECK struct tsym_error *tsym_objfile_open_slice(const char *path, size_t slice,
						      struct tsym_objfile **ret);
// The first slice.
TSYM_CHECK struct tsym_error *tsym_objfile_open(const char *path, struct tsym_objfile **ret);
// Reads only the headers, and leaves the slices' bytes empty.
TSYM_CHECK struct tsym_error *tsym_objfile_list_slices(const char *path,
						       struct tsym_slices *slices);
// The slice that a user means by `arch`, which may be NULL if there is no choice.
TSYM_CHECK struct tsym_error *tsym_objfile_choose_slice(const struct tsym_objfile *file,
							const char *arch, size_t *ret);
// `bytes` must outlive the result.
TSYM_CHECK struct tsym_error *tsym_objfile_from_bytes(const char *name, struct tsym_span bytes,
						      struct tsym_objfile **ret);
void tsym_objfile_destroy(struct tsym_objfile *file);
TSYM_DEFINE_AUTO(tsym_objfile);

// Through the segments, by their size on disk. False if none holds the place.
bool tsym_objfile_offset_to_address(const struct tsym_objfile *file, uint64_t offset,
				    uint64_t *ret);
// The address of the lowest segment, or 0.
uint64_t tsym_objfile_lowest_address(const struct tsym_objfile *file);
// The file's bytes from `address` to the end of its segment. Empty if it has none.
struct tsym_span tsym_objfile_bytes_at(const struct tsym_objfile *file, uint64_t address);
// Whether an executable segment holds this address.
bool tsym_objfile_is_code(const struct tsym_objfile *file, uint64_t address);
// The executable segment that a mapping of `size` bytes from `offset` holds, or NULL.
const struct tsym_segment *tsym_objfile_mapped_code(const struct tsym_objfile *file,
						    uint64_t offset, uint64_t size);
// The first of this name, or NULL.
const struct tsym_section *tsym_objfile_section_named(const struct tsym_objfile *file,
						      const char *name);
// The section of stubs that holds `address`, or NULL.
const struct tsym_section *tsym_objfile_stubs_around(const struct tsym_objfile *file,
						     uint64_t address);
// From a list of functions that stripping leaves. Leaves `*ret` alone if there is none.
TSYM_CHECK struct tsym_error *tsym_objfile_function_at(const struct tsym_objfile *file,
						       uint64_t address,
						       struct tsym_function_range *ret);
// From the lowest segment to the end of the highest.
struct tsym_function_range tsym_objfile_extent(const struct tsym_objfile *file);

struct tsym_contents {
	struct tsym_span bytes;
	bool is_copy; // inflated or relocated, in place of the file's own bytes
};

struct tsym_inflation_watcher;

// The contents of a section, which may be NULL. A copy is the caller's. `watcher` may be NULL. What
// it was shown may be read until it is shown nothing, which happens only on a failure.
TSYM_CHECK struct tsym_error *tsym_section_unpack(const struct tsym_objfile *file,
						  const struct tsym_section *section,
						  const struct tsym_inflation_watcher *watcher,
						  struct tsym_contents *ret);
// The same, but a copy is made once and lives as long as the file.
TSYM_CHECK struct tsym_error *tsym_section_data(const struct tsym_objfile *file,
						const struct tsym_section *section,
						struct tsym_span *ret);
void tsym_contents_deinit(struct tsym_contents *contents);

// What was added to linked addresses, given where a part of the file was mapped. The mapping's
// start less its offset will not do, since a segment's address need not equal its offset.
static inline uint64_t tsym_load_bias(const struct tsym_segment *segment, uint64_t start,
				      uint64_t offset)
{
	return start - offset - (segment->address - segment->offset);
}

// Accepts NULL.
static inline bool tsym_section_holds(const struct tsym_section *section, uint64_t address)
{
	return section && address - section->address < section->size;
}

// Accepts NULL.
static inline bool tsym_objfile_has_dwarf(const struct tsym_objfile *file)
{
	const struct tsym_section *info = file ? file->dwarf[TSYM_DEBUG_INFO] : NULL;
	return info && !info->is_zeroed && info->size > 0;
}

static inline struct tsym_cursor tsym_objfile_cursor(const struct tsym_objfile *file,
						     struct tsym_span bytes)
{
	return tsym_cursor_over(bytes, file->big_endian);
}

static inline size_t tsym_objfile_address_size(const struct tsym_objfile *file)
{
	return file->is_64 ? 8 : 4;
}
