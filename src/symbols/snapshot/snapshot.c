#include <errno.h>

#include "base/file.h"
#include "base/format.h"
#include "base/temporary.h"
#include "codec/json_load.h"
#include "codec/tar.h"
#include "symbols/snapshot/contents.h"
#include "symbols/snapshot/name_list.h"
#include "symbols/snapshot/snapshot.h"

#define TAR_BLOCK_SIZE 512
#define LARGEST_INDEX ((size_t)256 << 20)

static const char *const index_names[] = {
	[TSYM_SNAPSHOT_MANIFEST] = TSYM_MANIFEST_NAME,
	[TSYM_SNAPSHOT_NM_JSON] = TSYM_NM_JSON_NAME,
	[TSYM_SNAPSHOT_FILES_JSON] = TSYM_FILES_JSON_NAME,
};

static struct tsym_error *read_index(struct tsym_snapshot *snapshot, const char *path,
				     const struct tsym_reporter *reporter)
{
	TSYM_SCOPED(tsym_buffer) bytes = { 0 };
	json_auto_t *index = NULL;
	TSYM_TRY(tsym_file_read(path, LARGEST_INDEX, &bytes));
	TSYM_TRY(tsym_json_load(tsym_buffer_span(&bytes), 0, &index));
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
	return tsym_error_input("not a directory or an archive with a " TSYM_MANIFEST_NAME
				", " TSYM_NM_JSON_NAME " or " TSYM_FILES_JSON_NAME);
}

// Sets `*ret` to NULL if the path is not that of an archive.
static struct tsym_error *open_archive(const char *path, struct tsym_input **ret)
{
	struct stat status;
	TSYM_AUTO(tsym_input) input = NULL;
	*ret = NULL;
	if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	TSYM_TRY(tsym_input_open(path, &input));
	TSYM_TRY(tsym_input_fill(input, TAR_BLOCK_SIZE));
	*ret = tsym_is_tar(input->window) ? TSYM_MOVE(input) : NULL;
	return NULL;
}

struct tsym_error *tsym_is_packed_snapshot(const char *path, bool *ret)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_AUTO(tsym_error) err = open_archive(path, &input);
	TSYM_AUTO_FREE char *manifest = tsym_format("%s/" TSYM_MANIFEST_NAME, path);
	TSYM_AUTO_FREE char *traces = tsym_format("%s/trace", path);
	TSYM_TRY_ALLOC(manifest && traces && (!err || err->code != TSYM_ERROR_NO_MEMORY));
	*ret = input || (access(manifest, F_OK) == 0 && access(traces, F_OK) == 0);
	return NULL;
}

static void show_progress(void *reporter, const struct tsym_input *input, uint64_t done)
{
	tsym_report_progress(reporter, "unpacking", done, input->file_size);
}

static struct tsym_error *unpack(struct tsym_snapshot *snapshot,
				 const struct tsym_reporter *reporter)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(open_archive(snapshot->name, &input));
	if (!input)
		return NULL;
	TSYM_TRY(tsym_temporary_folder(&snapshot->unpacked));
	if (reporter && reporter->note_temporary)
		reporter->note_temporary(snapshot->unpacked);
	input->on_progress = show_progress;
	input->progress_context = (void *)reporter;
	struct tsym_error *err = tsym_tar_extract(input, snapshot->unpacked);
	tsym_report_progress(reporter, NULL, 0, 0);
	return err ? tsym_error_wrap(err, "snapshot %s", snapshot->name) : NULL;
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
	TSYM_TRY(unpack(snapshot, reporter));
	snapshot->root = realpath(snapshot->unpacked ?: path, NULL);
	if (!snapshot->root || access(snapshot->root, R_OK) < 0)
		return tsym_error_system(errno, "snapshot %s", path);

	struct tsym_error *err = read_layout(snapshot, reporter);
	if (err)
		return tsym_error_wrap(err, "snapshot %s", path);
	*ret = TSYM_MOVE(snapshot);
	return NULL;
}

static void destroy_one(struct tsym_snapshot *snapshot)
{
	if (snapshot->unpacked)
		tsym_temporary_remove(snapshot->unpacked);
	free(snapshot->unpacked);
	TSYM_VECTOR_DEINIT(&snapshot->traces);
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

void tsym_snapshot_destroy(struct tsym_snapshot *snapshot)
{
	for (struct tsym_snapshot *next; snapshot; snapshot = next) {
		next = snapshot->next;
		destroy_one(snapshot);
	}
}

struct tsym_error *tsym_snapshot_join(struct tsym_snapshot *first, const char *path,
				      const struct tsym_reporter *reporter)
{
	struct tsym_snapshot **end = &first;
	for (; *end; end = &(*end)->next) {
		if (strcmp((*end)->name, path) == 0)
			return NULL;
	}
	TSYM_TRY(tsym_snapshot_open(path, reporter, end));
	if (first->layout != TSYM_SNAPSHOT_MANIFEST || (*end)->layout != TSYM_SNAPSHOT_MANIFEST)
		return tsym_error_usage("a .pre directory matches binaries by path alone, so it "
					"cannot go with another snapshot");
	first->store.name = "the snapshots";
	return NULL;
}

const struct tsym_snapshot *tsym_snapshot_named(const struct tsym_snapshot *snapshot,
						const char *path)
{
	while (snapshot && strcmp(snapshot->name, path) != 0)
		snapshot = snapshot->next;
	return snapshot;
}

const char *tsym_snapshot_trace_at(const struct tsym_snapshot *snapshot, size_t index)
{
	return index < snapshot->traces.count ? snapshot->traces.items[index] : NULL;
}

bool tsym_snapshot_is_temporary(const struct tsym_snapshot *snapshot)
{
	while (snapshot && !snapshot->unpacked)
		snapshot = snapshot->next;
	return snapshot;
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
	for (; snapshot && index >= snapshot->maps.count; snapshot = snapshot->next)
		index -= snapshot->maps.count;
	return snapshot ? &snapshot->maps.items[index] : NULL;
}
