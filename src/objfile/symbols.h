// The symbols of an object file, and the stubs that stand for those of other files.
#pragma once

#include "base/arena.h"
#include "objfile/objfile.h"

enum tsym_symbol_type {
	TSYM_SYMBOL_IGNORED, // it names no place: it is undefined, thread-local or a mere mark
	TSYM_SYMBOL_LABEL,   // of no stated type
	TSYM_SYMBOL_FUNCTION,
	TSYM_SYMBOL_RESOLVER, // code that chooses the function of this name at load time
	TSYM_SYMBOL_VARIABLE,
	TSYM_SYMBOL_SOURCE_FILE, // of the local symbols that follow
};

enum tsym_binding { TSYM_BINDING_LOCAL, TSYM_BINDING_GLOBAL, TSYM_BINDING_WEAK };

struct tsym_symbol_entry {
	const char *name; // never NULL; points into the file
	uint64_t address, size;
	const struct tsym_section *section; // NULL unless it names a place
	uint8_t type, binding;
	bool is_old_version; // only programs that were linked long ago get it
};

enum tsym_symbol_set {
	TSYM_ALL_SYMBOLS,     // which stripping removes
	TSYM_DYNAMIC_SYMBOLS, // which it leaves
};

// A zeroed one is empty.
struct tsym_symbol_list {
	const struct tsym_objfile *file;
	size_t count;
	struct tsym_span entries, names;
	struct tsym_span sections, versions; // where the format keeps those apart
};

// A file without that set gives an empty list.
TSYM_CHECK struct tsym_error *tsym_symbol_list_open(const struct tsym_objfile *file,
						    enum tsym_symbol_set set,
						    struct tsym_symbol_list *ret);
struct tsym_symbol_entry tsym_symbol_list_at(const struct tsym_symbol_list *list, size_t index);

// Searches all symbols, global ones first. `ret->type` is TSYM_SYMBOL_IGNORED if none has the name.
TSYM_CHECK struct tsym_error *tsym_objfile_find_symbol(const struct tsym_objfile *file,
						       const char *name,
						       struct tsym_symbol_entry *ret);

static inline bool tsym_symbol_is_code(const struct tsym_symbol_entry *symbol)
{
	return symbol->type == TSYM_SYMBOL_FUNCTION || symbol->type == TSYM_SYMBOL_RESOLVER;
}

// Whether the file lists its local functions too. Accepts NULL.
static inline bool tsym_objfile_has_all_symbols(const struct tsym_objfile *file)
{
	const struct tsym_section *mini = file ? file->roles[TSYM_SECTION_MINI_DEBUG_INFO] : NULL;
	return (file && file->has_symbol_table) || (mini && mini->bytes.size);
}

// How Apple's tools mark a stub.
#define TSYM_APPLE_STUB_PREFIX "DYLD-STUB$$"

struct tsym_stub {
	uint64_t start, end;
	const char *name; // such as "strlen@plt"
};

// A zeroed one is empty.
struct tsym_stubs {
	TSYM_VECTOR(struct tsym_stub) list; // by start
	struct tsym_arena names;
};

// `debug` may be NULL.
TSYM_CHECK struct tsym_error *tsym_objfile_list_stubs(const struct tsym_objfile *binary,
						      const struct tsym_objfile *debug,
						      struct tsym_stubs *stubs);
void tsym_stubs_deinit(struct tsym_stubs *stubs);
