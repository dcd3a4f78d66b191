// All sources of names in one binary and its debug file. Modules that are the same file share one,
// and threads take turns in it.
#pragma once

#include "base/sort.h"
#include "symbols/search/finder.h"

struct tsym_index;

// One of the files may be NULL. `spec` guides the search for dwz and split files. Its
// strings and its provenance are borrowed, as all else is. For a speculative module and a damaged
// file, it leaves `*ret` as it is.
TSYM_CHECK struct tsym_error *tsym_index_create(struct tsym_finder *finder,
						const struct tsym_module_spec *spec,
						const struct tsym_objfile *binary,
						const struct tsym_objfile *debug,
						struct tsym_index **ret);
void tsym_index_destroy(struct tsym_index *index);
TSYM_DEFINE_AUTO(tsym_index);

// Stops borrowing `provenance`, if it does.
void tsym_index_forget_input(struct tsym_index *index, const struct tsym_provenance *provenance);

bool tsym_index_is_of(const struct tsym_index *index, const struct tsym_objfile *binary,
		      const struct tsym_objfile *debug);
// Each module that takes names from the index calls this once. The first one's `spec` replaces the
// one that the index was created with.
void tsym_index_claim(struct tsym_index *index, const struct tsym_module_spec *spec);

// The debug file, or else the binary.
const struct tsym_objfile *tsym_index_described_file(const struct tsym_index *index);

// Takes linked addresses, and replaces the contents of `names`.
TSYM_CHECK struct tsym_error *tsym_index_name(struct tsym_index *index,
					      const struct tsym_name_request *request,
					      struct tsym_names *names);
// Replaces some answers in `names`, which has no frames yet. Each place has a linked address as its
// key and the index of an answer as its value. They get sorted.
TSYM_CHECK struct tsym_error *tsym_index_name_some(struct tsym_index *index,
						   const struct tsym_name_request *request,
						   struct tsym_keyed *places, size_t count,
						   struct tsym_names *names);
TSYM_CHECK struct tsym_error *tsym_index_find_callees(struct tsym_index *index,
						      const struct tsym_call_request *request,
						      struct tsym_callees *callees);
TSYM_CHECK struct tsym_error *tsym_index_check_files(struct tsym_index *index);
// Does nothing once a module has claimed the index.
TSYM_CHECK struct tsym_error *tsym_index_preload(struct tsym_index *index,
						 const struct tsym_name_request *request);
TSYM_CHECK struct tsym_error *tsym_index_open_all(struct tsym_index *index);
TSYM_CHECK struct tsym_error *tsym_index_save_cache(struct tsym_index *index);
