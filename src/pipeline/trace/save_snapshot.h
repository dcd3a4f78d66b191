// Gathers all that naming needs, and saves it as a snapshot in a new directory.
#pragma once

#include "pipeline/trace/loader.h"

// The loader's context must list the files that it uses.

// Finds and opens what the loader's processes have mapped, what the samples of the traces reach,
// and every binary that the traces map. With `kernel`, the kernel's symbols too.
TSYM_CHECK struct tsym_error *tsym_gather_files(struct tsym_loader *loader,
						struct tsym_paths traces, bool kernel);
// Saves those files, and the maps of the processes. The rest of `plan` says where and with what.
TSYM_CHECK struct tsym_error *tsym_save_gathered(struct tsym_loader *loader,
						 struct tsym_snapshot_plan plan);

// The files of a mapped directory are to be found in another.
struct tsym_moved_directory {
	struct tsym_span mapped, found;
};

// The names of the first process, in Chromium's layout of 2012.
TSYM_CHECK struct tsym_error *tsym_save_pre(struct tsym_loader *loader,
					    const struct tsym_moved_directory *moves,
					    size_t move_count, const char *path);

// Where the snapshot of `source` goes by default: "app.maps" gives "app" and "/proc/12/maps" gives
// "12", each followed by `suffix`. The caller frees it. NULL means out of memory.
TSYM_CHECK char *tsym_default_snapshot_path(const char *source, const char *suffix);
