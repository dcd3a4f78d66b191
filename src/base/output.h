// A result file, or standard output. A regular file takes its name only when it is complete. Until
// then it has none, or a private, temporary one on a file system that needs that. It replaces no
// file that the process has read. A device, a FIFO or a descriptor is written in place.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/cleanup.h"

struct tsym_output {
	struct tsym_buffer buffer; // write here
	// Set it before writing to leave the mode to the umask. Otherwise only those who may
	// read all that the process has read may read the file.
	bool holds_only_names;

	int fd;
	mode_t mode;			      // from the umask, or from the file that is replaced
	char *path;			      // NULL for standard output
	bool is_adopted, is_closed_to_others; // see tsym_output_adopt()
	bool is_unnamed;		      // a link is pending
	char *temporary_path;		      // NULL unless a rename is pending
};

// `path` may be NULL or "-" for standard output.
TSYM_CHECK struct tsym_error *tsym_output_create(const char *path, struct tsym_output **ret);
// If the output is a descriptor of an empty file, as a shell makes for ">", its mode will be
// limited as that of a new file. A log that is added to keeps its own.
void tsym_output_adopt(struct tsym_output *output);
// Writes past the buffer, which must be empty. Returns an errno value, or 0.
TSYM_CHECK int tsym_output_write(struct tsym_output *output, struct tsym_span bytes);

// Whether the commit puts a new file at the path.
static inline bool tsym_output_replaces(const struct tsym_output *output)
{
	return output->is_unnamed || output->temporary_path;
}

// Fails if the file at `path` is one that the process has read so far.
TSYM_CHECK struct tsym_error *tsym_output_check_unread(const char *path);
// Passes on what is buffered, for a reader that waits at the other end of a pipe.
TSYM_CHECK struct tsym_error *tsym_output_flush(struct tsym_output *output);
// Flushes, and gives the file its name.
TSYM_CHECK struct tsym_error *tsym_output_commit(struct tsym_output *output);
// Removes the file unless it was committed. Accepts NULL.
void tsym_output_destroy(struct tsym_output *output);
TSYM_DEFINE_AUTO(tsym_output);
