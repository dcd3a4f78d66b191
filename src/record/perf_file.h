// Writes a perf.data file. Whatever has been flushed is readable, even if the end never comes.
#pragma once

#include <sys/utsname.h>
#include <zstd.h>

#include "base/buffer.h"
#include "record/layout.h"

#define TSYM_MOST_WRITTEN_EVENTS 2

struct tsym_written_event {
	struct perf_event_attr attr;
	const char *name;
};

struct tsym_perf_file {
	int fd;
	const char *path; // for messages
	struct tsym_written_event events[TSYM_MOST_WRITTEN_EVENTS];
	size_t event_count;
	struct utsname host;

	struct tsym_buffer records; // put them here
	struct tsym_buffer packed;
	ZSTD_CCtx *packer;
	uint64_t data_start, size;
};

// Set the first five fields, and zero the rest.
TSYM_CHECK struct tsym_error *tsym_perf_file_begin(struct tsym_perf_file *file);
// No later record may be much older than those so far.
TSYM_CHECK struct tsym_error *tsym_perf_file_flush(struct tsym_perf_file *file);
// `names` is our own section, and may be empty.
TSYM_CHECK struct tsym_error *tsym_perf_file_end(struct tsym_perf_file *file,
						 struct tsym_span names);
void tsym_perf_file_deinit(struct tsym_perf_file *file);
