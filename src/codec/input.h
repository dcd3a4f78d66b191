// A stream of bytes from a file or standard input, with gzip, zstd, xz and lz4 unpacked on the way.
// It is read through a window, so memory does not follow the size of the file.
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/macros.h"
#include "base/span.h"

struct tsym_input {
	const char *name;  // for messages: the path, or "standard input"
	char *path;	   // NULL for standard input
	bool is_directory; // has no bytes; a reader opens the files in it
	bool is_seekable;  // tsym_input_seek() and tsym_input_read_at() work
	bool is_cut_off;   // compressed data ended early or was damaged; the pipeline reports it

	struct tsym_span window; // the bytes at `offset` that are in memory
	uint64_t offset;	 // in the unpacked stream
	uint64_t file_size;	 // as stored; 0 for a pipe

	// Called after each read from the file, with the bytes read so far. May be NULL.
	void (*on_progress)(void *context, const struct tsym_input *input, uint64_t done);
	void *progress_context;

	struct tsym_input_source *source;
};

// "-" is standard input.
TSYM_CHECK struct tsym_error *tsym_input_open(const char *path, struct tsym_input **ret);
void tsym_input_destroy(struct tsym_input *input);
TSYM_DEFINE_AUTO(tsym_input);

// The same bytes from their start, or NULL for a pipe that has not been copied to a file.
TSYM_CHECK struct tsym_error *tsym_input_reopen(const struct tsym_input *input,
						struct tsym_input **ret);

// Closes a file that can be opened again, so that thousands of inputs can be read side by side.
// Each read then opens it for a moment. Call it at offset 0, and do not call tsym_input_read_at()
// after it.
void tsym_input_park(struct tsym_input *input);

TSYM_CHECK struct tsym_error *tsym_input_refill(struct tsym_input *input, size_t size);

// Makes the window at least `size` bytes long, unless the stream ends first. It waits for no more
// than that, and may move the window. The caller bounds `size`.
static inline TSYM_CHECK struct tsym_error *tsym_input_fill(struct tsym_input *input, size_t size)
{
	return TSYM_LIKELY(input->window.size >= size) ? NULL : tsym_input_refill(input, size);
}

// Whether a read would not have to wait, or comes to that within the time.
bool tsym_input_is_ready(const struct tsym_input *input, int milliseconds);

// Steps over bytes of the window. They stay valid until the next fill, skip or seek.
static inline void tsym_input_consume(struct tsym_input *input, size_t size)
{
	input->window.data += size;
	input->window.size -= size;
	input->offset += size;
}

// Steps over bytes without reading them, where it can. Stops at the end: compare `offset`.
TSYM_CHECK struct tsym_error *tsym_input_skip(struct tsym_input *input, uint64_t size);

// Copies a pipe or a compressed file to an unnamed temporary file. Call it at offset 0.
TSYM_CHECK struct tsym_error *tsym_input_make_seekable(struct tsym_input *input);
// The same for data that may be mostly zeros. Those take no room, and may expand without limit.
TSYM_CHECK struct tsym_error *tsym_input_make_sparse(struct tsym_input *input);
// The descriptor of a seekable input.
int tsym_input_fd(const struct tsym_input *input);
// An offset past the end goes to the end.
TSYM_CHECK struct tsym_error *tsym_input_seek(struct tsym_input *input, uint64_t offset);
// Reads beside the stream, from any thread. `*ret` is less than `size` only at the end.
TSYM_CHECK struct tsym_error *tsym_input_read_at(const struct tsym_input *input, uint64_t offset,
						 void *bytes, size_t size, size_t *ret);
