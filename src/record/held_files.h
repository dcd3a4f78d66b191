// Finds each file when it is mapped, through the process's own root, and keeps hold of it. So it
// can be read at the end, when its container may be gone and its path may lead to another build.
#pragma once

#include "base/intern.h"
#include "model/record.h"

// A zeroed set is empty. The paths that it hands out work until it is deinitialised.
struct tsym_held_files {
	struct tsym_intern identities;
	TSYM_VECTOR(struct tsym_held_file) files; // by identity
	struct tsym_intern folder_identities;
	TSYM_VECTOR(const char *) folders; // by identity
	TSYM_VECTOR(const char *) roots;   // those of them that are a process's root
	struct tsym_intern paths;
	TSYM_VECTOR(int) fds;
	uint64_t copied_bytes;
};

void tsym_held_files_deinit(struct tsym_held_files *held);

// Sets `held` in the spec of a mapping that was made at `time`, and completes its identity. If the
// file cannot be found, the spec stays as it is.
TSYM_CHECK struct tsym_error *tsym_hold_mapped_file(struct tsym_held_files *held, uint64_t time,
						    struct tsym_module_spec *spec);
