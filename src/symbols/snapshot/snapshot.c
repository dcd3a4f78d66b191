#include <errno.h>

#include "base/file.h"
#include "base/format.h"
#include "codec/lines.h"
#include "symbols/snapshot/contents.h"
#include "symbols/snapshot/name_list.h"
#include "symbols/snapshot/snapshot.h"

#define LARGEST_INDEX ((size_t)256 << 20)

static const char *const index_names[] = {
	[TSYM_SNAPSHOT_MANIFEST] = TSYM_MANIFEST_NAME,
	[TSYM_SNAPSHOT_NM_JSON] = TSYM_NM_JSON_NAME,
	[TSYM_SNAPSHOT_FILES_JSON] = TSYM_FILES_JSON_NAME,
};

struct json_source {
	struct tsym_span rest;
	bool lacked_memory;
};

// If an allocation fails, Jansson may drop a character and go on. The only sign is errno, which
// the next number clears, so it is looked at after every byte.
static size_t feed_byte(void *byte, size_t room, void *context)
{
	struct json_source *source = context;
	source->lacked_memory |= errno == ENOMEM;
	if (source->lacked_memory || source->rest.size == 0)
		return 0;
	*(char *)byte = source->rest.data[0];
	source->rest = tsym_span_skip(source->rest, 1);
	return 1;
}

static struct tsym_error *read_index(struct tsym_snapshot *snapshot, const char *path,
				     const struct tsym_reporter *reporter)
{
	TSYM_SCOPED(tsym_buffer) bytes = { 0 };
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(tsym_file_read(path, LARGEST_INDEX, &bytes));
	struct json_source source = { 0 };
	TSYM_TRY(tsym_lines_decode(tsym_buffer_span(&bytes), &text, &source.rest));

	json_error_t fault;
	errno = 0;
	json_auto_t *index = json_load_callback(feed_byte, &source, 0, &fault);
	TSYM_TRY_ALLOC(!source.lacked_memory && errno != ENOMEM);
	if (!index)
		return tsym_error_input("line %d: %s", fault.line, fault.text);
	if (!json_is_object(index))
		return tsym_error_input("not a JSON object");
	return tsym_error_unless_no_memory(snapshot->layout == TSYM_SNAPSHOT_MANIFEST
						   ? tsym_manifest_read(snapshot, index, reporter)
						   : tsym_pre_read(snapshot, index, reporter));
}

static struct tsym_error *read_layout(struct tsym_snapshot *snapshot,
				      const struct tsym_reporter *reporter)
{
	for (size_t layout = 0; layout < TSYM_COUNT_OF(index_names); layout++) {
		const char *path = NULL;
		TSYM_TRY(tsym_snapshot_locate(snapshot, index_names[layout], TSYM_ANY_SIZE, NULL,
					      &path));
		if (!path)
			continue;
		snapshot->layout = layout;
		struct tsym_error *err = read_index(snapshot, path, reporter);
		return err ? tsym_error_wrap(err, "%s", index_names[layout]) : NULL;
	}
	return tsym_error_input("not a directory with a " TSYM_MANIFEST_NAME ", " TSYM_NM_JSON_NAME
				" or " TSYM_FILES_JSON_NAME);
}

struct tsym_error *tsym_snapshot_open(const char *path, const struct tsym_reporter *reporter,
				      struct tsym_snapshot **ret)
{
	TSYM_AUTO(tsym_snapshot) snapshot = calloc(1, sizeof(*snapshot));
	TSYM_TRY_ALLOC(snapshot);
	pthread_mutex_init(&snapshot->lock, NULL);
	snapshot->name = tsym_arena_copy(&snapshot->strings, tsym_span_of(path));
	TSYM_TRY_ALLOC(snapshot->name);
	snapshot->store = (struct tsym_file_store){ .context = snapshot, .name = snapshot->name };
	snapshot->root = realpath(path, NULL);
	if (!snapshot->root || access(snapshot->root, R_OK) < 0)
		return tsym_error_system(errno, "snapshot %s", path);

	struct tsym_error *err = read_layout(snapshot, reporter);
	if (err)
		return tsym_error_wrap(err, "snapshot %s", path);
	*ret = TSYM_MOVE(snapshot);
	return NULL;
}

void tsym_snapshot_destroy(struct tsym_snapshot *snapshot)
{
	if (!snapshot)
		return;
	TSYM_FOR_EACH (binary, &snapshot->binaries)
		tsym_name_list_destroy(binary->list);
	TSYM_VECTOR_DEINIT(&snapshot->binaries);
	TSYM_VECTOR_DEINIT(&snapshot->files);
	TSYM_VECTOR_DEINIT(&snapshot->maps);
	tsym_arena_deinit(&snapshot->strings);
	pthread_mutex_destroy(&snapshot->lock);
	free(snapshot->root);
	free(snapshot);
}

enum tsym_snapshot_layout tsym_snapshot_layout(const struct tsym_snapshot *snapshot)
{
	return snapshot->layout;
}

const struct tsym_file_store *tsym_snapshot_store(const struct tsym_snapshot *snapshot)
{
	return &snapshot->store;
}

const struct tsym_snapshot_maps *tsym_snapshot_maps_at(const struct tsym_snapshot *snapshot,
						       size_t index)
{
	return index < snapshot->maps.count ? &snapshot->maps.items[index] : NULL;
}
