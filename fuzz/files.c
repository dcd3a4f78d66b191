// The files that targets hand to the engine.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <unistd.h>

#include "base/format.h"
#include "files.h"

static char *scratch;

static void remove_scratch(void)
{
	rmdir(scratch);
}

const char *fuzz_scratch(void)
{
	if (scratch)
		return scratch;
	const char *parent = getenv("TMPDIR");
	scratch = tsym_format("%s/tracesym-fuzz-XXXXXX", parent ? parent : "/tmp");
	if (!scratch || !mkdtemp(scratch))
		fuzz_require(tsym_error_system(errno, "cannot make a directory"));
	atexit(remove_scratch);
	return scratch;
}

void fuzz_empty_scratch(void)
{
	DIR *directory = scratch ? opendir(scratch) : NULL;
	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));) {
		if (entry->d_name[0] != '.')
			unlinkat(dirfd(directory), entry->d_name, 0);
	}
	closedir(directory);
}

const char *fuzz_write(const char *name, struct tsym_span contents)
{
	static char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/%s", fuzz_scratch(), name);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	int failure = fd < 0 ? errno : tsym_write_all(fd, contents);
	if (failure)
		fuzz_require(tsym_error_system(failure, "%s", path));
	close(fd);
	return path;
}

// The sanitizer does not know where a mapped file ends, so the linker sends these two calls here,
// and the rest of the last page is poisoned.
struct tsym_error *real_map(const char *path,
			    struct tsym_mapped_file *ret) __asm__("__real_tsym_file_map");
struct tsym_error *guarded_map(const char *path,
			       struct tsym_mapped_file *ret) __asm__("__wrap_tsym_file_map");
void real_unmap(struct tsym_mapped_file *file) __asm__("__real_tsym_mapped_file_deinit");
void guarded_unmap(struct tsym_mapped_file *file) __asm__("__wrap_tsym_mapped_file_deinit");

static struct tsym_span rest_of_page(struct tsym_span bytes)
{
	size_t size = -bytes.size % (size_t)getpagesize();
	return (struct tsym_span){ size ? bytes.data + bytes.size : NULL, size };
}

struct tsym_error *guarded_map(const char *path, struct tsym_mapped_file *ret)
{
	TSYM_TRY(real_map(path, ret));
	struct tsym_span rest = rest_of_page(ret->bytes);
	ASAN_POISON_MEMORY_REGION(rest.data, rest.size);
	return NULL;
}

void guarded_unmap(struct tsym_mapped_file *file)
{
	struct tsym_span rest = rest_of_page(file->bytes);
	ASAN_UNPOISON_MEMORY_REGION(rest.data, rest.size);
	real_unmap(file);
}
