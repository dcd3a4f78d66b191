// Split DWARF: a skeleton unit in the binary, and its DIEs in a .dwo file or a .dwp package.
#pragma once

#include "dwarf/source.h"
#include "dwarf/unit.h"

// Sets `*ret` to the .dwo file at `path`, or for a NULL path to the package; else to NULL. The file
// stays the callee's. Calls never overlap.
typedef struct tsym_error *tsym_split_file_finder(void *context, const char *path,
						  const struct tsym_objfile **ret);

// What the threads share.
struct tsym_split_files {
	tsym_split_file_finder *find;
	void *context;
	pthread_mutex_t lock;
	bool sought_package;
	struct tsym_dwarf_source package;
};

static inline void tsym_split_files_init(struct tsym_split_files *files,
					 tsym_split_file_finder *find, void *context)
{
	*files = (struct tsym_split_files){ find, context, PTHREAD_MUTEX_INITIALIZER };
}

// A zeroed one is empty. It must stay where it is.
struct tsym_split_unit {
	struct tsym_dwarf_source dwo;
	struct tsym_dwarf_file
		file; // the .dwo file's sections, or this unit's parts of the package
	const char *path;
	struct tsym_unit *unit;
};

bool tsym_unit_is_skeleton(const struct tsym_unit *unit);

// A file that is not found gives TSYM_ERROR_MISSING. Errors name their file. Clear `open` before
// `split` goes.
TSYM_CHECK struct tsym_error *tsym_split_unit_open(struct tsym_split_unit *split,
						   struct tsym_split_files *files,
						   struct tsym_open_units *open,
						   const struct tsym_unit *skeleton);
void tsym_split_unit_deinit(struct tsym_split_unit *split);
