// What the readers and writers of snapshots share. The names are kept for good.
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "symbols/file_store.h"
#include "symbols/snapshot/folder.h"

#define TSYM_MANIFEST_NAME "manifest.json"
#define TSYM_NM_JSON_NAME "nm.json"
#define TSYM_FILES_JSON_NAME "files.json"
#define TSYM_MAPS_NAME "maps"

#define TSYM_MANIFEST_FORMAT "tracesym-snapshot"
#define TSYM_MANIFEST_VERSION 1

static const char *const tsym_role_names[] = {
	[TSYM_FILE_BINARY] = "binary",	   [TSYM_FILE_DEBUG] = "debug",
	[TSYM_FILE_SPLIT] = "split-dwarf", [TSYM_FILE_KALLSYMS] = "kallsyms",
	[TSYM_FILE_JIT_MAP] = "jit-map",   [TSYM_FILE_JIT_DUMP] = "jit-dump",
};

// Whether a build ID is enough to tell which file of this role is meant. The .dwo files of one
// binary share its ID.
static inline bool tsym_role_goes_by_build_id(enum tsym_file_role role)
{
	return role == TSYM_FILE_BINARY || role == TSYM_FILE_DEBUG;
}

// Appends the last part of `path`, cut down to what any file system and any shell accepts.
void tsym_put_safe_file_name(struct tsym_buffer *out, const char *path);
TSYM_CHECK struct tsym_error *tsym_put_index(struct tsym_buffer *out, const json_t *index);
