#include "symbols/snapshot/pack.h"

#include <errno.h>
#include <fts.h>

#include "base/file.h"
#include "base/format.h"
#include "symbols/snapshot/format.h"

void tsym_put_trace_place(struct tsym_buffer *out, const char *name, size_t index)
{
	tsym_put_text(out, "trace");
	if (index)
		tsym_put_decimal(out, index + 1);
	tsym_put_char(out, '/');
	size_t start = out->size;
	tsym_put_safe_file_name(out, strcmp(name, "-") == 0 ? "stdin" : name);
	if (out->size == start || out->data[out->size - 1] == '.')
		tsym_put_text(out, "input");
}

static struct tsym_error *pack_file(struct tsym_tar_writer *archive, const char *path,
				    const char *place)
{
	TSYM_SCOPED(tsym_mapped_file) file = { 0 };
	TSYM_TRY(tsym_file_map(path, &file));
	TSYM_TRY(tsym_tar_add(archive, place, file.bytes, file.status.st_mtime));
	return tsym_mapped_file_check(&file);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

// A link could lead to anything, which would then be sent along unseen.
static struct tsym_error *pack_entry(struct tsym_tar_writer *archive, const FTSENT *entry,
				     size_t root_size, const char *place)
{
	if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
		return NULL;
	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
		return tsym_error_system(entry->fts_errno, "%s", entry->fts_path);
	if (entry->fts_info != FTS_F)
		return tsym_error_input("%s is not a plain file, and cannot be packed",
					entry->fts_path);
	const char *below = entry->fts_path + root_size;
	TSYM_AUTO_FREE char *name =
		tsym_format("%s%s%s", place, *below && *below != '/' ? "/" : "", below);
	TSYM_TRY_ALLOC(name);
	return pack_file(archive, entry->fts_path, name);
}

struct tsym_error *tsym_pack_trace(struct tsym_tar_writer *archive, const char *path,
				   const char *place)
{
	char *roots[] = { (char *)path, NULL };
	__attribute__((cleanup(close_walk))) FTS *walk =
		fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
	for (const FTSENT *entry; walk && (errno = 0, entry = fts_read(walk));)
		TSYM_TRY(pack_entry(archive, entry, strlen(path), place));
	return errno ? tsym_error_system(errno, "%s", path) : NULL;
}
