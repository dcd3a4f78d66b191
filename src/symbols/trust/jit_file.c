// Perf maps and jitdump files, which belong to one life of one process.
#include "symbols/trust/jit_file.h"

#include "symbols/search/host.h"
#include "symbols/trust/dates.h"
#include "symbols/trust/rules.h"

#define FILE_CLOCK_TICK (10 * TSYM_MILLISECOND) // a file's time lags by up to this
#define DATING_ERROR (2 * TSYM_MILLISECOND)
#define ROUGH_DATING_ERROR TSYM_SECOND
#define WORST_DRIFT 2000

// By how much a date may be off. It is worked out from how the clocks stand now.
static int64_t error_of(const struct tsym_provenance *provenance, struct tsym_date date)
{
	bool is_exact = provenance->clock_origin || provenance->clock == TSYM_CLOCK_POSIX ||
			tsym_host_perf_clock_origin();
	int64_t age = provenance->clock_origin ? 0 : tsym_now(CLOCK_REALTIME) - date.time;
	return (is_exact ? DATING_ERROR : ROUGH_DATING_ERROR) + TSYM_MAX(age, 0) / WORST_DRIFT;
}

static bool is_before_life(const struct tsym_module_spec *spec, const struct tsym_stamp *stamp)
{
	const struct tsym_provenance *provenance = spec->provenance;
	if (!spec->life || !spec->life->began_at)
		return false;
	struct tsym_date began = tsym_date_of(provenance, spec->life->began_at, stamp->written);
	// After the machine has slept, dates come out too late, and stop at the input's own.
	if (provenance->file.born && began.time >= provenance->file.written)
		began.time = provenance->file.born;
	int64_t lead = began.time - FILE_CLOCK_TICK - stamp->written;
	return began.dating == TSYM_DATED && lead > 0 && lead > error_of(provenance, began);
}

static bool is_after(const struct tsym_provenance *provenance, uint64_t time, int64_t file_time)
{
	struct tsym_date date = tsym_date_of(provenance, time, file_time);
	int64_t lag = file_time - date.time;
	return date.dating != TSYM_UNDATED && lag > 0 && lag > error_of(provenance, date);
}

static bool is_mapped_dump(const struct tsym_claim *claim, const struct tsym_stamp *stamp)
{
	struct tsym_inode mapped = claim->spec->life->dump_inode;
	uint32_t generation = mapped.generation ? tsym_host_inode_generation(claim->path) : 0;
	// Overlay file systems give another device, and put their own bits above the number.
	return (uint32_t)mapped.number == (uint32_t)stamp->inode.number &&
	       (!generation || generation == (uint32_t)mapped.generation);
}

#define OBJECT_TO_DATE(claim, what)                                                                \
	TSYM_OBJECT(TSYM_AGAINST_DATE, "%s was last written " what, (claim)->path,                 \
		    (claim)->spec->pid)

// `started` is that of the process which has the ID now.
static struct tsym_verdict judge_by_start(const struct tsym_claim *claim,
					  const struct tsym_stamp *stamp, int64_t started)
{
	if (stamp->written + FILE_CLOCK_TICK + DATING_ERROR < started)
		return OBJECT_TO_DATE(claim, "before process %d began");
	return TSYM_ADMIT(TSYM_FOR_OWN_VIEW);
}

// For a process whose end the input does not show.
static struct tsym_verdict judge_survivor(const struct tsym_claim *claim,
					  const struct tsym_stamp *stamp)
{
	const struct tsym_provenance *provenance = claim->spec->provenance;
	int64_t started = tsym_host_process_start(claim->spec->pid);
	if (started && !is_after(provenance, provenance->last_time, started))
		return judge_by_start(claim, stamp, started);

	// The recorded process is gone: by its successor's start, or by this boot.
	int64_t booted = tsym_now(CLOCK_REALTIME) - tsym_now(CLOCK_BOOTTIME);
	bool is_this_boot = !is_after(provenance, provenance->last_time, booted);
	if ((started && stamp->written + FILE_CLOCK_TICK >= started) ||
	    (!is_this_boot && stamp->written >= booted))
		return OBJECT_TO_DATE(claim, "after process %d had ended");
	if (is_this_boot && stamp->written + ROUGH_DATING_ERROR < booted)
		return OBJECT_TO_DATE(claim, "before process %d began");
	// A maps file shows only that the process was there when it was saved.
	if (provenance->clock == TSYM_CLOCK_NONE && is_after(provenance, 0, stamp->born))
		return TSYM_OBJECT(TSYM_LACKS_DATE,
				   "%s was made after the input, perhaps by another process %d",
				   claim->path, claim->spec->pid);
	return TSYM_ADMIT(TSYM_FOR_SAME_FILE);
}

static struct tsym_verdict judge_life(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	const struct tsym_process_life *life = spec->life;
	struct tsym_stamp stamp = tsym_stamp_of(claim->path);
	if (tsym_is_from_other_machine(spec->provenance))
		return TSYM_OBJECT(TSYM_LACKS_MACHINE,
				   "%s is this machine's, and the recording is from the machine %s",
				   claim->path, spec->provenance->host);
	if (claim->role == TSYM_FILE_JIT_DUMP && life->dump_inode.number &&
	    !is_mapped_dump(claim, &stamp))
		return TSYM_OBJECT(TSYM_AGAINST_INODE, "%s is not the file that process %d mapped",
				   claim->path, spec->pid);
	if (spec->live)
		return judge_by_start(claim, &stamp, tsym_host_process_start(spec->pid));
	if (tsym_date_of(spec->provenance, 0, 0).dating == TSYM_UNDATED)
		return TSYM_OBJECT(TSYM_LACKS_DATE,
				   "nothing dates the input, so %s may be another process's",
				   claim->path);
	if (is_before_life(spec, &stamp))
		return OBJECT_TO_DATE(claim, "before process %d began");
	if (!life || !life->ended_at)
		return judge_survivor(claim, &stamp);
	if (is_after(spec->provenance, life->ended_at, stamp.written))
		return OBJECT_TO_DATE(claim, "after process %d had ended");
	return TSYM_ADMIT(TSYM_FOR_SAME_FILE);
}

struct tsym_verdict tsym_judge_jit_file(const struct tsym_claim *claim)
{
	const struct tsym_provenance *provenance = claim->spec->provenance;
	if (claim->origin == TSYM_ORIGIN_GIVEN)
		return TSYM_ADMIT(TSYM_FOR_SNAPSHOT);
	if (claim->origin == TSYM_ORIGIN_STRANGER && provenance && provenance->first_time)
		return TSYM_OBJECT(TSYM_LACKS_IDENTITY,
				   "the snapshot was taken for another input, whose process %d may "
				   "be another",
				   claim->spec->pid);
	if (claim->origin == TSYM_ORIGIN_VOUCHED || claim->origin == TSYM_ORIGIN_NAMESAKE ||
	    claim->origin == TSYM_ORIGIN_STRANGER)
		return TSYM_ADMIT(TSYM_FOR_WORD);

	struct tsym_verdict verdict = judge_life(claim);
	if (!claim->has_word || !tsym_ground_is_missing_evidence(verdict.ground))
		return verdict;
	tsym_error_destroy(verdict.objection);
	return TSYM_ADMIT(TSYM_FOR_WORD);
}

bool tsym_was_made_after(const struct tsym_provenance *provenance, const char *path, uint64_t time)
{
	int64_t born = tsym_stamp_of(path).born;
	return time && born && is_after(provenance, time, born);
}
