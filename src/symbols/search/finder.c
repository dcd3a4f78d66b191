#include "symbols/search/finder.h"

#include "symbols/search/host.h"

void tsym_finder_init(struct tsym_finder *finder, const struct tsym_registry_config *config)
{
	*finder = (struct tsym_finder){ .config = *config, .lock = PTHREAD_MUTEX_INITIALIZER };
	tsym_roots_init(&finder->roots);
	tsym_uuid_index_init(&finder->uuids);
	tsym_warnings_init(&finder->warnings);
	tsym_debuginfod_init(&finder->debuginfod, &finder->warnings, config->reporter);
}

void tsym_finder_deinit(struct tsym_finder *finder)
{
	TSYM_FOR_EACH (file, &finder->files)
		tsym_objfile_destroy(*file);
	TSYM_VECTOR_DEINIT(&finder->files);
	TSYM_VECTOR_DEINIT(&finder->used);
	tsym_roots_deinit(&finder->roots);
	tsym_uuid_index_deinit(&finder->uuids);
	tsym_intern_deinit(&finder->paths);
	tsym_intern_deinit(&finder->key_names);
	tsym_debuginfod_deinit(&finder->debuginfod);
	tsym_warnings_deinit(&finder->warnings);
	pthread_mutex_destroy(&finder->lock);
}

static struct tsym_error *open_once(struct tsym_finder *finder, const char *path, size_t slice,
				    struct tsym_objfile **ret)
{
	// In a long run, a path may come to lead to another file. The paths that lead through
	// processes all differ, and their files mostly do not.
	struct tsym_stamp stamp = tsym_stamp_of(path);
	const uint64_t identity[] = { stamp.inode.device, stamp.inode.number,
				      (uint64_t)stamp.written, slice };
	TSYM_SCOPED(tsym_buffer) key = { 0 };
	tsym_put_span(&key, TSYM_BYTES_OF(identity));
	if (!stamp.inode.number || !tsym_span_starts_with(tsym_span_of(path), "/proc/"))
		tsym_put_text(&key, path);
	TSYM_TRY(tsym_buffer_check(&key));
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&finder->paths, tsym_buffer_span(&key), &id) &&
		       TSYM_VECTOR_RESIZE(&finder->files, tsym_intern_count(&finder->paths)));
	struct tsym_objfile **file = &finder->files.items[id];
	if (!*file && strcmp(path, TSYM_OWN_VDSO) == 0)
		TSYM_TRY(tsym_objfile_from_bytes(path, tsym_host_vdso(), file));
	else if (!*file)
		TSYM_TRY(tsym_objfile_open_slice(path, slice, file));
	*ret = *file;
	return NULL;
}

static struct tsym_error *open_slice(struct tsym_finder *finder, const char *path, size_t slice,
				     struct tsym_objfile **ret)
{
	pthread_mutex_lock(&finder->lock);
	struct tsym_error *err = open_once(finder, path, slice, ret);
	pthread_mutex_unlock(&finder->lock);
	return err;
}

struct tsym_error *tsym_finder_open(struct tsym_finder *finder, const char *path,
				    struct tsym_objfile **ret)
{
	return open_slice(finder, path, 0, ret);
}

struct tsym_error *tsym_finder_open_build(struct tsym_finder *finder, const char *path,
					  const struct tsym_build_id *build_id,
					  struct tsym_objfile **ret)
{
	TSYM_TRY(open_slice(finder, path, 0, ret));
	for (size_t i = 1; i < (*ret)->slices.count; i++) {
		if (tsym_build_id_matches(&(*ret)->slices.items[i].build_id, build_id))
			return open_slice(finder, path, i, ret);
	}
	return NULL;
}

struct tsym_error *tsym_finder_open_chosen(struct tsym_finder *finder, const char *path,
					   struct tsym_objfile **ret)
{
	TSYM_TRY(open_slice(finder, path, 0, ret));
	size_t slice = 0;
	if (!finder->config.takes_any_slice)
		TSYM_TRY(tsym_objfile_choose_slice(*ret, finder->config.arch, &slice));
	return slice ? open_slice(finder, path, slice, ret) : NULL;
}

struct tsym_error *tsym_finder_note_use(struct tsym_finder *finder, struct tsym_used_file file)
{
	if (!finder->config.lists_used_files)
		return NULL;
	pthread_mutex_lock(&finder->lock);
	bool noted = tsym_intern_keep_text(&finder->key_names, &file.key.name) &&
		     tsym_intern_keep_text(&finder->key_names, &file.key.kernel_release) &&
		     tsym_intern_keep_text(&finder->key_names, &file.refusal) &&
		     TSYM_VECTOR_PUSH(&finder->used, file);
	pthread_mutex_unlock(&finder->lock);
	return noted ? NULL : tsym_error_no_memory();
}

static int compare_keys(const struct tsym_file_key *a, const struct tsym_file_key *b)
{
	int order = TSYM_COMPARE(a->role, b->role);
	order = order ? order : strcmp(a->name, b->name);
	order = order ? order : memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
	order = order ? order : TSYM_COMPARE(a->inode, b->inode);
	order = order ? order : TSYM_COMPARE(a->mapping_start, b->mapping_start);
	order = order ? order : TSYM_COMPARE(a->mapping_time, b->mapping_time);
	return order ? order : strcmp(a->kernel_release ?: "", b->kernel_release ?: "");
}

// Of two files for one key the larger comes first, whichever thread was faster.
static int compare_used(const void *left, const void *right)
{
	const struct tsym_used_file *a = left, *b = right;
	int order = compare_keys(&a->key, &b->key);
	return order ? order : TSYM_COMPARE(b->contents.size, a->contents.size);
}

struct tsym_used_files tsym_finder_used_files(struct tsym_finder *finder)
{
	pthread_mutex_lock(&finder->lock);
	TSYM_VECTOR_SORT(&finder->used, compare_used);
	size_t kept = 0;
	TSYM_FOR_EACH (file, &finder->used) {
		if (kept == 0 || compare_keys(&finder->used.items[kept - 1].key, &file->key) != 0)
			finder->used.items[kept++] = *file;
	}
	finder->used.count = kept;
	pthread_mutex_unlock(&finder->lock);
	return (struct tsym_used_files){ finder->used.items, kept };
}
