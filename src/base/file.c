#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/reads.h"

#define READ_SIZE ((size_t)1 << 16)

static struct tsym_error *open_regular(const char *path, struct stat *status_ret, int *ret)
{
	// Opening a device can have effects, so look first. The second look closes the race.
	struct stat status;
	if (stat(path, &status) < 0)
		return tsym_error_system(errno, "%s", path);
	if (S_ISREG(status.st_mode)) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			return tsym_error_system(errno, "%s", path);
		if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
			*status_ret = status;
			*ret = fd;
			return NULL;
		}
		close(fd);
	}
	return tsym_error_input("%s: not a regular file", path);
}

struct tsym_error *tsym_file_open(const char *path, struct stat *status_ret, int *ret)
{
	TSYM_AUTO_CLOSE int fd = -1;
	TSYM_TRY(open_regular(path, status_ret, &fd));
	TSYM_TRY(tsym_reads_note(path, status_ret));
	*ret = fd;
	fd = -1;
	return NULL;
}

struct tsym_error *tsym_real_path(const char *path, char **ret)
{
	*ret = realpath(path, NULL);
	TSYM_TRY_ALLOC(*ret || errno != ENOMEM);
	return NULL;
}

struct tsym_error *tsym_file_map(const char *path, struct tsym_mapped_file *ret)
{
	struct tsym_mapped_file file = { 0 };
	TSYM_AUTO_FREE char *kept_path = strdup(path);
	TSYM_TRY_ALLOC(kept_path);
	TSYM_AUTO_CLOSE int fd = -1;
	TSYM_TRY(tsym_file_open(path, &file.status, &fd));

	size_t size = (size_t)file.status.st_size;
	if (size > 0) {
		void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (data == MAP_FAILED)
			return tsym_error_system(errno, "%s", path);
		file.bytes = (struct tsym_span){ data, size };
	}
	file.path = TSYM_MOVE(kept_path);
	*ret = file;
	return NULL;
}

static struct tsym_error *check_mapped(const struct tsym_mapped_file *file, bool may_be_written)
{
	const struct stat *then = &file->status;
	struct stat now;
	if (!file->bytes.size || stat(file->path, &now) < 0 || !tsym_is_same_file(&now, then))
		return NULL;
	if (now.st_size < then->st_size)
		return tsym_error_input("%s: the file shrank while it was being read", file->path);
	if (!may_be_written && tsym_file_time(&now) != tsym_file_time(then))
		return tsym_error_input("%s: the file changed while it was being read", file->path);
	return NULL;
}

struct tsym_error *tsym_mapped_file_check(const struct tsym_mapped_file *file)
{
	return check_mapped(file, false);
}

struct tsym_error *tsym_mapped_file_check_size(const struct tsym_mapped_file *file)
{
	return check_mapped(file, true);
}

void tsym_mapped_file_release(const struct tsym_mapped_file *file, struct tsym_span part)
{
	size_t start = (uintptr_t)part.data - (uintptr_t)file->bytes.data;
	if (start >= file->bytes.size || part.size > file->bytes.size - start)
		return; // not ours: dropping anonymous memory would zero it

	size_t into_page = start % (size_t)sysconf(_SC_PAGESIZE);
	madvise((char *)part.data - into_page, part.size + into_page, MADV_DONTNEED);
}

void tsym_mapped_file_deinit(struct tsym_mapped_file *file)
{
	if (file->bytes.size)
		munmap((void *)file->bytes.data, file->bytes.size);
	free(file->path);
	*file = (struct tsym_mapped_file){ 0 };
}

struct tsym_error *tsym_file_read(const char *path, size_t limit, struct tsym_buffer *contents)
{
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1;
	TSYM_TRY(tsym_file_open(path, &status, &fd));

	for (size_t total = 0; total <= limit;) {
		char *space = tsym_buffer_reserve(contents, READ_SIZE);
		TSYM_TRY_ALLOC(space);
		ssize_t got = read(fd, space, READ_SIZE);
		if (got == 0)
			return NULL;
		if (got < 0 && errno != EINTR)
			return tsym_error_system(errno, "%s", path);
		if (got > 0) {
			contents->size += (size_t)got;
			total += (size_t)got;
		}
	}
	return tsym_error_input("%s: larger than the limit of %zu bytes", path, limit);
}

struct tsym_span tsym_file_peek(const char *path, char *space, size_t size)
{
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1;
	tsym_error_destroy(open_regular(path, &status, &fd));
	ssize_t got = fd < 0 ? 0 : read(fd, space, size);
	return (struct tsym_span){ space, got > 0 ? (size_t)got : 0 };
}

int tsym_write_all(int fd, struct tsym_span bytes)
{
	while (bytes.size) {
		ssize_t written = write(fd, bytes.data, bytes.size);
		if (written < 0 && errno != EINTR)
			return errno;
		if (written > 0)
			bytes = tsym_span_skip(bytes, (size_t)written);
	}
	return 0;
}
