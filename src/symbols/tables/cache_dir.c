#include "symbols/tables/cache_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>

#include "base/format.h"
#include "base/intern.h"
#include "base/temporary.h"

#define ENTRY_SUFFIX ".symcache"
#define ABANDONED_AFTER_SECONDS 600

// A build ID alone is not enough: a stripped copy has it too, and so has a damaged one.
static uint64_t state_of(const struct tsym_objfile *file, bool any_copy_will_do)
{
	if (!file)
		return 0;
	const struct stat *status = &file->file.status;
	bool has_id = file->build_id.size != 0, ignores_time = has_id && any_copy_will_do;
	const uint64_t facts[] = {
		tsym_hash_bytes(TSYM_BYTES_OF(file->build_id)),
		(uint64_t)status->st_size,
		ignores_time ? 0 : (uint64_t)status->st_mtim.tv_sec,
		ignores_time ? 0 : (uint64_t)status->st_mtim.tv_nsec,
		has_id ? 0 : status->st_dev,
		has_id ? 0 : status->st_ino,
		has_id ? 0 : (uint64_t)status->st_ctim.tv_sec,
		has_id ? 0 : (uint64_t)status->st_ctim.tv_nsec,
	};
	return tsym_hash_bytes(TSYM_BYTES_OF(facts));
}

bool tsym_cache_key_of(const struct tsym_objfile *binary, const struct tsym_objfile *debug,
		       const struct tsym_objfile *alt, struct tsym_cache_key *ret)
{
	const struct tsym_objfile *files[] = { binary, debug, alt };
	uint64_t states[TSYM_COUNT_OF(files) + 1] = { TSYM_CACHE_VERSION };
	for (size_t i = 0; i < TSYM_COUNT_OF(files); i++) {
		if (files[i] && !files[i]->file.bytes.size)
			return false;
		// Beside its debug file a binary adds little, and perf and snapshots make copies.
		states[i + 1] = state_of(files[i], files[i] == binary && debug);
	}
	const struct tsym_objfile *named = binary ? binary : debug;
	*ret = (struct tsym_cache_key){ named ? named->build_id : (struct tsym_build_id){ 0 },
					tsym_hash_bytes(TSYM_BYTES_OF(states)) };
	return true;
}

static char *entry_path(const char *dir, const struct tsym_cache_key *key)
{
	struct tsym_build_id_text id = tsym_build_id_hex(&key->build_id);
	return tsym_format("%s/%s-%016" PRIx64 ENTRY_SUFFIX, dir, id.text[0] ? id.text : "none",
			   key->files);
}

bool tsym_cache_find(const char *dir, const struct tsym_cache_key *key,
		     struct tsym_cache_entry *entry)
{
	TSYM_AUTO_FREE char *path = entry_path(dir, key);
	if (!path)
		return false;
	struct tsym_error *err = tsym_cache_entry_open(path, entry);
	if (err || memcmp(&entry->summary.key, key, sizeof(*key)) != 0) {
		tsym_error_destroy(err);
		tsym_cache_entry_deinit(entry);
		return false;
	}
	utimensat(AT_FDCWD, path, NULL, 0); // fails in a read-only cache, which evicts nothing
	return true;
}

struct tsym_error *tsym_cache_size_cap(uint64_t *ret)
{
	const char *setting = getenv(TSYM_CACHE_SIZE_VARIABLE);
	struct tsym_span text = tsym_span_of(setting);
	uint64_t size = TSYM_DEFAULT_CACHE_SIZE;
	bool valid = text.size == 0 || tsym_take_decimal(&text, &size);

	static const char units[] = "KMGT";
	const char *unit = text.size == 1 ? strchr(units, text.data[0] & ~0x20) : NULL;
	if (unit && *unit)
		valid &=
			!__builtin_mul_overflow(size, (uint64_t)1024 << 10 * (unit - units), &size);
	if (!valid || (text.size && !(unit && *unit)))
		return tsym_error_usage("%s must be a size such as 500M or 4G, not \"%s\"",
					TSYM_CACHE_SIZE_VARIABLE, setting);
	*ret = size;
	return NULL;
}

static struct tsym_error *add_file(struct tsym_cache_files *files, const char *dir,
				   const char *name)
{
	struct tsym_span text = tsym_span_of(name);
	bool is_unfinished = tsym_is_temporary_name(text);
	if (!is_unfinished && !tsym_span_ends_with(text, ENTRY_SUFFIX))
		return NULL;

	TSYM_AUTO_FREE char *path = tsym_format("%s/%s", dir, name);
	TSYM_TRY_ALLOC(path);
	struct stat status;
	if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	struct tsym_cache_file file = { path, (uint64_t)status.st_size, status.st_mtim,
					is_unfinished };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(files, file));
	path = NULL;
	return NULL;
}

static int compare_use(const void *left, const void *right)
{
	const struct tsym_cache_file *a = left, *b = right;
	int order = TSYM_COMPARE(b->last_used.tv_sec, a->last_used.tv_sec);
	order = order ? order : TSYM_COMPARE(b->last_used.tv_nsec, a->last_used.tv_nsec);
	return order ? order : strcmp(a->path, b->path);
}

struct tsym_error *tsym_cache_list(const char *dir, struct tsym_cache_files *files)
{
	DIR *stream = opendir(dir);
	if (!stream)
		return errno == ENOENT ? NULL : tsym_error_system(errno, "%s", dir);
	struct tsym_error *err = NULL;
	for (const struct dirent *item; !err && (item = readdir(stream));)
		err = add_file(files, dir, item->d_name);
	closedir(stream);
	TSYM_VECTOR_SORT(files, compare_use);
	return err;
}

struct tsym_error *tsym_cache_file_remove(const struct tsym_cache_file *file)
{
	if (unlink(file->path) < 0 && errno != ENOENT)
		return tsym_error_system(errno, "cannot remove %s", file->path);
	return NULL;
}

void tsym_cache_files_deinit(struct tsym_cache_files *files)
{
	TSYM_FOR_EACH (file, files)
		free(file->path);
	TSYM_VECTOR_DEINIT(files);
}

// A run that has a removed entry mapped goes on using it.
static struct tsym_error *evict(const char *dir, const char *kept_path, uint64_t cap)
{
	TSYM_SCOPED(tsym_cache_files) files = { 0 };
	TSYM_TRY(tsym_cache_list(dir, &files));
	uint64_t total = 0;
	TSYM_FOR_EACH (file, &files)
		total += file->is_unfinished ? 0 : file->size;

	time_t now = time(NULL);
	for (size_t i = files.count; i-- > 0;) {
		const struct tsym_cache_file *file = &files.items[i];
		if (file->is_unfinished ? now - file->last_used.tv_sec < ABANDONED_AFTER_SECONDS
					: total <= cap || strcmp(file->path, kept_path) == 0)
			continue;
		TSYM_TRY(tsym_cache_file_remove(file));
		total -= file->is_unfinished ? 0 : file->size;
	}
	return NULL;
}

// Entries hold the names and paths of programs that others may have no right to read.
static struct tsym_error *make_private_directory(const char *dir)
{
	TSYM_AUTO_FREE char *path = tsym_format("%s/", dir);
	TSYM_TRY_ALLOC(path);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0700) < 0 && errno != EEXIST && access(path, F_OK) < 0)
			return tsym_error_system(errno, "cannot make %s", path);
	}
	return NULL;
}

struct tsym_error *tsym_cache_store(const char *dir, const struct tsym_cache_summary *summary,
				    const char *source, const struct tsym_tables_view *view)
{
	uint64_t cap = 0;
	TSYM_TRY(tsym_cache_size_cap(&cap));
	// Writing past the process's limit would end it with a signal.
	struct rlimit limit = { RLIM_INFINITY };
	getrlimit(RLIMIT_FSIZE, &limit);

	TSYM_AUTO_FREE char *path = entry_path(dir, &summary->key);
	TSYM_TRY_ALLOC(path);
	TSYM_TRY(make_private_directory(dir));
	// The writer follows links and writes into pipes, which is right only for a user's own
	// output.
	struct stat status;
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && unlink(path) < 0)
		return tsym_error_system(errno, "cannot replace %s", path);
	TSYM_TRY(
		tsym_cache_entry_write(path, TSYM_MIN(cap, limit.rlim_cur), summary, source, view));
	return evict(dir, path, cap);
}
