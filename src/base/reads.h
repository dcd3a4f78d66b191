// The files that this process has read, which its results must neither replace nor lay open.
// base/file.h and codec/input.h note what they open, so that no reader can forget to. The list
// belongs to the process, so only the program keeps one (cli/reads.c).
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

// `status` is that of the open file.
TSYM_CHECK struct tsym_error *tsym_reads_note(const char *path, const struct stat *status);
// For a file that was opened, but from which nothing of its own goes into a result.
void tsym_reads_forget(const struct stat *status);
bool tsym_reads_include(const struct stat *status);

// Who, besides its owner, may read a file.
struct tsym_audience {
	enum { TSYM_AUDIENCE_NOBODY, TSYM_AUDIENCE_GROUP, TSYM_AUDIENCE_EVERYONE } kind;
	gid_t group;
};

// Those who may read every file of the list, by its mode and those of the folders above it. That is
// nobody where it cannot be told: for a pipe, /proc, an access control list, or with no list.
struct tsym_audience tsym_reads_audience(void);

// Gives an open file or folder `mode`, less the rights of those who are not in the audience.
void tsym_set_mode(int fd, mode_t mode, struct tsym_audience audience);

// Whether an access control list adds to the file's mode, or takes from it.
bool tsym_has_access_list(const char *path);
