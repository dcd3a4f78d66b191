// Every file that naming reads is asked for by a key. A snapshot saves the files of one run under
// their keys, and stands in for the whole search in a later one.
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "symbols/source.h"

enum tsym_file_role {
	TSYM_FILE_BINARY,   // a program, a library or the vDSO
	TSYM_FILE_DEBUG,    // its detached debug file, a dwz file, or vmlinux
	TSYM_FILE_SPLIT,    // a .dwo or .dwp file
	TSYM_FILE_KALLSYMS, // text in the form of /proc/kallsyms
	TSYM_FILE_JIT_MAP,  // perf-PID.map
	TSYM_FILE_JIT_DUMP,
	TSYM_FILE_SOURCE, // never in a store
};

// A key comes from the trace and from files found earlier, never from the machine at hand.
struct tsym_file_key {
	enum tsym_file_role role;
	const char *name;	       // the path that the trace or the referring file gives
	struct tsym_build_id build_id; // may be unknown
	uint64_t inode;		       // as recorded, unless the build ID is firm; else 0
	// With an inode: the start and the time of the first mapping, which tell one input from
	// the next.
	uint64_t mapping_start, mapping_time;
	const char *kernel_release; // for kallsyms and the vDSO; may be NULL
	const char *input; // no part of the key: the path of the trace that asks, if it is known
};

// How sure it is that a stored file is the one that a key means.
enum tsym_fit {
	TSYM_FIT_NONE,
	TSYM_FIT_OTHER_BUILD, // to be refused, with a message that gives both build IDs
	TSYM_FIT_STRANGER,    // it has the name, and was stored for another input
	TSYM_FIT_NAMESAKE,    // it has the name, and the store does not say for which input
	TSYM_FIT_BUILD_ID,
	TSYM_FIT_EXACT,
};

// Strings live as long as the store.
struct tsym_stored_file {
	enum tsym_fit fit;
	const char *path;    // NULL if there is no copy
	const char *refusal; // why the run that filled the store had no use for the file, or NULL
	struct tsym_build_id build_id; // of the file that ran, as far as that run knew
};

struct tsym_file_store {
	// `build_id` is the one that the file is known to have. Threads may call it at once.
	struct tsym_stored_file (*find)(void *context, const struct tsym_file_key *key,
					const struct tsym_build_id *build_id);
	// Set only in a store that holds names in place of binaries. It adds the source for a
	// program or a library, if it has one.
	struct tsym_error *(*add_list)(void *context, const struct tsym_module_spec *spec,
				       struct tsym_name_sources *sources);
	void *context;
	const char *name; // for messages
};

struct tsym_used_file {
	struct tsym_file_key key;      // as it was asked for
	struct tsym_build_id build_id; // of the file that ran, if it is known
	struct tsym_span contents;
	const char *refusal; // if set, there are no contents, and this says why
};
