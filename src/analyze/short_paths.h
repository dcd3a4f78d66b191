// The shortest end of each source file's path that tells it from the others: "util.c", or
// "a/util.c" if there is a "b/util.c".
#pragma once

#include "model/profile.h"

// A zeroed one is empty.
struct tsym_short_paths {
	struct tsym_intern ends;		// of all paths, from each slash on
	TSYM_VECTOR(struct tsym_path_end) uses; // by the end's ID
	struct tsym_map path_of_file; // a string of the profile, to the end that is its whole path
};

// `other` may be NULL. It is a profile that is to be compared: a file gets the same short path in
// both, even if the two were built in different folders.
TSYM_CHECK struct tsym_error *tsym_short_paths_init(struct tsym_short_paths *paths,
						    const struct tsym_profile *profile,
						    const struct tsym_profile *other);
// Makes the paths the same as those of `peer`, which has the files of all runs on this side.
TSYM_CHECK struct tsym_error *tsym_short_paths_add_peer(struct tsym_short_paths *paths,
							const struct tsym_profile *peer);
// `file` is that of one of the profile's lines.
struct tsym_span tsym_short_path(const struct tsym_short_paths *paths, uint32_t file);
void tsym_short_paths_deinit(struct tsym_short_paths *paths);
