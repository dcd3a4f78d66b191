// Programs and libraries whose build ID is not known.
#include <inttypes.h>

#include "base/hash.h"
#include "symbols/binary/layout.h"
#include "symbols/trust/late_id.h"
#include "symbols/trust/rules.h"
#include "symbols/trust/same_file.h"
#include "symbols/trust/witness.h"

// What can be held against a file wherever it lies.
static struct tsym_verdict judge_contents(const struct tsym_claim *claim, enum tsym_ground ground)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!tsym_layout_fits_mapping(claim->file, spec))
		return TSYM_OBJECT(TSYM_AGAINST_CODE,
				   "%#" PRIx64 " bytes were mapped from offset %#" PRIx64
				   ", but the segments of %s end before that",
				   spec->size, spec->offset, claim->path);
	struct tsym_tally tally = tsym_hear_witnesses(claim);
	if (tsym_tally_refutes(tally))
		return TSYM_OBJECT(TSYM_AGAINST_CODE,
				   "%u of %u return addresses follow no call in %s, so it is "
				   "another build",
				   tally.against, tally.against + tally.in_favour, claim->path);
	return TSYM_ADMIT(ground);
}

// Whether the other file of this path is the one that lies there now, and is not the claimed one.
static bool is_rival_accounted_for(const struct tsym_claim *claim, struct tsym_inode rival)
{
	TSYM_AUTO(tsym_objfile) present = NULL;
	tsym_error_destroy(tsym_objfile_open(claim->spec->path, &present));
	return present && tsym_file_is_inode(present, rival) &&
	       !tsym_span_equal(present->bytes, claim->file->bytes);
}

// The user's word is about a path, so it holds for only one of the files that have had that path.
static bool word_may_mean_rival(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!spec->history || !spec->history->previous.number ||
	    tsym_file_is_inode(claim->file, spec->inode))
		return false;
	if (tsym_path_was_reused(spec))
		return !is_rival_accounted_for(claim, spec->history->last);
	return tsym_file_is_inode(claim->file, spec->history->previous);
}

static struct tsym_verdict judge_by_word(const struct tsym_claim *claim)
{
	if (word_may_mean_rival(claim))
		return TSYM_OBJECT(TSYM_AGAINST_INODE,
				   "several files have had the path %s, and nothing shows that %s "
				   "is the one with inode %" PRIu64,
				   claim->spec->path, claim->path, claim->spec->inode.number);
	return judge_contents(claim, TSYM_FOR_WORD);
}

static struct tsym_verdict judge_by_place(const struct tsym_claim *claim)
{
	struct tsym_verdict verdict = tsym_judge_same_file(claim);
	if (!verdict.objection)
		return judge_contents(claim, verdict.ground);
	bool has_word = claim->origin == TSYM_ORIGIN_VOUCHED ||
			(claim->has_word && claim->origin == TSYM_ORIGIN_PATH &&
			 tsym_ground_is_missing_evidence(verdict.ground));
	if (!has_word || verdict.objection->code == TSYM_ERROR_NO_MEMORY)
		return verdict;
	tsym_error_destroy(verdict.objection);
	return judge_by_word(claim);
}

// The first page has the size of every segment, and a Go program's own ID. A small change to other
// programs may leave it as it was, which the date then shows.
static struct tsym_verdict judge_by_head(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (tsym_hash_bytes(tsym_span_head(claim->file->bytes, spec->head_size)) != spec->head_hash)
		return TSYM_OBJECT(
			TSYM_AGAINST_CODE,
			"%s does not begin as the file in the core does, so it is another build",
			claim->path);
	bool is_at_path = claim->origin == TSYM_ORIGIN_PATH || claim->origin == TSYM_ORIGIN_GUESS;
	if (is_at_path && spec->deleted)
		return tsym_judge_same_file(claim);
	if (is_at_path && tsym_is_written_after(claim->file, spec->provenance))
		return TSYM_OBJECT(TSYM_AGAINST_DATE,
				   "there is no build ID, and %s was written after the core",
				   claim->path);
	return judge_contents(claim, TSYM_FOR_CODE);
}

struct tsym_verdict tsym_judge_binary(const struct tsym_claim *claim)
{
	const struct tsym_provenance *provenance = claim->spec->provenance;
	bool is_recording = provenance && provenance->clock != TSYM_CLOCK_NONE;
	if (claim->spec->head_size)
		return judge_by_head(claim);
	if (claim->origin == TSYM_ORIGIN_GIVEN)
		return TSYM_ADMIT(TSYM_FOR_SNAPSHOT);
	if (claim->origin == TSYM_ORIGIN_STRANGER && is_recording)
		return TSYM_OBJECT(
			TSYM_LACKS_IDENTITY,
			"the snapshot was taken for another input, and no build ID shows "
			"that its %s is the one that ran",
			claim->spec->path);
	if (claim->origin == TSYM_ORIGIN_STRANGER || claim->origin == TSYM_ORIGIN_NAMESAKE)
		return judge_contents(claim, TSYM_FOR_WORD);
	if (claim->spec->kind == TSYM_MODULE_VDSO)
		return tsym_judge_own_vdso(claim);
	return judge_by_place(claim);
}
