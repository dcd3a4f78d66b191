#include "base/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/format.h"

#define PREFIX ".tracesym-"
#define SUFFIX ".tmp"
#define MOST_ATTEMPTS 100

char *tsym_temporary_create(struct tsym_span folder, tsym_path_creator *create, void *context)
{
	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		uint64_t number;
		if (getentropy(&number, sizeof(number)) < 0)
			return NULL;
		char *path = tsym_format("%.*s" PREFIX "%016" PRIx64 SUFFIX, TSYM_SPAN_ARGS(folder),
					 number);
		if (path && create(context, path))
			return path;
		int failure = path ? errno : ENOMEM;
		free(path);
		errno = failure;
		if (failure != EEXIST)
			break;
	}
	return NULL;
}

bool tsym_is_temporary_name(struct tsym_span name)
{
	return tsym_span_starts_with(name, PREFIX) && tsym_span_ends_with(name, SUFFIX);
}

static struct tsym_error *create_in_tmpdir(tsym_path_creator *create, void *context, char **ret)
{
	const char *chosen = secure_getenv("TMPDIR");
	chosen = chosen && *chosen ? chosen : "/tmp";
	TSYM_AUTO_FREE char *folder = tsym_format("%s/", chosen);
	TSYM_TRY_ALLOC(folder);
	*ret = tsym_temporary_create(tsym_span_of(folder), create, context);
	return *ret ? NULL : tsym_error_system(errno, "cannot make a temporary file in %s", chosen);
}

static bool create_file(void *fd, const char *path)
{
	*(int *)fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return *(int *)fd >= 0;
}

struct tsym_error *tsym_temporary_file(int *ret)
{
	TSYM_AUTO_FREE char *path = NULL;
	TSYM_TRY(create_in_tmpdir(create_file, ret, &path));
	if (path)
		unlink(path);
	return NULL;
}

static bool create_folder(void *unused, const char *path)
{
	return mkdir(path, 0700) == 0;
}

struct tsym_error *tsym_temporary_folder(char **ret)
{
	return create_in_tmpdir(create_folder, NULL, ret);
}

static void remove_at(int parent, const char *name)
{
	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || unlinkat(parent, name, 0) == 0)
		return;
	TSYM_AUTO_CLOSE int folder =
		openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct dirent64 entries[2]; // readdir() would allocate
	for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0;) {
		for (const char *at = (char *)entries; at < (char *)entries + size;) {
			unsigned short length;
			memcpy(&length, at + offsetof(struct dirent64, d_reclen), sizeof(length));
			remove_at(folder, at + offsetof(struct dirent64, d_name));
			at += length;
		}
	}
	unlinkat(parent, name, AT_REMOVEDIR);
}

void tsym_temporary_remove(const char *path)
{
	remove_at(AT_FDCWD, path);
}
