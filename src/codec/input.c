#include "codec/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/reads.h"
#include "base/temporary.h"
#include "base/vector.h"
#include "codec/unpack.h"

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// The window moves even for a small input, and the sanitizer sees where it ends.
#define READ_SIZE ((size_t)256)
#else
// Small enough for the bytes to be still in the CPU's cache when they are parsed.
#define READ_SIZE ((size_t)128 << 10)
#endif

// Parsing takes a hundred times as long as unpacking. So if any stretch of compressed data grows
// steeply, the head of the file is checked against the limit before more of it is parsed.
#define KEPT_PACKED_SIZE ((size_t)1 << 20)
#define STRETCH_SIZE ((uint64_t)1 << 20) // unpacked

#define SPARSE_BLOCK_SIZE ((size_t)32 << 10)

struct tsym_input_source {
	int fd;
	bool owns_fd;
	bool ended;
	bool is_parked;
	struct stat status;   // when it was opened
	uint64_t file_offset; // of the next read
	char *memory;	      // holds the window
	size_t capacity;

	bool is_sniffed; // for compression; put off until the first read, as a pipe may have to
			 // wait
	struct tsym_unpacker *unpacker;
	char *packed_memory;
	struct tsym_span packed;
	uint64_t unpacked_size;
	bool keeps_head; // `packed_memory` holds all that was read, and is yet to be checked
	uint64_t stretch_packed, stretch_unpacked; // where the current stretch began
};

static struct tsym_error *read_error(const struct tsym_input *input)
{
	return tsym_error_system(errno, "%s", input->name);
}

static struct tsym_error *reopen(const struct tsym_input *input, int *fd)
{
	struct stat status;
	*fd = open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (*fd < 0 || fstat(*fd, &status) < 0)
		return read_error(input);
	if (!tsym_is_same_file(&status, &input->source->status))
		return tsym_error_input("%s: it was replaced while it was being read", input->name);
	return NULL;
}

static struct tsym_error *read_file(struct tsym_input *input, char *bytes, size_t size, size_t *ret)
{
	struct tsym_input_source *source = input->source;
	TSYM_AUTO_CLOSE int reopened = -1;
	if (source->is_parked)
		TSYM_TRY(reopen(input, &reopened));
	int fd = source->is_parked ? reopened : source->fd;
	ssize_t got;
	do {
		got = input->is_seekable || source->is_parked
			      ? pread(fd, bytes, size, (off_t)source->file_offset)
			      : read(fd, bytes, size);
	} while (got < 0 && errno == EINTR);
	if (got < 0)
		return read_error(input);

	source->file_offset += (size_t)got;
	if (input->on_progress)
		input->on_progress(input->progress_context, input, source->file_offset);
	*ret = (size_t)got;
	return NULL;
}

// Adds to `source->packed`, which is empty unless the head is kept and has room.
static struct tsym_error *read_packed(struct tsym_input *input, size_t *ret)
{
	struct tsym_input_source *source = input->source;
	source->keeps_head &= source->file_offset + READ_SIZE <= KEPT_PACKED_SIZE;
	char *end = source->packed_memory + (source->keeps_head ? source->file_offset : 0);
	TSYM_TRY(read_file(input, end, READ_SIZE, ret));
	source->packed = tsym_span_between(end - source->packed.size, end + *ret);
	return NULL;
}

static struct tsym_error *check_head(struct tsym_input *input)
{
	struct tsym_input_source *source = input->source;
	for (size_t got = 1; got && source->file_offset + READ_SIZE <= KEPT_PACKED_SIZE;)
		TSYM_TRY(read_packed(input, &got));
	source->keeps_head = false;
	return tsym_check_expansion_ahead(
		input->name, (struct tsym_span){ source->packed_memory, source->file_offset });
}

static struct tsym_error *check_expansion(struct tsym_input *input)
{
	struct tsym_input_source *source = input->source;
	uint64_t packed_size = source->file_offset - source->packed.size;
	uint64_t stretch = source->unpacked_size - source->stretch_unpacked;
	if (source->keeps_head && stretch >= STRETCH_SIZE) {
		if (tsym_expansion_is_steep(packed_size - source->stretch_packed, stretch))
			TSYM_TRY(check_head(input));
		source->stretch_packed = packed_size;
		source->stretch_unpacked = source->unpacked_size;
	}
	return tsym_check_expansion(input->name, packed_size, source->unpacked_size);
}

static struct tsym_error *read_unpacked(struct tsym_input *input, char *bytes, size_t size,
					size_t *ret)
{
	struct tsym_input_source *source = input->source;
	struct tsym_unpack_step step = { source->packed, bytes, size };
	while (!input->is_cut_off) {
		enum tsym_unpack_status status = tsym_unpack(source->unpacker, &step);
		TSYM_TRY_ALLOC(status != TSYM_UNPACK_NO_MEMORY);
		if (status == TSYM_UNPACK_WINDOW_TOO_LARGE)
			return tsym_error_input(
				"%s: the compression window is past the limit of %d MiB",
				input->name, 1 << (TSYM_LARGEST_WINDOW_BITS - 20));
		input->is_cut_off = status == TSYM_UNPACK_DAMAGED;
		if (step.room < size || input->is_cut_off)
			break;
		if (step.packed.size > 0)
			continue;

		size_t got = 0;
		source->packed = step.packed;
		TSYM_TRY(read_packed(input, &got));
		step.packed = source->packed;
		if (got == 0) {
			input->is_cut_off = status != TSYM_UNPACK_AT_END;
			break;
		}
	}
	source->packed = step.packed;
	source->unpacked_size += size - step.room;
	TSYM_TRY(check_expansion(input));
	*ret = size - step.room;
	return NULL;
}

// Moves the window to the front of memory, with room for `room` bytes behind it.
static bool make_room(struct tsym_input *input, size_t room)
{
	struct tsym_input_source *source = input->source;
	size_t size = input->window.size;
	if (size && input->window.data != source->memory)
		memmove(source->memory, input->window.data, size);
	bool has_room = source->capacity - size >= room ||
			tsym_vector_grow(&source->memory, &source->capacity, size, room, 1);
	input->window.data = source->memory;
	return has_room;
}

static struct tsym_error *read_more(struct tsym_input *input)
{
	struct tsym_input_source *source = input->source;
	size_t size = source->is_parked ? READ_SIZE / 8 : READ_SIZE;
	TSYM_TRY_ALLOC(make_room(input, size));

	char *end = source->memory + input->window.size;
	size_t got = 0;
	TSYM_TRY(source->unpacker ? read_unpacked(input, end, size, &got)
				  : read_file(input, end, size, &got));
	input->window.size += got;
	source->ended = got == 0;
	return NULL;
}

static struct tsym_error *sniff_compression(struct tsym_input *input)
{
	struct tsym_input_source *source = input->source;
	source->is_sniffed = true;
	while (!source->ended && tsym_packing_is_undecided(input->window))
		TSYM_TRY(read_more(input));
	TSYM_TRY(tsym_unpacker_create(input->window, &source->unpacker));
	if (!source->unpacker)
		return NULL;

	source->keeps_head = tsym_unpacker_can_be_steep(source->unpacker);
	if (source->keeps_head)
		TSYM_TRY_ALLOC(make_room(input, KEPT_PACKED_SIZE));
	source->packed = input->window;
	source->packed_memory = TSYM_MOVE(source->memory);
	source->capacity = 0;
	input->window = TSYM_SPAN("");
	if (input->is_seekable && lseek(source->fd, (off_t)source->file_offset, SEEK_SET) < 0)
		return read_error(input);
	input->is_seekable = false;
	return NULL;
}

struct tsym_error *tsym_input_refill(struct tsym_input *input, size_t size)
{
	if (!input->source->is_sniffed)
		TSYM_TRY(sniff_compression(input));
	while (input->window.size < size && !input->source->ended)
		TSYM_TRY(read_more(input));
	return NULL;
}

bool tsym_input_is_ready(const struct tsym_input *input, int milliseconds)
{
	const struct tsym_input_source *source = input->source;
	return input->file_size || source->ended || source->packed.size ||
	       poll(&(struct pollfd){ source->fd, POLLIN }, 1, milliseconds) != 0;
}

static struct tsym_error *open_source(struct tsym_input *input, const char *path)
{
	struct tsym_input_source *source = input->source;
	input->name = "standard input";
	if (strcmp(path, "-") != 0) {
		input->name = input->path = strdup(path);
		TSYM_TRY_ALLOC(input->path);
		source->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
		source->owns_fd = source->fd >= 0;
	}

	struct stat status;
	if (source->fd < 0 || fstat(source->fd, &status) < 0)
		return read_error(input);
	TSYM_TRY(tsym_reads_note(input->path ?: "/dev/stdin", &status));
	source->status = status;
	source->ended = S_ISDIR(status.st_mode);
	input->is_directory = source->ended && input->path;
	// Files in /proc claim to be empty, and standard input may be partly read.
	input->is_seekable = S_ISREG(status.st_mode) && status.st_size > 0 &&
			     lseek(source->fd, 0, SEEK_CUR) == 0;
	if (!input->is_seekable)
		return NULL;
	input->file_size = (uint64_t)status.st_size;
	return sniff_compression(input);
}

struct tsym_error *tsym_input_open(const char *path, struct tsym_input **ret)
{
	TSYM_AUTO(tsym_input) input = calloc(1, sizeof(*input));
	TSYM_TRY_ALLOC(input);
	input->window = TSYM_SPAN("");
	input->source = calloc(1, sizeof(*input->source));
	TSYM_TRY_ALLOC(input->source);
	input->source->fd = STDIN_FILENO;
	TSYM_TRY(open_source(input, path));
	*ret = TSYM_MOVE(input);
	return NULL;
}

struct tsym_error *tsym_input_reopen(const struct tsym_input *input, struct tsym_input **ret)
{
	char path[sizeof("/proc/self/fd/2147483647")];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", input->source->fd);
	*ret = NULL;
	if (input->is_directory)
		return tsym_input_open(input->path, ret);
	if (!input->file_size || access(path, R_OK) < 0)
		return NULL;
	return tsym_input_open(path, ret);
}

void tsym_input_park(struct tsym_input *input)
{
	struct tsym_input_source *source = input->source;
	if (!source->owns_fd || !(input->file_size || input->is_directory))
		return;
	close(source->fd);
	source->fd = -1;
	source->owns_fd = false;
	source->is_parked = true;
	if (!input->is_seekable)
		return;
	free(TSYM_MOVE(source->memory));
	source->capacity = source->file_offset = 0;
	source->ended = false;
	input->window = TSYM_SPAN("");
}

void tsym_input_destroy(struct tsym_input *input)
{
	if (!input)
		return;
	struct tsym_input_source *source = input->source;
	if (source) {
		if (source->owns_fd)
			close(source->fd);
		tsym_unpacker_destroy(source->unpacker);
		free(source->packed_memory);
		free(source->memory);
		free(source);
	}
	free(input->path);
	free(input);
}

struct tsym_error *tsym_input_seek(struct tsym_input *input, uint64_t offset)
{
	if (!input->is_seekable)
		return tsym_error_system(ESPIPE, "%s", input->name);

	if (offset >= input->offset && offset - input->offset <= input->window.size) {
		tsym_input_consume(input, offset - input->offset);
		return NULL;
	}
	input->offset = input->source->file_offset = TSYM_MIN(offset, input->file_size);
	input->window.size = 0;
	input->source->ended = false;
	return NULL;
}

struct tsym_error *tsym_input_skip(struct tsym_input *input, uint64_t size)
{
	if (input->is_seekable)
		return tsym_input_seek(input, input->offset + TSYM_MIN(size, (uint64_t)INT64_MAX));

	while (size > 0) {
		TSYM_TRY(tsym_input_fill(input, 1));
		size_t step = TSYM_MIN(size, input->window.size);
		if (step == 0)
			break;
		tsym_input_consume(input, step);
		size -= step;
	}
	return NULL;
}

// Leaves a hole for each block of zeros, which therefore does not count as growth. Returns an errno
// value, or 0.
static int write_sparse(struct tsym_input *input, int fd)
{
	struct tsym_input_source *source = input->source;
	for (struct tsym_span rest = input->window; rest.size;) {
		struct tsym_span block = tsym_span_head(rest, SPARSE_BLOCK_SIZE);
		rest = tsym_span_skip(rest, block.size);
		if (block.data[0] || memcmp(block.data, block.data + 1, block.size - 1) != 0) {
			int failure = tsym_write_all(fd, block);
			if (failure)
				return failure;
		} else if (lseek(fd, (off_t)block.size, SEEK_CUR) < 0) {
			return errno;
		} else if (source->unpacker) {
			source->unpacked_size -= block.size;
		}
	}
	return ftruncate(fd, (off_t)(input->offset + input->window.size)) < 0 ? errno : 0;
}

static struct tsym_error *copy_rest(struct tsym_input *input, int fd, bool is_sparse)
{
	for (;;) {
		TSYM_TRY(tsym_input_fill(input, 1));
		if (input->window.size == 0)
			return NULL;
		int failure =
			is_sparse ? write_sparse(input, fd) : tsym_write_all(fd, input->window);
		if (failure)
			return tsym_error_system(failure, "cannot copy %s to a temporary file",
						 input->name);
		tsym_input_consume(input, input->window.size);
	}
}

static struct tsym_error *make_seekable(struct tsym_input *input, bool is_sparse)
{
	if (input->is_seekable)
		return NULL;
	TSYM_AUTO_CLOSE int spool = -1;
	TSYM_TRY(tsym_temporary_file(&spool));
	input->source->keeps_head &= !is_sparse;
	TSYM_TRY(copy_rest(input, spool, is_sparse));

	struct tsym_input_source *source = input->source;
	if (source->owns_fd)
		close(source->fd);
	source->fd = spool;
	source->owns_fd = true;
	spool = -1;
	tsym_unpacker_destroy(TSYM_MOVE(source->unpacker));
	input->is_seekable = true;
	input->file_size = input->offset;
	return tsym_input_seek(input, 0);
}

struct tsym_error *tsym_input_make_seekable(struct tsym_input *input)
{
	return make_seekable(input, false);
}

struct tsym_error *tsym_input_make_sparse(struct tsym_input *input)
{
	return make_seekable(input, true);
}

int tsym_input_fd(const struct tsym_input *input)
{
	return input->source->fd;
}

struct tsym_error *tsym_input_read_at(const struct tsym_input *input, uint64_t offset, void *bytes,
				      size_t size, size_t *ret)
{
	if (!input->is_seekable)
		return tsym_error_system(ESPIPE, "%s", input->name);

	size_t done = 0;
	while (done < size && offset <= input->file_size) {
		ssize_t got = pread(input->source->fd, (char *)bytes + done, size - done,
				    (off_t)(offset + done));
		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return read_error(input);
		done += got > 0 ? (size_t)got : 0;
	}
	*ret = done;
	return NULL;
}
