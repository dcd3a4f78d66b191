// Reading whole files. Paths often come from a trace, so nothing here opens a FIFO or a device.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/span.h"

// A read-only mapping. A zeroed one is empty.
struct tsym_mapped_file {
	struct tsym_span bytes;
	struct stat status;
	char *path;
};

// When the file was last written, in nanoseconds since 1970.
static inline int64_t tsym_file_time(const struct stat *status)
{
	return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec);
}

static inline bool tsym_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Opens a regular file for reading, and notes it in base/reads.h. A path that does not exist gives
// TSYM_ERROR_MISSING.
TSYM_CHECK struct tsym_error *tsym_file_open(const char *path, struct stat *status_ret, int *ret);

// As realpath(), but `*ret` is NULL if the path leads nowhere: only a lack of memory is an error.
TSYM_CHECK struct tsym_error *tsym_real_path(const char *path, char **ret);

TSYM_CHECK struct tsym_error *tsym_file_map(const char *path, struct tsym_mapped_file *ret);
// A mapping shows what is written to its file, and zeros where the file was cut. Call this after
// reading, to fail if the file was rewritten or cut since it was mapped. One that was deleted or
// replaced by a rename is unharmed.
TSYM_CHECK struct tsym_error *tsym_mapped_file_check(const struct tsym_mapped_file *file);
// The same for a file that others may touch or add to: only a cut counts.
TSYM_CHECK struct tsym_error *tsym_mapped_file_check_size(const struct tsym_mapped_file *file);
// Gives back the memory behind a part that has been read. The part stays readable.
void tsym_mapped_file_release(const struct tsym_mapped_file *file, struct tsym_span part);
void tsym_mapped_file_deinit(struct tsym_mapped_file *file);

// Appends a file that cannot be mapped, as those in /proc, and refuses one above `limit` bytes.
TSYM_CHECK struct tsym_error *tsym_file_read(const char *path, size_t limit,
					     struct tsym_buffer *contents);

// The start of a small file in /proc or /sys, read into `space`. Empty if it cannot be read.
// It is for facts about the machine, and the file is not noted.
struct tsym_span tsym_file_peek(const char *path, char *space, size_t size);

// Returns an errno value, or 0.
TSYM_CHECK int tsym_write_all(int fd, struct tsym_span bytes);
