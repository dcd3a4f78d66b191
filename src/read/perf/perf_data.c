// perf.data, as a file, as the stream of `perf record -o -`, or as a directory.
#include <dirent.h>
#include <errno.h>

#include "base/format.h"
#include "read/perf/stream.h"

struct tsym_error *tsym_perf_recording_create(const struct tsym_reading *reading,
					      struct tsym_perf_recording **ret)
{
	struct tsym_perf_recording *recording = calloc(1, sizeof(*recording));
	TSYM_TRY_ALLOC(recording);
	recording->reading = reading;
	recording->chain.user_mask = UINT64_MAX;
	*ret = recording;
	return NULL;
}

void tsym_perf_recording_destroy(struct tsym_perf_recording *recording)
{
	if (!recording)
		return;
	tsym_perf_tracepoints_deinit(&recording->tracepoints);
	tsym_perf_events_deinit(&recording->events);
	tsym_perf_host_deinit(&recording->host);
	tsym_simpleperf_files_deinit(&recording->simpleperf);
	recording->reading->provenance->jit_names = NULL;
	tsym_own_names_deinit(&recording->own_names);
	tsym_arena_deinit(&recording->names);
	tsym_buffer_deinit(&recording->path);
	tsym_buffer_deinit(&recording->text);
	tsym_perf_deferred_deinit(&recording->deferred);
	tsym_intern_deinit(&recording->counters);
	tsym_map_deinit(&recording->tasks);
	TSYM_VECTOR_DEINIT(&recording->readings);
	free(recording);
}

// NULL means out of memory.
static const char *path_in(struct tsym_perf_recording *recording, const char *directory,
			   const char *name)
{
	TSYM_AUTO_FREE char *path = tsym_format("%s/%s", directory, name);
	return path ? tsym_arena_copy(&recording->names, tsym_span_of(path)) : NULL;
}

static bool is_regular_file(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static struct tsym_perf_source source_of(struct tsym_input *input, const char *name)
{
	return (struct tsym_perf_source){ input, name, UINT64_MAX,
					  .is_plain_file = input->path && input->is_seekable };
}

static struct tsym_error *read_main_file(struct tsym_perf_queue *queue,
					 const struct tsym_perf_source *file)
{
	struct tsym_perf_source source = *file;
	struct tsym_perf_layout layout;
	TSYM_TRY(tsym_perf_read_header(queue->recording, source.input, &layout));
	if (layout.is_part_of_directory && !queue->recording->reading->inputs[0]->is_directory)
		tsym_report(
			queue->recording->reading->reporter, TSYM_WARNING,
			"%s: this is one file of a recording; name its directory to read it all",
			source.name);
	source.end = layout.data_end;
	return tsym_perf_read_stream(queue, &source);
}

typedef struct tsym_error *file_reader(struct tsym_perf_queue *queue,
				       const struct tsym_perf_source *source);

static struct tsym_error *read_part(struct tsym_perf_queue *queue, const char *path,
				    bool has_siblings, file_reader *read_file)
{
	TSYM_TRY_ALLOC(path);
	if (!is_regular_file(path))
		return tsym_error_input("%s: missing, or not a regular file", path);
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(path, &input));
	struct tsym_perf_source source = source_of(input, path);
	source.has_siblings = has_siblings;
	return read_file(queue, &source);
}

static int is_part(const struct dirent *entry)
{
	struct tsym_span name = tsym_span_of(entry->d_name);
	uint64_t number;
	return tsym_span_take_prefix(&name, "data.") && tsym_parse_decimal(name, &number);
}

// `perf record --threads` writes data.0, data.1 and so on, which hold nothing but records.
struct parts {
	struct dirent **entries;
	int count;
};

static void parts_deinit(struct parts *parts)
{
	for (int i = 0; i < parts->count; i++)
		free(parts->entries[i]);
	free(parts->entries);
}

static struct tsym_error *read_directory(struct tsym_perf_queue *queue, const char *directory)
{
	struct tsym_perf_recording *recording = queue->recording;
	const char *kallsyms = path_in(recording, directory, "kcore_dir/kallsyms");
	TSYM_TRY_ALLOC(kallsyms);
	recording->kallsyms = is_regular_file(kallsyms) ? kallsyms : NULL;

	TSYM_SCOPED(parts) parts = { 0 };
	parts.count = scandir(directory, &parts.entries, is_part, versionsort);
	if (parts.count < 0)
		return tsym_error_system(errno, "%s", directory);

	TSYM_TRY(read_part(queue, path_in(recording, directory, "data"), parts.count > 0,
			   read_main_file));
	for (int i = 0; i < parts.count; i++)
		TSYM_TRY(read_part(queue, path_in(recording, directory, parts.entries[i]->d_name),
				   true, tsym_perf_read_stream));
	return NULL;
}

static struct tsym_error *read_recording(const struct tsym_reading *reading)
{
	TSYM_AUTO(tsym_perf_recording) recording = NULL;
	TSYM_TRY(tsym_perf_recording_create(reading, &recording));

	TSYM_SCOPED(tsym_perf_queue) queue;
	tsym_perf_queue_init(&queue, recording);
	struct tsym_input *input = reading->inputs[0];
	struct tsym_perf_source source = source_of(input, input->name);
	TSYM_TRY(input->is_directory ? read_directory(&queue, input->path)
				     : read_main_file(&queue, &source));
	TSYM_TRY(tsym_perf_queue_flush(&queue));
	return tsym_perf_finish(recording);
}

static bool holds_recording(const char *directory)
{
	TSYM_AUTO_FREE char *path = tsym_format("%s/data", directory);
	if (!path)
		return false;
	TSYM_SCOPED(tsym_mapped_file) file = { 0 };
	tsym_error_destroy(tsym_file_map(path, &file));
	return tsym_perf_has_magic(file.bytes);
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	bool matches = head->directory ? holds_recording(head->directory)
				       : tsym_perf_has_magic(head->bytes);
	return matches ? TSYM_MATCH_CERTAIN : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_perf_data = {
	.name = "perf",
	.summary = "perf.data from perf record: a file, a stream or a directory",
	.probe = probe,
	.read = read_recording,
};
