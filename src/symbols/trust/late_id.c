#include "symbols/trust/late_id.h"

#include "objfile/objfile.h"
#include "symbols/search/host.h"
#include "symbols/trust/dates.h"
#include "symbols/trust/same_file.h"

#define FILE_CLOCK_LAG (50 * TSYM_MILLISECOND) // files get the time of the last tick
#define LONGEST_ENDING (5 * TSYM_SECOND)       // from perf's last record to its last link

bool tsym_path_was_reused(const struct tsym_module_spec *spec)
{
	return spec->history && !tsym_inode_matches(spec->history->last, spec->inode);
}

bool tsym_needs_whole_input(const struct tsym_module_spec *spec)
{
	if (!spec->history || spec->provenance->is_complete || tsym_module_has_firm_id(spec))
		return false;
	struct tsym_stamp stamp = tsym_stamp_of(spec->path);
	if (!tsym_inode_matches(stamp.inode, spec->inode))
		return true;
	int64_t touched = spec->build_id.size && stamp.links > 1 // perf's own link
				  ? stamp.written
				  : tsym_last_write(spec->path, &stamp);
	struct tsym_date mapped = tsym_date_of(spec->provenance, spec->mapped_at, touched);
	return mapped.dating != TSYM_DATED || touched > mapped.time;
}

static bool is_after(const struct tsym_provenance *provenance, uint64_t time, int64_t rival)
{
	struct tsym_date date = tsym_date_of(provenance, time, rival);
	return date.dating != TSYM_UNDATED && rival > date.time;
}

static bool is_before_end(const struct tsym_provenance *provenance, int64_t rival)
{
	struct tsym_date end = tsym_end_of(provenance, rival);
	return end.dating == TSYM_DATED && rival <= end.time;
}

static bool was_overwritten_meanwhile(const struct tsym_claim *claim,
				      const struct tsym_stamp *stamp)
{
	const struct tsym_provenance *provenance = claim->spec->provenance;
	uint64_t mapped_at = claim->spec->mapped_at;
	if (is_after(provenance, mapped_at, stamp->written))
		return is_before_end(provenance, stamp->written);
	int64_t last_write = tsym_last_write(claim->path, stamp);
	if (!is_after(provenance, mapped_at, last_write))
		return false;
	// perf's own link sets ctime, but only after the last record.
	return stamp->links == 1
		       ? is_before_end(provenance, last_write)
		       : !is_after(provenance, provenance->last_time, last_write + FILE_CLOCK_LAG);
}

// A link is older than its folder, and a copy is not.
static bool was_linked_for_recording(const struct tsym_claim *claim, const struct tsym_stamp *stamp)
{
	const struct tsym_provenance *provenance = claim->spec->provenance;
	TSYM_AUTO_FREE char *folder = tsym_host_perf_cache_entry(&claim->file->build_id);
	int64_t made = folder ? tsym_stamp_of(folder).born : 0;
	return stamp->born && stamp->born < made && is_after(provenance, 0, made) &&
	       made <= provenance->file.written && is_before_end(provenance, made - LONGEST_ENDING);
}

enum tsym_testimony tsym_testify_to_late_id(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!spec->inode.number || !tsym_is_from_this_machine(spec->provenance) ||
	    !tsym_build_id_matches(&spec->build_id, &claim->file->build_id))
		return TSYM_SAYS_NOTHING;

	struct tsym_stamp stamp = tsym_stamp_of(claim->path);
	if (tsym_file_is_inode(claim->file, spec->inode))
		return was_overwritten_meanwhile(claim, &stamp) ? TSYM_VOIDS_ID : TSYM_CONFIRMS_ID;
	bool was_read = claim->origin == TSYM_ORIGIN_BUILD_ID
				? was_linked_for_recording(claim, &stamp)
				: is_before_end(spec->provenance, stamp.born ?: stamp.changed);
	return was_read ? TSYM_VOIDS_ID : TSYM_SAYS_NOTHING;
}
