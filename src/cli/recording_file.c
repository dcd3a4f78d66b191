#include "cli/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>

#include "base/file.h"
#include "base/format.h"
#include "read/perf/recording.h"

// In a folder such as /tmp, only its owner may rename a file.
static bool is_pinned(const char *path, const struct stat *file)
{
	TSYM_AUTO_FREE char *copy = strdup(path);
	struct stat folder;
	uid_t user = geteuid();
	return copy && stat(dirname(copy), &folder) == 0 && (folder.st_mode & S_ISVTX) &&
	       user != 0 && user != file->st_uid && user != folder.st_uid;
}

static struct tsym_error *check_may_go(const char *path)
{
	struct stat status;
	char space[16];
	TSYM_TRY_ALLOC(path);
	if (stat(path, &status) < 0)
		return NULL;
	if (!S_ISREG(status.st_mode))
		return tsym_error_usage("%s is no regular file, which a recording needs", path);
	if (is_pinned(path, &status))
		return tsym_error_usage("%s is another user's, and cannot be replaced in its "
					"folder; choose another name",
					path);
	// One that root has made cannot be read, but is known by its name.
	bool is_closed = access(path, R_OK) < 0 && strstr(path, "perf.data");
	if (status.st_size && !is_closed &&
	    !tsym_perf_has_magic(tsym_file_peek(path, space, sizeof(space))))
		return tsym_error_usage("%s is no recording, and would be replaced; choose another "
					"name, or remove it first",
					path);
	return NULL;
}

struct tsym_error *tsym_recording_file_create(struct tsym_recording_file *file, const char *path)
{
	if (strcmp(path, "-") == 0)
		return tsym_error_usage(
			"a recording needs a file; standard output is the command's");
	TSYM_AUTO_FREE char *older = tsym_format("%s.old", path);
	TSYM_TRY(check_may_go(path));
	if (access(path, F_OK) == 0)
		TSYM_TRY(check_may_go(older));
	TSYM_AUTO_FREE char *temporary = tsym_format("%s.XXXXXX", path);
	TSYM_TRY_ALLOC(temporary);
	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return tsym_error_system(errno, "%s", path);
	*file = (struct tsym_recording_file){ path, TSYM_MOVE(temporary), fd };
	return NULL;
}

struct tsym_error *tsym_recording_file_name(struct tsym_recording_file *file)
{
	TSYM_AUTO_FREE char *older = tsym_format("%s.old", file->path);
	TSYM_TRY_ALLOC(older);
	if ((rename(file->path, older) < 0 && errno != ENOENT) ||
	    rename(file->temporary_path, file->path) < 0)
		return tsym_error_system(errno, "%s", file->path);
	free(TSYM_MOVE(file->temporary_path));
	return NULL;
}

void tsym_recording_file_deinit(struct tsym_recording_file *file)
{
	if (file->temporary_path)
		unlink(file->temporary_path);
	free(file->temporary_path);
	if (file->path)
		close(file->fd);
}
