// Names for the linked addresses of one binary, from its symbols and its DWARF. Nothing is read
// until an address needs it. One thread at a time may use the tables; they start more through the
// pool.
#pragma once

#include "base/pool.h"
#include "base/reporter.h"
#include "objfile/objfile.h"
#include "symbols/file_store.h"
#include "symbols/names.h"

// All of it is borrowed for the life of the tables.
struct tsym_tables_config {
	// Either may be NULL, but not both.
	const struct tsym_objfile *binary;
	const struct tsym_objfile *debug; // the detached debug file

	// Asks for a file that the DWARF refers to, and sets `*ret` to it or to NULL. The file
	// stays the callee's, and must outlive the tables. The tables warn of a file that is not
	// found.
	//   TSYM_FILE_DEBUG: a dwz file. The name is the link's text, which may be relative to the
	//     directory of `referrer`. The key has a build ID, which the file must match.
	//   TSYM_FILE_SPLIT: a .dwo file, by the unit's directory and name; or, for the name
	//     TSYM_PACKAGE_NAME, the package BINARY.dwp. The key has the binary's build ID. The
	//     tables check the units' IDs themselves.
	// Calls never overlap. May be NULL.
	struct tsym_error *(*find_file)(void *context, const struct tsym_file_key *key,
					const struct tsym_objfile *referrer,
					const struct tsym_objfile **ret);
	void *context;

	// Gets warnings of damaged and missing debug data, on the thread that called the tables, in
	// an order that does not depend on timing. May be NULL, as may the two below.
	const struct tsym_reporter *reporter;
	struct tsym_pool *pool;
	const char *cache_dir;
};

#define TSYM_PACKAGE_NAME ".dwp"

struct tsym_tables;

TSYM_CHECK struct tsym_error *tsym_tables_create(const struct tsym_tables_config *config,
						 struct tsym_tables **ret);
void tsym_tables_destroy(struct tsym_tables *tables);
TSYM_DEFINE_AUTO(tsym_tables);

// Replaces the contents of `names`. The addresses are linked addresses, whatever the request's kind
// says. A miss is TSYM_MISS_STRIPPED or TSYM_MISS_NO_SYMBOL. Damage is a warning, not an error.
// Strings live as long as the tables.
TSYM_CHECK struct tsym_error *tsym_tables_name(struct tsym_tables *tables,
					       const struct tsym_name_request *request,
					       struct tsym_names *names);

// Loads and decodes what the request needs, unless the cache may have it. The addresses may come in
// any order.
TSYM_CHECK struct tsym_error *tsym_tables_preload(struct tsym_tables *tables,
						  const struct tsym_name_request *request);

// Adds the functions that the call at a linked address may have led to.
TSYM_CHECK struct tsym_error *tsym_tables_find_callees(struct tsym_tables *tables,
						       const struct tsym_call_request *request,
						       struct tsym_callees *callees);

// Asks for the dwz file and for every split file, as a snapshot needs them, whatever is cached.
TSYM_CHECK struct tsym_error *tsym_tables_open_all(struct tsym_tables *tables);

// Writes the cache entry now, however cheap the binary is to load.
TSYM_CHECK struct tsym_error *tsym_tables_save(struct tsym_tables *tables);
