// Tar archives of plain files.
#pragma once

#include "base/output.h"
#include "codec/input.h"

// Whether these first bytes, once unpacked, are those of an archive.
bool tsym_is_tar(struct tsym_span head);

// Fills an empty, private folder. Anything but files and folders below it is an error.
TSYM_CHECK struct tsym_error *tsym_tar_extract(struct tsym_input *input, const char *folder);

// Whether the path ends as that of an archive does, as in ".tar.zst".
bool tsym_is_tar_name(const char *path);

struct tsym_tar_writer;

// The end of the output's path chooses the compression. The files in it get `mode`.
TSYM_CHECK struct tsym_error *tsym_tar_writer_create(struct tsym_output *output, const char *path,
						     mode_t mode, struct tsym_tar_writer **ret);
void tsym_tar_writer_destroy(struct tsym_tar_writer *writer);
TSYM_DEFINE_AUTO(tsym_tar_writer);

// `time` is when the file was last written.
TSYM_CHECK struct tsym_error *tsym_tar_add(struct tsym_tar_writer *writer, const char *name,
					   struct tsym_span contents, time_t time);
TSYM_CHECK struct tsym_error *tsym_tar_finish(struct tsym_tar_writer *writer);
