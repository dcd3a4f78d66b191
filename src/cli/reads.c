// The program's list of the files that it has read. It lasts as long as the process.
#include "base/reads.h"

#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/vector.h"

struct read_file {
	char *path; // NULL once it is forgotten
	struct stat status;
};

static struct {
	pthread_mutex_t lock;
	struct tsym_intern identities; // device and inode; the IDs index `files`
	TSYM_VECTOR(struct read_file) files;
} reads = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct read_file *find(const struct stat *status)
{
	const uint64_t identity[] = { status->st_dev, status->st_ino };
	uint32_t id = tsym_intern_find(&reads.identities, TSYM_BYTES_OF(identity));
	return id == TSYM_NO_ID ? NULL : &reads.files.items[id];
}

static bool add(const char *path, const struct stat *status)
{
	const uint64_t identity[] = { status->st_dev, status->st_ino };
	uint32_t id;
	if (!TSYM_VECTOR_RESERVE(&reads.files, 1) ||
	    !tsym_intern_add(&reads.identities, TSYM_BYTES_OF(identity), &id))
		return false;
	if (id == reads.files.count)
		reads.files.items[reads.files.count++].path = NULL;
	struct read_file *file = &reads.files.items[id];
	if (!file->path)
		*file = (struct read_file){ strdup(path), *status };
	return file->path != NULL;
}

struct tsym_error *tsym_reads_note(const char *path, const struct stat *status)
{
	pthread_mutex_lock(&reads.lock);
	bool is_added = add(path, status);
	pthread_mutex_unlock(&reads.lock);
	TSYM_TRY_ALLOC(is_added);
	return NULL;
}

void tsym_reads_forget(const struct stat *status)
{
	pthread_mutex_lock(&reads.lock);
	struct read_file *file = find(status);
	if (file)
		free(TSYM_MOVE(file->path));
	pthread_mutex_unlock(&reads.lock);
}

bool tsym_reads_include(const struct stat *status)
{
	pthread_mutex_lock(&reads.lock);
	const struct read_file *file = find(status);
	bool is_read = file && file->path;
	pthread_mutex_unlock(&reads.lock);
	return is_read;
}

// Keeps those who may read this file, or pass through this folder.
static void narrow(struct tsym_audience *audience, const char *path, const struct stat *status)
{
	mode_t rights = status->st_mode & (S_ISDIR(status->st_mode) ? 0111 : 0444);
	bool group_only = !(rights & S_IRWXO);
	bool is_other_group =
		audience->kind == TSYM_AUDIENCE_GROUP && audience->group != status->st_gid;
	if (!(rights & S_IRWXG) || (group_only && is_other_group) || tsym_has_access_list(path))
		audience->kind = TSYM_AUDIENCE_NOBODY;
	else if (group_only && audience->kind == TSYM_AUDIENCE_EVERYONE)
		*audience = (struct tsym_audience){ TSYM_AUDIENCE_GROUP, status->st_gid };
}

// Whether the modes along `real_path` tell who may read the file. What /proc shows depends on who
// asks, and a path into another process's root may lead to another file in ours.
static bool find_real_path(const struct read_file *file, char real_path[PATH_MAX])
{
	struct stat now;
	struct statfs file_system;
	return (S_ISREG(file->status.st_mode) || S_ISDIR(file->status.st_mode)) &&
	       realpath(file->path, real_path) && stat(real_path, &now) == 0 &&
	       tsym_is_same_file(&now, &file->status) && statfs(real_path, &file_system) == 0 &&
	       file_system.f_type != PROC_SUPER_MAGIC;
}

static void narrow_by_file(struct tsym_audience *audience, const struct read_file *file)
{
	char path[PATH_MAX];
	if (!find_real_path(file, path)) {
		audience->kind = TSYM_AUDIENCE_NOBODY;
		return;
	}
	narrow(audience, path, &file->status);
	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
		struct stat folder;
		slash[1] = '\0';
		if (stat(path, &folder) == 0)
			narrow(audience, path, &folder);
		else
			audience->kind = TSYM_AUDIENCE_NOBODY;
	}
}

struct tsym_audience tsym_reads_audience(void)
{
	struct tsym_audience audience = { TSYM_AUDIENCE_EVERYONE };
	pthread_mutex_lock(&reads.lock);
	TSYM_FOR_EACH (file, &reads.files) {
		if (file->path && audience.kind != TSYM_AUDIENCE_NOBODY)
			narrow_by_file(&audience, file);
	}
	pthread_mutex_unlock(&reads.lock);
	return audience;
}
