// libarchive only parses. The input unpacks, under its limits, and the files are made here.
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "codec/tar.h"
#include "codec/tar_library.h"

#define MAGIC_OFFSET 257
#define MOST_ENTRIES 100000
#define DEEPEST_PATH 32

struct extraction {
	struct tsym_tar_library library;
	struct archive *archive;
	struct tsym_input *input;
	struct tsym_error *input_error;
	int folder;
};

static void extraction_deinit(struct extraction *extraction)
{
	if (extraction->archive)
		extraction->library.read_free(extraction->archive);
	tsym_tar_library_deinit(&extraction->library);
	tsym_error_destroy(extraction->input_error);
	tsym_cleanup_close(&extraction->folder);
}

bool tsym_is_tar(struct tsym_span head)
{
	struct tsym_span magic = tsym_span_head(tsym_span_skip(head, MAGIC_OFFSET), 8);
	return tsym_span_equal(magic, TSYM_SPAN("ustar  \0")) ||
	       tsym_span_equal(magic, TSYM_SPAN("ustar\00000"));
}

static la_ssize_t feed(struct archive *archive, void *context, const void **bytes)
{
	struct extraction *extraction = context;
	struct tsym_input *input = extraction->input;
	extraction->input_error = extraction->input_error ?: tsym_input_fill(input, 1);
	if (extraction->input_error)
		return -1;
	struct tsym_span window = input->window;
	tsym_input_consume(input, window.size);
	*bytes = window.data;
	return (la_ssize_t)window.size;
}

static struct tsym_error *failure(struct extraction *extraction)
{
	if (extraction->input_error)
		return TSYM_MOVE(extraction->input_error);
	const char *cause =
		extraction->archive ? extraction->library.error_string(extraction->archive) : NULL;
	return tsym_error_unless_no_memory(tsym_error_input("the archive is cut off or damaged%s%s",
							    cause ? ": " : "", cause ?: ""));
}

static struct tsym_error *check_entry(const struct tsym_tar_library *library,
				      struct archive_entry *entry, const char *name)
{
	size_t depth = 0;
	bool leads_out = name[0] == '/';
	for (struct tsym_span rest = tsym_span_of(name); rest.size; depth++)
		leads_out |= tsym_span_is(tsym_span_take_until(&rest, '/'), "..");
	if (leads_out)
		return tsym_error_input("\"%s\" leads out of the archive", name);
	if (depth > DEEPEST_PATH)
		return tsym_error_input("\"%s\" is past the limit of %d folders", name,
					DEEPEST_PATH);
	mode_t type = library->entry_filetype(entry);
	if (library->entry_hardlink(entry) || library->entry_sparse_count(entry) ||
	    (type != AE_IFREG && type != AE_IFDIR))
		return tsym_error_input("\"%s\" is not a plain file or folder", name);
	return NULL;
}

static struct tsym_error *write_error(const char *name, int number)
{
	if (number == EEXIST || number == ENOTDIR || number == EISDIR || number == ENAMETOOLONG ||
	    number == ENOENT)
		return tsym_error_input("\"%s\" is there twice, or is no name for a file", name);
	return tsym_error_system(number, "cannot unpack %s into a temporary folder", name);
}

static struct tsym_error *make_parents(int folder, const char *name)
{
	TSYM_AUTO_FREE char *path = strdup(name);
	TSYM_TRY_ALLOC(path);
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		if (mkdirat(folder, path, 0700) < 0 && errno != EEXIST)
			return write_error(name, errno);
	}
	return NULL;
}

static struct tsym_error *extract_file(struct extraction *extraction, struct archive_entry *entry,
				       const char *name)
{
	TSYM_TRY(make_parents(extraction->folder, name));
	TSYM_AUTO_CLOSE int fd =
		openat(extraction->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return write_error(name, errno);
	for (;;) {
		const void *bytes;
		size_t size;
		la_int64_t offset;
		errno = 0;
		int status = extraction->library.read_data_block(extraction->archive, &bytes, &size,
								 &offset);
		if (status == ARCHIVE_EOF)
			break;
		if (status != ARCHIVE_OK)
			return failure(extraction);
		int number = tsym_write_all(fd, (struct tsym_span){ bytes, size });
		if (number)
			return write_error(name, number);
	}
	struct timespec time = { extraction->library.entry_mtime(entry) };
	futimens(fd, (struct timespec[]){ time, time });
	return NULL;
}

static struct tsym_error *extract_entries(struct extraction *extraction)
{
	const struct tsym_tar_library *library = &extraction->library;
	for (size_t count = 0; count <= MOST_ENTRIES; count++) {
		struct archive_entry *entry;
		errno = 0;
		int status = library->read_next_header(extraction->archive, &entry);
		if (status == ARCHIVE_EOF)
			return NULL;
		// It warns of a name that is not in the locale's encoding, and keeps its bytes.
		const char *name = status == ARCHIVE_OK || status == ARCHIVE_WARN
					   ? library->entry_pathname(entry)
					   : NULL;
		if (!name)
			return failure(extraction);
		TSYM_TRY(check_entry(library, entry, name));
		if (library->entry_filetype(entry) == AE_IFREG)
			TSYM_TRY(extract_file(extraction, entry, name));
	}
	return tsym_error_input("the archive is past the limit of %d entries", MOST_ENTRIES);
}

struct tsym_error *tsym_tar_extract(struct tsym_input *input, const char *folder)
{
	TSYM_SCOPED(extraction)
	extraction = { .input = input, .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) };
	if (extraction.folder < 0)
		return tsym_error_system(errno, "%s", folder);
	TSYM_TRY(tsym_tar_library_load(&extraction.library));
	TSYM_TRY_ALLOC(extraction.archive = extraction.library.read_new());
	errno = 0;
	if (extraction.library.read_support_format_tar(extraction.archive) != ARCHIVE_OK ||
	    extraction.library.read_open(extraction.archive, &extraction, NULL, feed, NULL) !=
		    ARCHIVE_OK)
		return failure(&extraction);
	TSYM_TRY(extract_entries(&extraction));

	// The checksum of the compressed data is at its very end.
	TSYM_TRY(tsym_input_skip(input, UINT64_MAX));
	return input->is_cut_off ? tsym_error_input("the archive is cut off or damaged") : NULL;
}
