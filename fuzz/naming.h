// Asking for names.
#pragma once

#include "files.h"
#include "symbols/tables/tables.h"

#define FUZZ_MOST_ADDRESSES 128

struct fuzz_addresses {
	uint64_t items[FUZZ_MOST_ADDRESSES]; // ascending
	size_t count;
};

// Addresses that are spread over the file's code.
struct fuzz_addresses fuzz_addresses_in(const struct tsym_objfile *file);
// At or just after the hexadecimal numbers that begin lines.
struct fuzz_addresses fuzz_addresses_in_text(struct tsym_span text);
// Each bit of `variant` turns on one option.
struct tsym_name_request fuzz_request(const struct fuzz_addresses *addresses, size_t variant);

void fuzz_touch_names(const struct tsym_names *names);
// Asks as `variant` says, and then for more detail.
struct tsym_error *fuzz_name_twice(struct tsym_tables *tables,
				   const struct fuzz_addresses *addresses, size_t variant);
// Names addresses in a module whose files all come from `store`.
struct tsym_error *fuzz_name_from_store(const struct tsym_file_store *store,
					const struct tsym_module_spec *spec,
					const struct tsym_name_request *request);
// The same, with a store that has one file, which it gives for any key of that role.
struct tsym_error *fuzz_name_module(const struct tsym_module_spec *spec, enum tsym_file_role role,
				    struct tsym_span contents,
				    const struct tsym_name_request *request);
