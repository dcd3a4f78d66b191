// The file that a recording goes to. It is private, and the one before it becomes FILE.old.
#pragma once

#include "base/error.h"

struct tsym_recording_file {
	const char *path;
	char *temporary_path; // until it has its name
	int fd;
};

// Refuses to displace anything but a recording.
TSYM_CHECK struct tsym_error *tsym_recording_file_create(struct tsym_recording_file *file,
							 const char *path);
// Call it once the command runs, so that a mistyped one costs no earlier recording.
TSYM_CHECK struct tsym_error *tsym_recording_file_name(struct tsym_recording_file *file);
void tsym_recording_file_deinit(struct tsym_recording_file *file);
