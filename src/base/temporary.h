// Files and folders with temporary names, and room on disk for data that is too large for memory.
#pragma once

#include "base/error.h"
#include "base/span.h"

// Creates `path`, or fails with errno set: to EEXIST if the name is taken.
typedef bool tsym_path_creator(void *context, const char *path);

// Has `create` make something under a new name in `folder`, which is "" or ends in "/". Returns
// the path, which the caller frees, or NULL with errno set.
TSYM_CHECK char *tsym_temporary_create(struct tsym_span folder, tsym_path_creator *create,
				       void *context);
// Whether a name with no folder is one of those.
bool tsym_is_temporary_name(struct tsym_span name);

// Opens an empty file in $TMPDIR, or /tmp. It has no name, so it goes when it is closed.
TSYM_CHECK struct tsym_error *tsym_temporary_file(int *ret);
// Makes a private folder there. The caller removes it, and frees the path.
TSYM_CHECK struct tsym_error *tsym_temporary_folder(char **ret);
// Removes such a folder with all that is in it, and follows no link. A signal handler may call it.
void tsym_temporary_remove(const char *path);
