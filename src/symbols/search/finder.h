// What all searches for files share: the files that are open, and the list of those in use.
// Threads may call these at once.
#pragma once

#include "objfile/objfile.h"
#include "symbols/registry.h"
#include "symbols/search/debuginfod.h"
#include "symbols/search/root.h"
#include "symbols/search/uuid_index.h"
#include "symbols/warnings.h"

struct tsym_finder {
	struct tsym_registry_config config;
	struct tsym_warnings warnings;
	struct tsym_debuginfod debuginfod;
	struct tsym_roots roots;
	struct tsym_uuid_index uuids;

	pthread_mutex_t lock; // guards the rest
	struct tsym_intern paths;
	TSYM_VECTOR(struct tsym_objfile *)
	files; // by inode and path; NULL until it has been opened
	struct tsym_intern key_names;
	TSYM_VECTOR(struct tsym_used_file) used;
};

void tsym_finder_init(struct tsym_finder *finder, const struct tsym_registry_config *config);
void tsym_finder_deinit(struct tsym_finder *finder);

// The file stays the finder's, and is opened only once. TSYM_OWN_VDSO is a path too.
TSYM_CHECK struct tsym_error *tsym_finder_open(struct tsym_finder *finder, const char *path,
					       struct tsym_objfile **ret);
// The same, but of a universal file it is the slice with this build ID, if there is one.
TSYM_CHECK struct tsym_error *tsym_finder_open_build(struct tsym_finder *finder, const char *path,
						     const struct tsym_build_id *build_id,
						     struct tsym_objfile **ret);
// Or the slice that the user has chosen.
TSYM_CHECK struct tsym_error *tsym_finder_open_chosen(struct tsym_finder *finder, const char *path,
						      struct tsym_objfile **ret);

// The key is copied. The contents must live as long as the finder.
TSYM_CHECK struct tsym_error *tsym_finder_note_use(struct tsym_finder *finder,
						   struct tsym_used_file file);
struct tsym_used_files tsym_finder_used_files(struct tsym_finder *finder);
