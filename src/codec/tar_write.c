#include <errno.h>

#include "codec/tar.h"
#include "codec/tar_library.h"

#define WRITE_SIZE ((size_t)8 << 20)

struct tsym_tar_writer {
	struct tsym_tar_library library;
	struct archive *archive;
	struct archive_entry *entry;
	struct tsym_output *output;
	const char *path;
	mode_t mode;
	int failure; // of the output
	bool is_abandoned;
};

static const struct ending {
	const char *text, *filter;
} endings[] = {
	{ ".tar.zst", "zstd" }, { ".tzst", "zstd" }, { ".tar.gz", "gzip" },
	{ ".tgz", "gzip" },	{ ".tar.xz", "xz" }, { ".tar" },
};

static const struct ending *ending_of(const char *path)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(endings); i++) {
		if (tsym_span_ends_with(tsym_span_of(path), endings[i].text))
			return &endings[i];
	}
	return NULL;
}

bool tsym_is_tar_name(const char *path)
{
	return ending_of(path);
}

static la_ssize_t drain(struct archive *archive, void *context, const void *bytes, size_t size)
{
	struct tsym_tar_writer *writer = context;
	if (!writer->failure && !writer->is_abandoned)
		writer->failure =
			tsym_output_write(writer->output, (struct tsym_span){ bytes, size });
	return (la_ssize_t)
		size; // after an error of its own, libarchive cannot free all that it holds
}

static struct tsym_error *check(const struct tsym_tar_writer *writer, bool succeeded)
{
	if (writer->failure)
		return tsym_error_system(writer->failure, "cannot write %s", writer->path);
	return succeeded ? NULL
			 : tsym_error_unless_no_memory(
				   tsym_error_usage("cannot write %s: %s", writer->path,
						    writer->library.error_string(writer->archive)
							    ?: "libarchive failed"));
}

struct tsym_error *tsym_tar_writer_create(struct tsym_output *output, const char *path, mode_t mode,
					  struct tsym_tar_writer **ret)
{
	TSYM_AUTO(tsym_tar_writer) writer = calloc(1, sizeof(*writer));
	TSYM_TRY_ALLOC(writer);
	*writer = (struct tsym_tar_writer){ .output = output, .path = path, .mode = mode };
	const struct tsym_tar_library *library = &writer->library;
	TSYM_TRY(tsym_tar_library_load(&writer->library));
	TSYM_TRY_ALLOC((writer->archive = library->write_new()) &&
		       (writer->entry = library->entry_new()));

	// GNU's format takes names as bytes, whatever the locale.
	const struct ending *ending = ending_of(path);
	errno = 0;
	TSYM_TRY(check(writer, library->write_set_format_gnutar(writer->archive) == ARCHIVE_OK &&
				       (!ending || !ending->filter ||
					library->write_add_filter_by_name(
						writer->archive, ending->filter) == ARCHIVE_OK) &&
				       library->write_set_bytes_in_last_block(writer->archive, 1) ==
					       ARCHIVE_OK &&
				       library->write_open(writer->archive, writer, NULL, drain,
							   NULL) == ARCHIVE_OK));
	*ret = TSYM_MOVE(writer);
	return NULL;
}

void tsym_tar_writer_destroy(struct tsym_tar_writer *writer)
{
	if (!writer)
		return;
	writer->is_abandoned = true;
	if (writer->entry)
		writer->library.entry_free(writer->entry);
	if (writer->archive)
		writer->library.write_free(writer->archive);
	tsym_tar_library_deinit(&writer->library);
	free(writer);
}

struct tsym_error *tsym_tar_add(struct tsym_tar_writer *writer, const char *name,
				struct tsym_span contents, time_t time)
{
	const struct tsym_tar_library *library = &writer->library;
	struct archive_entry *entry = library->entry_clear(writer->entry);
	errno = 0;
	library->entry_set_pathname(entry, name);
	library->entry_set_filetype(entry, AE_IFREG);
	library->entry_set_perm(entry, writer->mode);
	library->entry_set_size(entry, (la_int64_t)contents.size);
	library->entry_set_mtime(entry, time, 0);
	TSYM_TRY(check(writer, library->write_header(writer->archive, entry) == ARCHIVE_OK));
	for (; contents.size; contents = tsym_span_skip(contents, WRITE_SIZE)) {
		size_t size = TSYM_MIN(contents.size, WRITE_SIZE);
		TSYM_TRY(check(writer, library->write_data(writer->archive, contents.data, size) ==
					       (la_ssize_t)size));
	}
	return NULL;
}

struct tsym_error *tsym_tar_finish(struct tsym_tar_writer *writer)
{
	errno = 0;
	return check(writer, writer->library.write_close(writer->archive) == ARCHIVE_OK);
}
