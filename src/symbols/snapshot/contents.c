#include "symbols/snapshot/contents.h"

#include <errno.h>

#include "base/file.h"
#include "base/format.h"

static bool climbs(const char *relative)
{
	for (struct tsym_span rest = tsym_span_of(relative); rest.size;) {
		if (tsym_span_is(tsym_span_take_until(&rest, '/'), ".."))
			return true;
	}
	return relative[0] == '/';
}

bool tsym_snapshot_holds(const struct tsym_snapshot *snapshot, const char *path)
{
	struct tsym_span rest = tsym_span_of(path);
	return tsym_span_take_prefix(&rest, snapshot->root) &&
	       (tsym_span_starts_with(rest, "/") || strcmp(snapshot->root, "/") == 0);
}

struct tsym_error *tsym_snapshot_resolve(const struct tsym_snapshot *snapshot, const char *relative,
					 char **ret)
{
	TSYM_AUTO_FREE char *joined = tsym_format("%s/%s", snapshot->root, relative);
	TSYM_TRY_ALLOC(joined);
	TSYM_AUTO_FREE char *path = NULL;
	TSYM_TRY(tsym_real_path(joined, &path));
	if (climbs(relative) || (path && !tsym_snapshot_holds(snapshot, path)))
		return tsym_error_input("\"%s\" leads out of the snapshot", relative);
	*ret = TSYM_MOVE(path);
	return NULL;
}

struct tsym_error *tsym_snapshot_locate(struct tsym_snapshot *snapshot, const char *relative,
					json_int_t size, const struct tsym_reporter *reporter,
					const char **ret)
{
	TSYM_AUTO_FREE char *path = NULL;
	TSYM_TRY(tsym_snapshot_resolve(snapshot, relative, &path));

	struct stat status;
	*ret = NULL;
	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode)) {
		tsym_report(reporter, TSYM_DAMAGE, "%s/%s is missing from the snapshot",
			    snapshot->name, relative);
	} else if (size != TSYM_ANY_SIZE && size != status.st_size) {
		tsym_report(reporter, TSYM_DAMAGE,
			    "%s/%s has %lld bytes, but was saved with %lld; it is not used",
			    snapshot->name, relative, (long long)status.st_size, (long long)size);
	} else {
		*ret = tsym_arena_copy(&snapshot->strings, tsym_span_of(path));
		TSYM_TRY_ALLOC(*ret);
	}
	return NULL;
}

struct tsym_error *tsym_snapshot_add_maps(struct tsym_snapshot *snapshot, int32_t pid,
					  const char *relative, json_int_t size,
					  const struct tsym_reporter *reporter)
{
	struct tsym_snapshot_maps maps = { .pid = pid };
	TSYM_TRY(tsym_snapshot_locate(snapshot, relative, size, reporter, &maps.path));
	if (maps.path)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&snapshot->maps, maps));
	return NULL;
}
