// What a back end provides. Only the files of this folder and those below it include this.
#pragma once

#include "objfile/linkage.h"

// The members do what the public functions of the same names say.
struct tsym_objfile_format {
	bool (*recognises)(struct tsym_span head);
	size_t size; // of the back end's own struct, which begins with a struct tsym_objfile
	// These two are NULL in a format without slices, or without bundles. The second leaves
	// `*ret` alone if the folder is no bundle.
	struct tsym_error *(*list_slices)(struct tsym_span bytes, struct tsym_slices *slices);
	struct tsym_error *(*find_in_bundle)(const char *folder, char **ret);
	// Fills in all that follows `file->file`.
	struct tsym_error *(*parse)(struct tsym_objfile *file);
	void (*deinit)(struct tsym_objfile *file);

	struct tsym_error *(*unpack)(const struct tsym_objfile *file, size_t section,
				     const struct tsym_inflation_watcher *watcher,
				     struct tsym_contents *ret);
	struct tsym_error *(*data)(const struct tsym_objfile *file, size_t section,
				   struct tsym_span *ret);

	struct tsym_error *(*open_symbols)(enum tsym_symbol_set set, struct tsym_symbol_list *list);
	struct tsym_symbol_entry (*symbol_at)(const struct tsym_symbol_list *list, size_t index);
	// In any order.
	struct tsym_error *(*list_stubs)(const struct tsym_objfile *binary,
					 const struct tsym_objfile *debug,
					 struct tsym_stubs *stubs);
	// May be NULL.
	struct tsym_error *(*function_at)(const struct tsym_objfile *file, uint64_t address,
					  struct tsym_function_range *ret);
};

extern const struct tsym_objfile_format tsym_elf_format, tsym_macho_format;

// For `list_stubs`: adds a stub whose name is `stub.name`, up to any version, between two affixes.
TSYM_CHECK struct tsym_error *tsym_stubs_add(struct tsym_stubs *stubs, struct tsym_stub stub,
					     const char *prefix, const char *suffix);
