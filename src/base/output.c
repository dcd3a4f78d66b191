#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/format.h"
#include "base/number.h"
#include "base/reads.h"
#include "base/temporary.h"

#define BUFFER_SIZE ((size_t)1 << 16)
#define MOST_LINKS 40 // as in Linux

int tsym_output_write(struct tsym_output *output, struct tsym_span bytes)
{
	// Until the commit, more files may be read.
	if (output->is_adopted && !output->holds_only_names && !output->is_closed_to_others) {
		tsym_set_mode(output->fd, output->mode,
			      (struct tsym_audience){ TSYM_AUDIENCE_NOBODY });
		output->is_closed_to_others = true;
	}
	return tsym_write_all(output->fd, bytes);
}

static int drain(struct tsym_buffer *buffer)
{
	struct tsym_output *output = TSYM_CONTAINER_OF(buffer, struct tsym_output, buffer);
	return tsym_output_write(output, tsym_buffer_span(buffer));
}

static struct tsym_error *write_error(const struct tsym_output *output, int number)
{
	return tsym_error_system(number, "cannot write %s",
				 output->path ? output->path : "to standard output");
}

struct fd_path {
	char text[sizeof("/proc/self/fd/2147483647")];
};

static struct fd_path path_of_fd(int fd)
{
	struct fd_path path;
	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%u", (unsigned)fd);
	return path;
}

// "" or a path that ends in "/".
static struct tsym_span folder_of(const char *path)
{
	return tsym_span_between(path, tsym_span_basename(tsym_span_of(path)).data);
}

static bool link_unnamed(void *context, const char *path)
{
	const struct tsym_output *output = context;
	return linkat(AT_FDCWD, path_of_fd(output->fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ==
	       0;
}

static bool read_mode(struct tsym_output *output, int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return false;
	output->mode = status.st_mode;
	return true;
}

// The first file shows what the umask and the folder allow. Others may have opened it since, so it
// stays empty.
static bool create_private(void *context, const char *path)
{
	struct tsym_output *output = context;
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	TSYM_AUTO_CLOSE int probe = open(path, flags, 0666);
	if (!read_mode(output, probe) || unlink(path) < 0)
		return false;
	output->fd = open(path, flags, 0600);
	return output->fd >= 0;
}

static struct tsym_error *take_temporary_name(struct tsym_output *output, tsym_path_creator *create)
{
	output->temporary_path = tsym_temporary_create(folder_of(output->path), create, output);
	return output->temporary_path ? NULL : write_error(output, errno);
}

// A file with no name vanishes however the process ends. Naming it later needs /proc.
static struct tsym_error *open_temporary(struct tsym_output *output)
{
	TSYM_AUTO_FREE char *folder = tsym_format("%.*s.", TSYM_SPAN_ARGS(folder_of(output->path)));
	TSYM_TRY_ALLOC(folder);
	output->fd = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
	output->is_unnamed =
		read_mode(output, output->fd) && access(path_of_fd(output->fd).text, F_OK) == 0;
	if (output->is_unnamed)
		return NULL;
	tsym_cleanup_close(&output->fd);
	output->fd = -1;
	return take_temporary_name(output, create_private);
}

// A private file stays private. Its group's rights go to no other group.
static void keep_mode(struct tsym_output *output, const struct stat *replaced)
{
	output->mode = replaced->st_mode & ACCESSPERMS;
	if (fchown(output->fd, (uid_t)-1, replaced->st_gid) < 0 ||
	    tsym_has_access_list(output->path))
		output->mode &= ~(mode_t)S_IRWXG;
}

// Follows links, as from /dev/stderr or /dev/fd/3, as far as a process's list of descriptors.
// Returns the number there, or -1 if the path leads elsewhere. `place` is where it ends.
static int follow_links(const char *path, char place[PATH_MAX], bool *is_ours)
{
	char folder[PATH_MAX], target[PATH_MAX];
	snprintf(place, PATH_MAX, "%s", path);
	for (int links = 0; links < MOST_LINKS; links++) {
		struct tsym_span start = folder_of(place);
		snprintf(folder, sizeof(folder), "%.*s.", TSYM_SPAN_ARGS(start));
		uint64_t number;
		struct statfs file_system;
		if (tsym_parse_decimal(tsym_span_of(place + start.size), &number) &&
		    number <= INT_MAX && statfs(folder, &file_system) == 0 &&
		    file_system.f_type == PROC_SUPER_MAGIC) {
			struct stat ours, theirs;
			*is_ours = stat("/proc/self/fd", &ours) == 0 &&
				   stat(folder, &theirs) == 0 && tsym_is_same_file(&ours, &theirs);
			return (int)number;
		}
		ssize_t size = readlink(place, target, sizeof(target));
		size_t kept = size > 0 && target[0] == '/' ? 0 : start.size;
		if (size <= 0 || kept + (size_t)size >= PATH_MAX)
			break;
		*(char *)mempcpy(place + kept, target, (size_t)size) = '\0';
	}
	return -1;
}

// A copy shares the position, so that neither writer overwrites the other. Only descriptors that
// were passed to the program lack FD_CLOEXEC.
static int copy_descriptor(int fd)
{
	if (fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	errno = EBADF;
	return -1;
}

static struct tsym_error *open_path(struct tsym_output *output, const char *path)
{
	struct stat status;
	bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
	bool exists = stat(path, &status) == 0, is_ours = false;
	if (!exists && errno != ENOENT) // as for a link that the kernel will not follow
		return tsym_error_system(errno, "cannot write %s", path);
	char place[PATH_MAX];
	int descriptor = follow_links(path, place, &is_ours);
	// A rename would replace a device, or take a file from under the one who has it open.
	bool in_place = descriptor >= 0 || (exists && !S_ISREG(status.st_mode));

	// The rename must replace or make the target of a link, and leave the link.
	output->path = strdup(is_link && !in_place ? place : path);
	TSYM_TRY_ALLOC(output->path);

	if (in_place) {
		output->fd = is_ours ? copy_descriptor(descriptor)
				     : open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
		return output->fd < 0 ? write_error(output, errno) : NULL;
	}
	TSYM_TRY(open_temporary(output));
	if (exists)
		keep_mode(output, &status);
	return NULL;
}

static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

struct tsym_error *tsym_output_create(const char *path, struct tsym_output **ret)
{
	TSYM_AUTO(tsym_output) output = calloc(1, sizeof(*output));
	TSYM_TRY_ALLOC(output);
	output->fd = -1;
	TSYM_TRY_ALLOC(tsym_buffer_reserve(&output->buffer, BUFFER_SIZE));
	output->buffer.drain = drain;

	if (is_standard_output(path))
		output->fd = STDOUT_FILENO;
	else
		TSYM_TRY(open_path(output, path));
	*ret = TSYM_MOVE(output);
	return NULL;
}

void tsym_output_adopt(struct tsym_output *output)
{
	struct stat status;
	output->is_adopted = !tsym_output_replaces(output) && fstat(output->fd, &status) == 0 &&
			     S_ISREG(status.st_mode) && status.st_size == 0 &&
			     !(fcntl(output->fd, F_GETFL) & O_APPEND);
	if (output->is_adopted)
		output->mode = status.st_mode;
}

struct tsym_error *tsym_output_flush(struct tsym_output *output)
{
	if (!tsym_buffer_make_room(&output->buffer, 0))
		return write_error(output, output->buffer.failure);
	return NULL;
}

struct tsym_error *tsym_output_check_unread(const char *path)
{
	struct stat status;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && tsym_reads_include(&status))
		return tsym_error_usage("%s is an input, and would be overwritten", path);
	return NULL;
}

static struct tsym_error *move_into_place(struct tsym_output *output)
{
	if (output->is_unnamed) // a link cannot replace a file
		TSYM_TRY(take_temporary_name(output, link_unnamed));
	int closed = close(output->fd);
	output->fd = -1;
	if (closed < 0 || rename(output->temporary_path, output->path) < 0)
		return write_error(output, errno);
	output->is_unnamed = false;
	free(TSYM_MOVE(output->temporary_path));
	return NULL;
}

struct tsym_error *tsym_output_commit(struct tsym_output *output)
{
	TSYM_TRY(tsym_output_flush(output));
	if (output->is_closed_to_others)
		tsym_set_mode(output->fd, output->mode, tsym_reads_audience());
	if (!tsym_output_replaces(output))
		return NULL;
	TSYM_TRY(tsym_output_check_unread(output->path));
	struct tsym_audience everyone = { TSYM_AUDIENCE_EVERYONE };
	tsym_set_mode(output->fd, output->mode,
		      output->holds_only_names ? everyone : tsym_reads_audience());

	sigset_t all, before; // a signal must not find the file under its temporary name
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	struct tsym_error *err = move_into_place(output);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

void tsym_output_destroy(struct tsym_output *output)
{
	if (!output)
		return;
	if (output->path && output->fd >= 0)
		close(output->fd);
	if (output->temporary_path)
		unlink(output->temporary_path);
	free(output->temporary_path);
	free(output->path);
	tsym_buffer_deinit(&output->buffer);
	free(output);
}
