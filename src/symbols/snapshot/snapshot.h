// A saved copy of all that naming needs: our own format, or a .pre directory of Chromium's
// prepare_symbol_info. docs/guide/snapshots.md describes them.
#pragma once

#include "base/reporter.h"
#include "symbols/file_store.h"
#include "symbols/snapshot/layout.h"

struct tsym_snapshot;

// Whether `path` is an archive, or the directory that one with traces unpacks to.
TSYM_CHECK struct tsym_error *tsym_is_packed_snapshot(const char *path, bool *ret);

// An archive is unpacked into a temporary folder, which lasts as long as the snapshot.
// A file that is missing or has the wrong size is reported as damage, and left out.
TSYM_CHECK struct tsym_error *tsym_snapshot_open(const char *path,
						 const struct tsym_reporter *reporter,
						 struct tsym_snapshot **ret);
void tsym_snapshot_destroy(struct tsym_snapshot *snapshot);
TSYM_DEFINE_AUTO(tsym_snapshot);

// Opens another, which `first` then owns and answers for.
TSYM_CHECK struct tsym_error *tsym_snapshot_join(struct tsym_snapshot *first, const char *path,
						 const struct tsym_reporter *reporter);
// Of those that are joined: the one that was opened by this path, or NULL. Both accept NULL.
const struct tsym_snapshot *tsym_snapshot_named(const struct tsym_snapshot *snapshot,
						const char *path);
// Whether the files of any of them are in a temporary folder.
bool tsym_snapshot_is_temporary(const struct tsym_snapshot *snapshot);
// Walks the paths of the traces in this one alone. Returns NULL past the last.
const char *tsym_snapshot_trace_at(const struct tsym_snapshot *snapshot, size_t index);

// The results live as long as the snapshot.
enum tsym_snapshot_layout tsym_snapshot_layout(const struct tsym_snapshot *snapshot);
const struct tsym_file_store *tsym_snapshot_store(const struct tsym_snapshot *snapshot);
// Walks the saved copies of /proc/PID/maps. Returns NULL past the last.
const struct tsym_snapshot_maps *tsym_snapshot_maps_at(const struct tsym_snapshot *snapshot,
						       size_t index);
