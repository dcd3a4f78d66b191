// All sources of names in one binary and its debug file. Modules that are the same file share one,
// and threads take turns in it.
#pragma once

#include "base/sort.h"
#include "symbols/search/finder.h"

struct tsym_object;

// One of the files may be NULL. `spec` guides the search for dwz and split files. All is borrowed.
TSYM_CHECK struct tsym_error *tsym_object_create(struct tsym_finder *finder,
						 const struct tsym_module_spec *spec,
						 const struct tsym_elf *binary,
						 const struct tsym_elf *debug,
						 struct tsym_object **ret);
void tsym_object_destroy(struct tsym_object *object);
TSYM_DEFINE_AUTO(tsym_object);

// If the object is that of these files, marks it as shared and returns true.
bool tsym_object_share(struct tsym_object *object, const struct tsym_elf *binary,
		       const struct tsym_elf *debug);

// Takes ELF addresses, and replaces the contents of `names`.
TSYM_CHECK struct tsym_error *tsym_object_name(struct tsym_object *object,
					       const struct tsym_name_request *request,
					       struct tsym_names *names);
// Replaces some answers in `names`, which has no frames yet. Each place has an ELF address as its
// key and the index of an answer as its value. They get sorted.
TSYM_CHECK struct tsym_error *tsym_object_name_some(struct tsym_object *object,
						    const struct tsym_name_request *request,
						    struct tsym_keyed *places, size_t count,
						    struct tsym_names *names);
TSYM_CHECK struct tsym_error *tsym_object_find_callees(struct tsym_object *object,
						       const struct tsym_call_request *request,
						       struct tsym_callees *callees);
TSYM_CHECK struct tsym_error *tsym_object_check_files(struct tsym_object *object);
TSYM_CHECK struct tsym_error *tsym_object_open_all(struct tsym_object *object);
TSYM_CHECK struct tsym_error *tsym_object_save_cache(struct tsym_object *object);
