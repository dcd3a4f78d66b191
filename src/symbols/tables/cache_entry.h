// One binary's tables on disk. docs/reference/cache.md describes the file.
#pragma once

#include "symbols/tables/view.h"

// Changes when the layout does, or when decoding would give other tables.
#define TSYM_CACHE_VERSION 6

struct tsym_cache_key {
	struct tsym_build_id build_id;
	uint64_t files; // a hash of which files were found, and of their states
};

struct tsym_cache_summary {
	struct tsym_cache_key key;
	uint64_t work;			  // that runs have spent on the entry, in bytes read
	uint32_t detail;		  // the most that a unit has
	uint32_t stored_units, all_units; // of those that hold code
	uint32_t has_unit_index;
};

// A zeroed one is closed. An open one must stay where it is.
struct tsym_cache_entry {
	struct tsym_checked_file file;
	struct tsym_cache_summary summary;
	struct tsym_span source; // the path of the file that it was made from
	const struct tsym_cache_trailer *trailer;
	const struct tsym_extent *units;
};

// Any error means that there is no usable entry.
TSYM_CHECK struct tsym_error *tsym_cache_entry_open(const char *path,
						    struct tsym_cache_entry *entry);
// Fills in all but the units' tables. False if the entry is damaged.
bool tsym_cache_entry_view(struct tsym_cache_entry *entry, struct tsym_tables_view *view);
// False if the entry lacks the unit, or is damaged.
bool tsym_cache_entry_unit(struct tsym_cache_entry *entry, uint32_t index,
			   struct tsym_unit_table *ret);
void tsym_cache_entry_deinit(struct tsym_cache_entry *entry);

// The view's strings must be in memory. An entry of more than `most_bytes` is an error.
TSYM_CHECK struct tsym_error *tsym_cache_entry_write(const char *path, uint64_t most_bytes,
						     const struct tsym_cache_summary *summary,
						     const char *source,
						     const struct tsym_tables_view *view);
