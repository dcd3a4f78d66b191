// Where a source file may be.
#pragma once

#include "symbols/search/search.h"

// All of it is borrowed, and may be zero.
struct tsym_source_config {
	const char *const *maps; // each "OLD=NEW"
	size_t map_count;
	const char *const *dirs;
	size_t dir_count;
	bool are_unchanged; // the user's word, where only times speak against a file
};

struct tsym_source_places {
	TSYM_VECTOR(struct tsym_place) list;
};

// `path` is as the debug information has it. `sysroot` and `binary`, a real path, may be NULL.
TSYM_CHECK struct tsym_error *tsym_source_places_list(const struct tsym_source_config *config,
						      const char *sysroot, const char *binary,
						      const char *path,
						      struct tsym_source_places *places);
void tsym_source_places_deinit(struct tsym_source_places *places);
