// What an open snapshot holds, shared by the readers of its layouts.
#pragma once

#include <pthread.h>

#include "base/reporter.h"
#include "symbols/snapshot/format.h"
#include "symbols/snapshot/layout.h"

struct tsym_saved_file {
	struct tsym_file_key key;
	struct tsym_build_id build_id; // the file's own
	const char *path, *refusal;
	bool names_its_input; // the entry has a mapping, which the first release did not write
};

// A binary of a .pre directory.
struct tsym_listed_binary {
	const char *name;	     // as the maps spell it
	const char *symbols;	     // the path of nm's output
	const char *headers;	     // the path of readelf's output, or NULL
	struct tsym_name_list *list; // read on first use
};

struct tsym_snapshot {
	enum tsym_snapshot_layout layout;
	const char *name;	    // as the user gave it
	char *root;		    // absolute, without links
	char *unpacked;		    // the temporary folder of an archive, or NULL
	struct tsym_snapshot *next; // one that was joined to this
	struct tsym_file_store store;
	struct tsym_arena strings;
	TSYM_VECTOR(struct tsym_snapshot_maps) maps;
	TSYM_VECTOR(const char *) traces;
	TSYM_VECTOR(struct tsym_saved_file) files;
	TSYM_VECTOR(struct tsym_listed_binary) binaries;
	pthread_mutex_t lock; // guards the reading of name lists
};

#define TSYM_ANY_SIZE (-1)

// Whether a real path lies in the snapshot.
bool tsym_snapshot_holds(const struct tsym_snapshot *snapshot, const char *path);
// The real path of `relative`, or NULL if nothing is there. One that leads outside is an error.
TSYM_CHECK struct tsym_error *tsym_snapshot_resolve(const struct tsym_snapshot *snapshot,
						    const char *relative, char **ret);
// The path of the file that the index calls `relative`. One that leads out of the snapshot is an
// error. One that is missing or has another size is reported, and gives NULL.
TSYM_CHECK struct tsym_error *tsym_snapshot_locate(struct tsym_snapshot *snapshot,
						   const char *relative, json_int_t size,
						   const struct tsym_reporter *reporter,
						   const char **ret);
TSYM_CHECK struct tsym_error *tsym_snapshot_add_maps(struct tsym_snapshot *snapshot, int32_t pid,
						     const char *relative, json_int_t size,
						     const struct tsym_reporter *reporter);

// Each fills `snapshot` from the index of its layout.
TSYM_CHECK struct tsym_error *tsym_manifest_read(struct tsym_snapshot *snapshot, json_t *index,
						 const struct tsym_reporter *reporter);
TSYM_CHECK struct tsym_error *tsym_pre_read(struct tsym_snapshot *snapshot, json_t *index,
					    const struct tsym_reporter *reporter);
