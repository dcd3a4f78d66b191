#include "symbols/search/uuid_index.h"

#include <dirent.h>
#include <errno.h>

#include "base/format.h"
#include "objfile/objfile.h"

#define DEEPEST_FOLDER 64
#define MOST_ENTRIES 2000000

struct walk {
	struct tsym_uuid_index *index;
	struct tsym_warnings *warnings;
	struct tsym_intern seen; // the inodes of folders, since links may form a circle
	size_t entries;
};

static void walk_deinit(struct walk *walk)
{
	tsym_intern_deinit(&walk->seen);
}

// Takes `err`. One bad file does not end the search.
static struct tsym_error *tolerate(struct walk *walk, struct tsym_error *err)
{
	if (!err || err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_warn(walk->warnings, TSYM_TOPIC_UNREADABLE, "in the search by UUID: %s", err->message);
	tsym_error_destroy(err);
	return NULL;
}

static struct tsym_error *add_file(struct walk *walk, const char *path)
{
	// Most files are of no interest, and must not count as having been read.
	char head[TSYM_OBJFILE_MAGIC_SIZE];
	if (!tsym_objfile_may_have_uuid(tsym_file_peek(path, head, sizeof(head))))
		return NULL;
	TSYM_AUTO_FREE struct tsym_slices slices = { 0 };
	TSYM_TRY(tsym_objfile_list_slices(path, &slices));
	const char *kept = tsym_arena_copy(&walk->index->paths, tsym_span_of(path));
	TSYM_TRY_ALLOC(kept);
	TSYM_FOR_EACH (slice, &slices) {
		struct tsym_indexed_slice entry = { kept, slice->build_id, slice->is_debug_file };
		if (entry.uuid.size)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&walk->index->slices, entry));
	}
	return NULL;
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

struct pending {
	char *path;
	unsigned depth;
};

struct queue {
	TSYM_VECTOR(struct pending) list;
};

static void queue_deinit(struct queue *queue)
{
	TSYM_FOR_EACH (pending, &queue->list)
		free(pending->path);
	TSYM_VECTOR_DEINIT(&queue->list);
}

// Takes `path`, which is NULL if there was no memory for it.
static bool push(struct queue *queue, char *path, unsigned depth)
{
	if (path && TSYM_VECTOR_PUSH(&queue->list, (struct pending){ path, depth }))
		return true;
	free(path);
	return false;
}

static struct tsym_error *push_children(struct queue *queue, struct pending folder)
{
	if (folder.depth == DEEPEST_FOLDER)
		return tsym_error_input("%s: lies over %d folders deep", folder.path,
					DEEPEST_FOLDER);
	struct dirent **entries;
	int count = scandir(folder.path, &entries, is_child, compare_names);
	if (count < 0)
		return tsym_error_system(errno, "%s", folder.path);
	const char *slash = tsym_span_ends_with(tsym_span_of(folder.path), "/") ? "" : "/";
	bool pushed = true;
	while (count-- > 0) {
		pushed = pushed &&
			 push(queue,
			      tsym_format("%s%s%s", folder.path, slash, entries[count]->d_name),
			      folder.depth + 1);
		free(entries[count]);
	}
	free((void *)entries);
	return pushed ? NULL : tsym_error_no_memory();
}

static struct tsym_error *visit(struct walk *walk, struct queue *queue, struct pending place)
{
	struct stat status;
	if (stat(place.path, &status) < 0)
		return NULL;
	if (!S_ISDIR(status.st_mode))
		return S_ISREG(status.st_mode) && status.st_size ? add_file(walk, place.path)
								 : NULL;
	const uint64_t inode[] = { status.st_dev, status.st_ino };
	uint32_t id, count = tsym_intern_count(&walk->seen);
	TSYM_TRY_ALLOC(tsym_intern_add(&walk->seen, TSYM_BYTES_OF(inode), &id));
	return id == count ? push_children(queue, place) : NULL;
}

static struct tsym_error *add_folder(struct walk *walk, const char *folder)
{
	TSYM_SCOPED(queue) queue = { 0 };
	TSYM_TRY_ALLOC(push(&queue, strdup(folder), 0));
	for (walk->entries = 0; queue.list.count; walk->entries++) {
		if (walk->entries == MOST_ENTRIES)
			return tsym_error_input("%s: only its first %d files were looked at",
						folder, MOST_ENTRIES);
		struct pending place = queue.list.items[--queue.list.count];
		TSYM_AUTO_FREE char *path = place.path;
		TSYM_TRY(
			tolerate(walk, visit(walk, &queue, (struct pending){ path, place.depth })));
	}
	return NULL;
}

static struct tsym_error *build(struct tsym_uuid_index *index,
				const struct tsym_registry_config *config,
				struct tsym_warnings *warnings)
{
	TSYM_SCOPED(walk) walk = { index, warnings };
	index->slices.count = 0;
	for (size_t i = 0; i < config->debug_dir_count; i++)
		TSYM_TRY(tolerate(&walk, add_folder(&walk, config->debug_dirs[i])));
	index->is_built = true;
	return NULL;
}

struct tsym_error *tsym_uuid_index_build(struct tsym_uuid_index *index,
					 const struct tsym_registry_config *config,
					 struct tsym_warnings *warnings)
{
	pthread_mutex_lock(&index->lock);
	struct tsym_error *err = index->is_built ? NULL : build(index, config, warnings);
	pthread_mutex_unlock(&index->lock);
	return err;
}

void tsym_uuid_index_deinit(struct tsym_uuid_index *index)
{
	TSYM_VECTOR_DEINIT(&index->slices);
	tsym_arena_deinit(&index->paths);
	pthread_mutex_destroy(&index->lock);
}
