#include "symbols/search/root.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/format.h"

#define MOST_LINKS 40 // as in the kernel

static void drop_last_part(struct tsym_buffer *path, size_t root_size)
{
	while (path->size > root_size && path->data[--path->size] != '/')
		continue;
}

// Moves parts of `rest` to `resolved` up to the first link. Returns the size of its target, or 0.
static size_t walk_to_link(struct tsym_span *rest, struct tsym_buffer *resolved, size_t root_size,
			   char target[PATH_MAX])
{
	while (rest->size) {
		struct tsym_span part = tsym_span_take_until(rest, '/');
		if (tsym_span_is(part, ".."))
			drop_last_part(resolved, root_size);
		if (part.size == 0 || tsym_span_is(part, ".") || tsym_span_is(part, ".."))
			continue;
		tsym_put_char(resolved, '/');
		tsym_put_span(resolved, part);
		const char *text = tsym_buffer_text(resolved);
		ssize_t size = text ? readlink(text, target, PATH_MAX) : 0;
		if (size > 0)
			return (size_t)size;
	}
	return 0;
}

char *tsym_path_in_root(const char *root, const char *path)
{
	TSYM_SCOPED(tsym_buffer) resolved = { 0 };
	struct tsym_span prefix = tsym_span_of(root);
	tsym_span_take_suffix(&prefix, "/");
	tsym_put_span(&resolved, prefix);

	TSYM_AUTO_FREE char *pending = strdup(path);
	for (int links = 0; pending && links <= MOST_LINKS; links++) {
		char target[PATH_MAX];
		struct tsym_span rest = tsym_span_of(pending);
		size_t size = walk_to_link(&rest, &resolved, prefix.size, target);
		if (size == 0)
			return tsym_buffer_text(&resolved) ? strdup(resolved.data) : NULL;

		drop_last_part(&resolved, prefix.size);
		if (target[0] == '/')
			resolved.size = prefix.size;
		char *next = tsym_format("%.*s/%.*s", (int)size, target, TSYM_SPAN_ARGS(rest));
		free(pending);
		pending = next;
	}
	return pending ? strdup(root) : NULL; // a loop of links: a directory opens as no file
}

void tsym_roots_init(struct tsym_roots *roots)
{
	*roots = (struct tsym_roots){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void tsym_roots_deinit(struct tsym_roots *roots)
{
	tsym_map_deinit(&roots->looked_at);
	tsym_intern_deinit(&roots->views);
	TSYM_VECTOR_DEINIT(&roots->pids);
	pthread_mutex_destroy(&roots->lock);
}

struct view {
	uint64_t mounts, device, inode;
};

// All zero if the process has ended, or is not ours to look at.
static struct view view_of(int32_t pid)
{
	char path[sizeof("/proc/-2147483648/ns/mnt")];
	struct stat mounts, root;
	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	if (stat(path, &root) < 0)
		return (struct view){ 0 };
	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", pid);
	return (struct view){ stat(path, &mounts) == 0 ? mounts.st_ino : 0, root.st_dev,
			      root.st_ino };
}

static struct tsym_error *take_in(struct tsym_roots *roots,
				  const struct tsym_provenance *provenance)
{
	uint32_t done = tsym_map_get(&roots->looked_at, (uintptr_t)provenance);
	if (done == provenance->pids.count)
		return NULL;
	struct view own = view_of(getpid());
	for (size_t i = done == TSYM_NO_ID ? 0 : done; i < provenance->pids.count; i++) {
		struct view view = view_of(provenance->pids.items[i]);
		uint32_t id;
		if (!view.inode || memcmp(&view, &own, sizeof(view)) == 0)
			continue;
		TSYM_TRY_ALLOC(tsym_intern_add(&roots->views, TSYM_BYTES_OF(view), &id));
		if (id == roots->pids.count)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&roots->pids, provenance->pids.items[i]));
	}
	TSYM_TRY_ALLOC(tsym_map_put(&roots->looked_at, (uintptr_t)provenance,
				    (uint32_t)provenance->pids.count));
	return NULL;
}

struct tsym_error *tsym_roots_at(struct tsym_roots *roots, const struct tsym_provenance *provenance,
				 size_t index, int32_t *ret)
{
	pthread_mutex_lock(&roots->lock);
	struct tsym_error *err = take_in(roots, provenance);
	*ret = index < roots->pids.count ? roots->pids.items[index] : 0;
	pthread_mutex_unlock(&roots->lock);
	return err;
}
