// The searches for object files.
// Fill in the finder, the findings and the spec of a search. Each sets `*ret` to the file or to
// NULL.
#pragma once

#include "symbols/search/search.h"

// Also sets `search->build_id` to that of the file that ran, which need not be the recorded one.
TSYM_CHECK struct tsym_error *tsym_find_binary(struct tsym_search *search,
					       struct tsym_objfile **ret);

// A file with more names than `binary`, which may be NULL.
TSYM_CHECK struct tsym_error *tsym_find_debug_file(struct tsym_search *search,
						   const struct tsym_objfile *binary,
						   struct tsym_objfile **ret);

// `build_id` is what the file must have, if it is known.
TSYM_CHECK struct tsym_error *tsym_find_vmlinux(struct tsym_search *search,
						const struct tsym_build_id *build_id,
						struct tsym_objfile **ret);

// A dwz, .dwo or .dwp file, as the tables ask for it.
TSYM_CHECK struct tsym_error *tsym_find_referred_file(struct tsym_search *search,
						      const struct tsym_file_key *key,
						      const struct tsym_objfile *referrer,
						      struct tsym_objfile **ret);
