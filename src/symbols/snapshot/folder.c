#include "symbols/snapshot/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/format.h"
#include "base/reads.h"
#include "base/stop_signals.h"
#include "base/temporary.h"
#include "base/vector.h"

#define WRITE_SIZE ((size_t)8 << 20) // between two looks for a signal

struct entry {
	const char *relative;
	bool is_directory;
};

struct tsym_folder {
	char *path;
	// An existing directory may be a mount point or somebody's working directory, so it is
	// filled from within. A new one is built beside its place, and renamed.
	bool existed;
	char *staging; // NULL unless it exists
	int staging_fd;
	mode_t mode; // that the umask gave it; it is closed to others while it is filled
	TSYM_VECTOR(struct entry) entries; // in order of creation
	struct tsym_arena names;
	sigset_t held;
};

static struct tsym_error *check_path(const char *path, bool *exists)
{
	struct stat status;
	*exists = lstat(path, &status) == 0;
	if (!*exists)
		return errno == ENOENT && path[0] ? NULL : tsym_error_system(errno, "%s", path);

	DIR *directory = opendir(path);
	TSYM_TRY_ALLOC(directory || errno != ENOMEM);
	bool is_empty = directory != NULL;
	for (const struct dirent *entry; is_empty && (entry = readdir(directory));)
		is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
	if (directory)
		closedir(directory);
	return is_empty ? NULL : tsym_error_usage("%s exists, and is not an empty directory", path);
}

struct tsym_error *tsym_folder_check(const char *path)
{
	bool exists;
	return check_path(path, &exists);
}

static struct tsym_error *write_error(const struct tsym_folder *folder, int number)
{
	return tsym_error_system(number, "cannot write %s", folder->path);
}

static void hold_signals(struct tsym_folder *folder)
{
	sigset_t blocked;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	sigemptyset(&folder->held);
	for (size_t i = 0; i < TSYM_COUNT_OF(tsym_stop_signals); i++) {
		struct sigaction action;
		if (sigaction(tsym_stop_signals[i], NULL, &action) == 0 &&
		    action.sa_handler != SIG_IGN && !sigismember(&blocked, tsym_stop_signals[i]))
			sigaddset(&folder->held, tsym_stop_signals[i]);
	}
	pthread_sigmask(SIG_BLOCK, &folder->held, NULL);
}

static bool is_interrupted(const struct tsym_folder *folder)
{
	sigset_t pending;
	sigpending(&pending);
	for (size_t i = 0; i < TSYM_COUNT_OF(tsym_stop_signals); i++) {
		if (sigismember(&pending, tsym_stop_signals[i]) &&
		    sigismember(&folder->held, tsym_stop_signals[i]))
			return true;
	}
	return false;
}

static bool create_directory(void *unused, const char *path)
{
	return mkdir(path, 0777) == 0;
}

static struct tsym_error *make_staging(struct tsym_folder *folder)
{
	struct tsym_span path = tsym_span_of(folder->path);
	while (tsym_span_take_suffix(&path, "/"))
		;
	TSYM_AUTO_FREE char *within = tsym_format("%.*s/", TSYM_SPAN_ARGS(path));
	TSYM_TRY_ALLOC(within);
	folder->staging = tsym_temporary_create(
		folder->existed ? tsym_span_of(within)
				: tsym_span_head(path, path.size - tsym_span_basename(path).size),
		create_directory, NULL);
	if (!folder->staging)
		return write_error(folder, errno);

	struct stat status;
	folder->staging_fd = open(folder->staging, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder->staging_fd < 0 || fstat(folder->staging_fd, &status) < 0)
		return write_error(folder, errno);
	folder->mode = status.st_mode;
	tsym_set_mode(folder->staging_fd, folder->mode,
		      (struct tsym_audience){ TSYM_AUDIENCE_NOBODY });
	return NULL;
}

struct tsym_error *tsym_folder_create(const char *path, struct tsym_folder **ret)
{
	TSYM_AUTO(tsym_folder) folder = calloc(1, sizeof(*folder));
	TSYM_TRY_ALLOC(folder);
	folder->staging_fd = -1;
	hold_signals(folder);
	folder->path = strdup(path);
	TSYM_TRY_ALLOC(folder->path);
	TSYM_TRY(check_path(path, &folder->existed));
	TSYM_TRY(make_staging(folder));
	*ret = TSYM_MOVE(folder);
	return NULL;
}

// Notes an entry before it is made, so that no failure can leave it behind.
static const char *note_entry(struct tsym_folder *folder, struct tsym_span relative,
			      bool is_directory)
{
	struct entry entry = { tsym_arena_copy(&folder->names, relative), is_directory };
	return entry.relative && TSYM_VECTOR_PUSH(&folder->entries, entry) ? entry.relative : NULL;
}

static struct tsym_error *make_parents(struct tsym_folder *folder, const char *relative)
{
	for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
		const char *parent = note_entry(folder, tsym_span_between(relative, slash), true);
		TSYM_TRY_ALLOC(parent);
		if (mkdirat(folder->staging_fd, parent, 0777) == 0)
			continue;
		folder->entries.count--;
		if (errno != EEXIST)
			return write_error(folder, errno);
	}
	return NULL;
}

struct tsym_error *tsym_folder_add(struct tsym_folder *folder, const char *relative,
				   struct tsym_span contents)
{
	TSYM_TRY(make_parents(folder, relative));
	TSYM_TRY_ALLOC(note_entry(folder, tsym_span_of(relative), false));
	int fd =
		openat(folder->staging_fd, relative, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return write_error(folder, errno);

	int failure = 0;
	for (; contents.size && !failure; contents = tsym_span_skip(contents, WRITE_SIZE))
		failure = is_interrupted(folder)
				  ? EINTR
				  : tsym_write_all(fd, tsym_span_head(contents, WRITE_SIZE));
	if (close(fd) < 0 && !failure)
		failure = errno;
	if (failure == EFAULT) // the contents are mapped
		return tsym_error_input(
			"cannot write %s/%s: the original shrank while it was being read",
			folder->path, relative);
	return failure ? write_error(folder, failure) : NULL;
}

static struct tsym_error *move_entries_up(struct tsym_folder *folder)
{
	TSYM_AUTO_CLOSE int target = open(folder->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (target < 0)
		return write_error(folder, errno);
	TSYM_FOR_EACH (entry, &folder->entries) {
		const char *name = entry->relative;
		if (strchr(name, '/'))
			continue;
		// RENAME_NOREPLACE would be better than a look first, but NFS lacks it.
		struct stat status;
		if (fstatat(target, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			return write_error(folder, EEXIST);
		if (renameat(folder->staging_fd, name, target, name) < 0)
			return write_error(folder, errno);
	}
	rmdir(folder->staging);
	return NULL;
}

// Each file has a mode of its own, so that it stays private when it is moved or archived.
static struct tsym_error *set_modes(const struct tsym_folder *folder)
{
	struct tsym_audience audience = tsym_reads_audience();
	TSYM_FOR_EACH (entry, &folder->entries) {
		struct stat status;
		TSYM_AUTO_CLOSE int fd = openat(folder->staging_fd, entry->relative,
						O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0 || fstat(fd, &status) < 0)
			return write_error(folder, errno);
		tsym_set_mode(fd, status.st_mode, audience);
	}
	tsym_set_mode(folder->staging_fd, folder->mode, audience);
	return NULL;
}

struct tsym_error *tsym_folder_commit(struct tsym_folder *folder)
{
	if (is_interrupted(folder))
		return write_error(folder, EINTR);
	TSYM_TRY(set_modes(folder));
	if (folder->existed)
		TSYM_TRY(move_entries_up(folder));
	else if (rename(folder->staging, folder->path) <
		 0) // it can replace only an empty directory
		return write_error(folder, errno);
	free(TSYM_MOVE(folder->staging));
	return NULL;
}

void tsym_folder_destroy(struct tsym_folder *folder)
{
	if (!folder)
		return;
	if (folder->staging) {
		for (size_t i = folder->entries.count; i-- > 0;) {
			const struct entry *entry = &folder->entries.items[i];
			unlinkat(folder->staging_fd, entry->relative,
				 entry->is_directory ? AT_REMOVEDIR : 0);
		}
		rmdir(folder->staging);
	}
	tsym_cleanup_close(&folder->staging_fd);
	pthread_sigmask(SIG_UNBLOCK, &folder->held, NULL);
	TSYM_VECTOR_DEINIT(&folder->entries);
	tsym_arena_deinit(&folder->names);
	free(folder->staging);
	free(folder->path);
	free(folder);
}
