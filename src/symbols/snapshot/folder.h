// A new directory that appears whole or not at all, and replaces nothing. Only those who may read
// all that the process has read may read it.
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/span.h"

struct tsym_folder;

// Fails if `path` exists and is anything but an empty directory.
TSYM_CHECK struct tsym_error *tsym_folder_check(const char *path);

// Holds back SIGINT, SIGTERM and the like on this thread until the folder is destroyed. If one
// arrives, writing fails, so that the signal takes effect after the files have been removed.
TSYM_CHECK struct tsym_error *tsym_folder_create(const char *path, struct tsym_folder **ret);
// Removes everything unless it was committed. Accepts NULL.
void tsym_folder_destroy(struct tsym_folder *folder);
TSYM_DEFINE_AUTO(tsym_folder);

// Adds a file, and the directories that lead to it. Add the index last: in a directory that
// existed, the files appear in this order.
TSYM_CHECK struct tsym_error *tsym_folder_add(struct tsym_folder *folder, const char *relative,
					      struct tsym_span contents);
TSYM_CHECK struct tsym_error *tsym_folder_commit(struct tsym_folder *folder);
