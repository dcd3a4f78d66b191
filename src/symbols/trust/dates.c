#include "symbols/trust/dates.h"

#include "symbols/search/host.h"

// perf's clock starts within this much of CLOCK_MONOTONIC, and drifts by less than one part in
// this.
#define CLOCK_GAP (2 * TSYM_SECOND)
#define CLOCK_DRIFT 1000
// A recorder opens its file before its first record, and closes it soon after its last.
#define LONGEST_IDLE_TIME (5 * TSYM_SECOND)
#define SHORTEST_ENDING (10 * TSYM_MILLISECOND)

bool tsym_is_from_this_machine(const struct tsym_provenance *provenance)
{
	return provenance && tsym_host_has_name(provenance->host);
}

bool tsym_is_from_other_machine(const struct tsym_provenance *provenance)
{
	return provenance && provenance->host && !tsym_host_has_name(provenance->host);
}

static int64_t between(uint64_t early, uint64_t late)
{
	return late > early ? (int64_t)TSYM_MIN(late - early, INT64_MAX / 4) : 0;
}

// A time in the future shows only that some clock is wrong.
static int64_t written_at(const struct tsym_provenance *provenance)
{
	int64_t written = provenance->file.written;
	return written <= tsym_now(CLOCK_REALTIME) + TSYM_SECOND ? written : 0;
}

// Whether the input's file took as long to write as the recording lasted. A copy is quicker.
static bool is_original(const struct tsym_provenance *provenance)
{
	int64_t duration = between(provenance->first_time, provenance->last_time);
	int64_t idle = written_at(provenance) - provenance->file.born - duration;
	return provenance->is_complete && provenance->file.born && idle >= 0 &&
	       duration > SHORTEST_ENDING && idle <= LONGEST_IDLE_TIME + duration;
}

// From the input's own file, which is all that a maps file or an earlier boot leaves.
static struct tsym_date date_by_file(const struct tsym_provenance *provenance, uint64_t time)
{
	int64_t written = written_at(provenance);
	if (!written || provenance->is_from_snapshot)
		return (struct tsym_date){ TSYM_UNDATED };
	if (provenance->clock == TSYM_CLOCK_NONE)
		return (struct tsym_date){ TSYM_AT_LATEST, written };
	if (is_original(provenance))
		return (struct tsym_date){
			TSYM_DATED, provenance->file.born + between(provenance->first_time, time)
		};
	bool kept_its_time = written < provenance->file.born; // as with `cp -p` or tar
	return (struct tsym_date){ kept_its_time ? TSYM_DATED : TSYM_AT_LATEST,
				   written - between(time, provenance->last_time) };
}

// Whether the records are in the past, and older than their file, if the clock started then.
static bool fits(const struct tsym_provenance *provenance, int64_t origin, int64_t error)
{
	int64_t latest = written_at(provenance) ?: tsym_now(CLOCK_REALTIME);
	return origin + between(0, provenance->last_time) <= latest + error;
}

// Nothing in a recording names its boot, so it is of this one unless something shows otherwise.
static struct tsym_date date_by_clock(const struct tsym_provenance *provenance, uint64_t time,
				      int64_t rival)
{
	bool is_perfs = provenance->clock == TSYM_CLOCK_PERF;
	int64_t uptime = tsym_now(is_perfs ? CLOCK_MONOTONIC : provenance->clock_id);
	int64_t origin = tsym_now(CLOCK_REALTIME) - uptime;
	int64_t error = CLOCK_GAP + (is_perfs ? uptime / CLOCK_DRIFT : 0);
	bool is_clear =
		fits(provenance, origin, error) && rival < origin + between(0, time) - error;
	if (is_perfs && !is_clear) {
		int64_t exact = tsym_host_perf_clock_origin();
		if (!exact && is_original(provenance))
			return date_by_file(provenance, time);
		origin = exact ?: origin;
	}
	if (!uptime || !fits(provenance, origin, error))
		return date_by_file(provenance, time);
	int64_t latest = written_at(provenance) ?: INT64_MAX;
	return (struct tsym_date){ TSYM_DATED, TSYM_MIN(origin + between(0, time), latest) };
}

struct tsym_date tsym_date_of(const struct tsym_provenance *provenance, uint64_t time,
			      int64_t rival)
{
	if (!provenance)
		return (struct tsym_date){ TSYM_UNDATED };
	time = time ?: provenance->first_time;
	if (time && provenance->clock_origin > 0 && provenance->clock_origin < INT64_MAX / 2)
		return (struct tsym_date){ TSYM_DATED,
					   provenance->clock_origin + between(0, time) };
	bool is_other_boot =
		tsym_is_from_other_machine(provenance) ||
		(provenance->kernel_release && !tsym_host_has_release(provenance->kernel_release));
	if (!time || provenance->clock == TSYM_CLOCK_NONE || is_other_boot)
		return date_by_file(provenance, time);
	return date_by_clock(provenance, time, rival);
}

struct tsym_date tsym_end_of(const struct tsym_provenance *provenance, int64_t rival)
{
	struct tsym_date end = tsym_date_of(provenance, provenance->last_time, rival);
	if (end.dating != TSYM_DATED)
		return end;
	// The recorder may have run on, idle, for any time after its last record.
	int64_t start = end.time - between(provenance->first_time, provenance->last_time);
	int64_t born = provenance->file.born, written = written_at(provenance);
	bool has_own_time = written && born && (born <= start + SHORTEST_ENDING || written < born);
	end.time = has_own_time ? written : end.time + SHORTEST_ENDING;
	return end;
}
