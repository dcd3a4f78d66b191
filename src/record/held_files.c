#include "record/held_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/format.h"
#include "objfile/objfile.h"
#include "pipeline/trace/images.h"
#include "symbols/search/host.h"
#include "symbols/search/root.h"
#include "symbols/trust/same_file.h"

#define MOST_COPIED_BYTES ((uint64_t)1 << 30)
#define LONGEST_STORED_ID 20
#define MOST_ROOTS_TRIED 8

struct tsym_held_file {
	const char *original, *path; // the second may be a copy; both are NULL if it was not found
	struct tsym_build_id build_id;
	struct tsym_stamp stamp;
	uint64_t rewrites; // how many other contents its inode has had
};

void tsym_held_files_deinit(struct tsym_held_files *held)
{
	TSYM_FOR_EACH (fd, &held->fds)
		close(*fd);
	TSYM_VECTOR_DEINIT(&held->fds);
	TSYM_VECTOR_DEINIT(&held->files);
	TSYM_VECTOR_DEINIT(&held->folders);
	TSYM_VECTOR_DEINIT(&held->roots);
	tsym_intern_deinit(&held->identities);
	tsym_intern_deinit(&held->folder_identities);
	tsym_intern_deinit(&held->paths);
}

// Takes `text`, which is NULL if there was no memory for it.
static struct tsym_error *keep_path(struct tsym_held_files *held, char *text, const char **ret)
{
	*ret = text;
	bool is_kept = text && tsym_intern_keep_text(&held->paths, ret);
	free(text);
	TSYM_TRY_ALLOC(is_kept);
	return NULL;
}

// Takes `*fd`, and gives a path that leads to its file.
static struct tsym_error *keep_open(struct tsym_held_files *held, int *fd, const char **ret)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&held->fds, *fd));
	char *path = tsym_format("/proc/self/fd/%d", *fd);
	*fd = -1;
	return keep_path(held, path, ret);
}

// Sets `*ret` to NULL if there is no such folder.
static struct tsym_error *hold_folder(struct tsym_held_files *held, const char *path,
				      const char **ret)
{
	TSYM_TRY_ALLOC(path);
	TSYM_AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statx status = { 0 };
	*ret = NULL;
	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) < 0)
		return NULL;
	const uint64_t identity[] = { status.stx_dev_major, status.stx_dev_minor, status.stx_ino,
				      status.stx_mnt_id };
	uint32_t id;
	TSYM_TRY_ALLOC(
		tsym_intern_add(&held->folder_identities, TSYM_BYTES_OF(identity), &id) &&
		TSYM_VECTOR_RESIZE(&held->folders, tsym_intern_count(&held->folder_identities)));
	if (!held->folders.items[id])
		TSYM_TRY(keep_open(held, &fd, &held->folders.items[id]));
	*ret = held->folders.items[id];
	return NULL;
}

// A process may be gone before its mappings are seen, but another has mostly had the same root.
static struct tsym_error *hold_root(struct tsym_held_files *held, int32_t pid, const char **ret)
{
	TSYM_AUTO_FREE char *path = tsym_format("/proc/%d/root", pid);
	size_t before = held->folders.count;
	TSYM_TRY(hold_folder(held, path, ret));
	if (held->folders.count > before)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&held->roots, *ret));
	return NULL;
}

// The map is mostly written later, so it is the process's own /tmp that is held.
static struct tsym_error *hold_jit_folder(struct tsym_held_files *held,
					  struct tsym_module_spec *spec)
{
	const char *root, *folder = NULL;
	TSYM_TRY(hold_root(held, spec->pid, &root));
	TSYM_AUTO_FREE char *path = root ? tsym_path_in_root(root, "/tmp") : NULL;
	if (root)
		TSYM_TRY(hold_folder(held, path, &folder));
	int32_t inner_pid = folder ? tsym_host_inner_pid(spec->pid) : 0;
	if (!folder || (inner_pid == spec->pid && tsym_inode_matches(tsym_stamp_of(folder).inode,
								     tsym_stamp_of("/tmp").inode)))
		return NULL;
	return keep_path(held, tsym_format("%s/perf-%d.map", folder, inner_pid), &spec->held);
}

struct search {
	struct tsym_held_files *held;
	const struct tsym_module_spec *spec;
	int64_t mapped_at; // by the calendar; 0 if it is still mapped
	struct tsym_held_file *file;
};

// A package manager never writes into a file that it has installed, but cp does.
static bool may_be_overwritten(const char *path, const struct stat *status)
{
	struct tsym_span name = tsym_span_of(path);
	bool is_installed = tsym_span_starts_with(name, "/usr/") ||
			    tsym_span_starts_with(name, "/lib") ||
			    tsym_span_starts_with(name, "/nix/store/");
	return status->st_nlink &&
	       (status->st_uid != 0 || !is_installed || tsym_span_starts_with(name, "/usr/local/"));
}

// Returns -1 if there is no room for it, or the file changed meanwhile.
static int copy_to_memory(struct tsym_held_files *held, int fd, const struct stat *status)
{
	if (held->copied_bytes + (uint64_t)status->st_size > MOST_COPIED_BYTES)
		return -1;
	TSYM_AUTO_CLOSE int copy = memfd_create("tracesym", MFD_CLOEXEC);
	off_t done = 0;
	while (copy >= 0 && done < status->st_size &&
	       sendfile(copy, fd, &done, (size_t)(status->st_size - done)) > 0)
		continue;
	struct stat after;
	if (done < status->st_size || fstat(fd, &after) < 0 ||
	    tsym_file_time(&after) != tsym_file_time(status))
		return -1;
	held->copied_bytes += (uint64_t)done;
	return fcntl(copy, F_DUPFD_CLOEXEC, 0);
}

static bool is_mapped_file(const struct search *search, const char *path, struct tsym_build_id *ret)
{
	const struct tsym_module_spec *spec = search->spec;
	struct tsym_stamp stamp = tsym_stamp_of(path);
	if (!tsym_is_program_file(spec)) // a JIT's dump, which grows
		return stamp.inode.number &&
		       (uint32_t)stamp.inode.number == (uint32_t)spec->inode.number;
	TSYM_AUTO(tsym_objfile) file = NULL;
	tsym_error_destroy(tsym_objfile_open(path, &file));
	if (!file)
		return false;
	*ret = file->build_id;
	if (spec->build_id.size)
		return tsym_build_id_matches(&spec->build_id, &file->build_id);
	return tsym_file_is_inode(file, spec->inode) &&
	       (!search->mapped_at || tsym_last_write(spec->path, &stamp) <= search->mapped_at);
}

// Takes `path`, which is NULL if there was no memory for it.
static struct tsym_error *try_path(const struct search *search, char *path)
{
	TSYM_AUTO_FREE char *owned = path;
	struct tsym_held_file *file = search->file;
	TSYM_TRY_ALLOC(owned);
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1;
	if (!file->path)
		tsym_error_destroy(tsym_file_open(owned, &status, &fd));
	if (fd < 0)
		return NULL;
	TSYM_AUTO_FREE char *opened = tsym_format("/proc/self/fd/%d", fd);
	TSYM_TRY_ALLOC(opened);
	if (!is_mapped_file(search, opened, &file->build_id))
		return NULL;

	file->stamp = tsym_stamp_of(opened);
	bool needs_copy = tsym_is_program_file(search->spec) &&
			  may_be_overwritten(search->spec->path, &status);
	TSYM_AUTO_CLOSE int copy = needs_copy ? copy_to_memory(search->held, fd, &status) : -1;
	TSYM_TRY(keep_open(search->held, &fd, &file->original));
	file->path = file->original;
	return copy < 0 ? NULL : keep_open(search->held, &copy, &file->path);
}

static struct tsym_error *find(const struct search *search)
{
	const struct tsym_module_spec *spec = search->spec;
	struct tsym_held_files *held = search->held;
	const char *root;
	TSYM_TRY(hold_root(held, spec->pid, &root));
	if (root)
		TSYM_TRY(try_path(search, tsym_path_in_root(root, spec->path)));
	TSYM_TRY(try_path(search, tsym_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, spec->pid,
					      spec->start, spec->start + spec->size)));
	TSYM_TRY(try_path(search, tsym_format("/proc/%d/exe", spec->pid)));
	TSYM_TRY(try_path(search, strdup(spec->path)));
	for (size_t i = 1; i <= TSYM_MIN(held->roots.count, MOST_ROOTS_TRIED); i++)
		TSYM_TRY(
			try_path(search, tsym_path_in_root(held->roots.items[held->roots.count - i],
							   spec->path)));
	return NULL;
}

static bool was_rewritten(const struct tsym_held_file *file)
{
	struct tsym_stamp now = tsym_stamp_of(file->original);
	return now.size != file->stamp.size || now.written != file->stamp.written ||
	       (now.changed != file->stamp.changed && now.links == file->stamp.links);
}

static struct tsym_error *hold_file(struct tsym_held_files *held, uint64_t time,
				    struct tsym_module_spec *spec)
{
	TSYM_SCOPED(tsym_buffer) identity = { 0 };
	tsym_put_span(&identity, TSYM_BYTES_OF(spec->inode));
	tsym_put_text(&identity, tsym_build_id_hex(&spec->build_id).text);
	TSYM_TRY(tsym_buffer_check(&identity));
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&held->identities, tsym_buffer_span(&identity), &id) &&
		       TSYM_VECTOR_RESIZE(&held->files, tsym_intern_count(&held->identities)));
	struct tsym_held_file *file = &held->files.items[id];
	if (file->path && !spec->build_id.size && tsym_is_program_file(spec) && was_rewritten(file))
		*file = (struct tsym_held_file){ .rewrites = file->rewrites + 1 };

	int64_t origin = tsym_now(CLOCK_REALTIME) - tsym_now(CLOCK_MONOTONIC);
	if (!file->path)
		TSYM_TRY(find(
			&(struct search){ held, spec, time ? origin + (int64_t)time : 0, file }));
	spec->held = file->path;
	if (!spec->build_id.size) // a generation has 32 bits, so this is no other file's
		spec->inode.generation += file->rewrites << 32;
	if (file->path && file->build_id.size && file->build_id.size <= LONGEST_STORED_ID) {
		spec->build_id = file->build_id;
		spec->inode = (struct tsym_inode){ 0 };
	}
	return NULL;
}

static void identify_vdso(struct tsym_module_spec *spec)
{
	TSYM_AUTO(tsym_objfile) own = NULL;
	if (spec->start > UINT32_MAX) // a 32-bit process has another
		tsym_error_destroy(tsym_objfile_from_bytes(TSYM_OWN_VDSO, tsym_host_vdso(), &own));
	if (own && own->build_id.size <= LONGEST_STORED_ID)
		spec->build_id = own->build_id;
}

struct tsym_error *tsym_hold_mapped_file(struct tsym_held_files *held, uint64_t time,
					 struct tsym_module_spec *spec)
{
	if (spec->kind == TSYM_MODULE_VDSO)
		identify_vdso(spec);
	if (spec->kind == TSYM_MODULE_ANONYMOUS)
		return hold_jit_folder(held, spec);
	return spec->kind == TSYM_MODULE_FILE ? hold_file(held, time, spec) : NULL;
}
