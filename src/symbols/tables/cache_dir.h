// The directory that holds the cache entries: their names, their total size, and their removal.
#pragma once

#include "symbols/tables/cache_entry.h"

#define TSYM_CACHE_SIZE_VARIABLE "TRACESYM_CACHE_MAX_SIZE"
#define TSYM_DEFAULT_CACHE_SIZE ((uint64_t)2 << 30)

struct tsym_cache_file {
	char *path;
	uint64_t size;
	struct timespec last_used;
	bool is_unfinished; // a run is writing it, or was killed while it did
};

// The most recently used first. A zeroed one is empty.
struct tsym_cache_files {
	struct tsym_cache_file *items;
	size_t count, capacity;
};

// Any of the files may be NULL. False if one of them is not on disk, and so cannot be told again.
bool tsym_cache_key_of(const struct tsym_objfile *binary, const struct tsym_objfile *debug,
		       const struct tsym_objfile *alt, struct tsym_cache_key *ret);

// Opens the entry for `key`, and marks it as used. False if there is none that is usable.
bool tsym_cache_find(const char *dir, const struct tsym_cache_key *key,
		     struct tsym_cache_entry *entry);
// Makes the directory, replaces the entry, and evicts others until all fit under the cap.
TSYM_CHECK struct tsym_error *tsym_cache_store(const char *dir,
					       const struct tsym_cache_summary *summary,
					       const char *source,
					       const struct tsym_tables_view *view);

// The cap on the total size, from the environment.
TSYM_CHECK struct tsym_error *tsym_cache_size_cap(uint64_t *ret);

// Lists only files that the cache made. A directory that does not exist has none.
TSYM_CHECK struct tsym_error *tsym_cache_list(const char *dir, struct tsym_cache_files *files);
TSYM_CHECK struct tsym_error *tsym_cache_file_remove(const struct tsym_cache_file *file);
void tsym_cache_files_deinit(struct tsym_cache_files *files);
