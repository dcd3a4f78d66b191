// The state that the parts of the perf.data reader share. Records flow from stream.c, which finds
// them, through queue.c, which sorts them, to records.c, which turns them into the model's.
#pragma once

#include "base/buffer.h"
#include "read/deferred.h"
#include "read/perf/chains.h"
#include "read/perf/digest.h"
#include "read/perf/features.h"
#include "read/perf/own.h"
#include "read/perf/simpleperf.h"
#include "read/perf/tracepoints.h"
#include "read/reader.h"

// Records with one kind of fault.
struct tsym_perf_tally {
	uint64_t count;
	struct tsym_perf_place first;
};

struct tsym_perf_recording {
	const struct tsym_reading *reading;
	bool big_endian;
	struct tsym_perf_events events;
	struct tsym_perf_host host;
	struct tsym_perf_tracepoints tracepoints;
	struct tsym_simpleperf_files simpleperf;
	struct tsym_own_names own_names;
	bool is_live;	      // samples have both a chain and a stack copy, and tables come first
	const char *kallsyms; // the copy that `perf record --kcore` made, or NULL
	struct tsym_arena names; // of files

	bool has_begun; // the kernel's records have, so all events are known
	bool has_samples;
	bool sums_samples; // as of the last edition
	uint64_t edition;  // rises whenever a record may have changed the events or the host
	uint64_t highest_user_address;
	struct tsym_buffer path;	      // of the mapping at hand
	struct tsym_buffer text;	      // the description of the record at hand
	const struct tsym_forecast *forecast; // for the sample at hand, or NULL
	struct tsym_perf_chain chain;
	struct tsym_perf_deferred deferred;
	struct tsym_intern counters;	// of group reads
	TSYM_VECTOR(uint64_t) readings; // the last value of each counter

	struct tsym_map
		tasks; // each PID and TID that a record has paired, if samples may swap them
	bool swaps_off_cpu_ids; // the last sample that showed it did

	uint64_t lost_in_passing; // the sum of the LOST records
	uint64_t lost_in_total;	  // the same losses, as the recorder totalled them at its end
	struct tsym_perf_tally malformed, ownerless, incomplete_maps, stragglers, unknown_abis;
};

static inline void tsym_perf_tally_add(struct tsym_perf_tally *tally, struct tsym_perf_place place)
{
	if (tally->count++ == 0)
		tally->first = place;
}

// In perf_data.c:

TSYM_CHECK struct tsym_error *tsym_perf_recording_create(const struct tsym_reading *reading,
							 struct tsym_perf_recording **ret);
void tsym_perf_recording_destroy(struct tsym_perf_recording *recording);
TSYM_DEFINE_AUTO(tsym_perf_recording);

// In header.c:

struct tsym_perf_layout {
	uint64_t data_start;
	uint64_t data_end; // UINT64_MAX if the records go on to the end of the input
	bool is_part_of_directory;
};

bool tsym_perf_has_magic(struct tsym_span start);
// Reads all but the records, and leaves `input` at the first of them.
TSYM_CHECK struct tsym_error *tsym_perf_read_header(struct tsym_perf_recording *recording,
						    struct tsym_input *input,
						    struct tsym_perf_layout *ret);

// In records.c:

// Passes on one record. They must come in time order.
TSYM_CHECK struct tsym_error *tsym_perf_deliver(struct tsym_perf_recording *recording,
						struct tsym_perf_raw *raw);
// Passes on what was held back for the end, and reports the records that were left out.
TSYM_CHECK struct tsym_error *tsym_perf_finish(struct tsym_perf_recording *recording);

// In samples.c:

TSYM_CHECK struct tsym_error *tsym_perf_deliver_sample(struct tsym_perf_recording *recording,
						       struct tsym_perf_raw *raw);
// The same for a sample that has a digest. `record` is read only if it is the first of its sum.
TSYM_CHECK struct tsym_error *tsym_perf_deliver_digest(struct tsym_perf_recording *recording,
						       const struct tsym_perf_digest *digest,
						       const char *record,
						       struct tsym_perf_place place);

// Returns false unless the sample has a stack copy to unwind. Any thread may call it.
bool tsym_perf_user_state(const struct tsym_perf_recording *recording, struct tsym_perf_raw raw,
			  struct tsym_user_state *ret);

// Call this when the events or the host may have changed.
void tsym_perf_begin_edition(struct tsym_perf_recording *recording);

// Notes the thread of a COMM or FORK record.
TSYM_CHECK struct tsym_error *tsym_perf_note_task(struct tsym_perf_recording *recording,
						  int32_t pid, int32_t tid);
// Completes the samples that wait for this CALLCHAIN_DEFERRED record.
TSYM_CHECK struct tsym_error *tsym_perf_deliver_user_chain(struct tsym_perf_recording *recording,
							   struct tsym_perf_raw *raw, int32_t tid);

// In mappings.c. These fill in `record`, whose strings last until the next call. They leave it of
// type OTHER if it changes nothing.

TSYM_CHECK struct tsym_error *tsym_perf_parse_mmap(struct tsym_perf_recording *recording,
						   struct tsym_perf_raw *raw,
						   struct tsym_record *record);
TSYM_CHECK struct tsym_error *tsym_perf_parse_ksymbol(struct tsym_perf_recording *recording,
						      struct tsym_perf_raw *raw,
						      struct tsym_record *record);
TSYM_CHECK struct tsym_error *tsym_perf_parse_build_id(struct tsym_perf_recording *recording,
						       struct tsym_perf_raw *raw,
						       struct tsym_record *record);

// In switches.c:

// Says in the provenance how the events show switches, and adds the events that follow from those.
TSYM_CHECK struct tsym_error *tsym_perf_announce_switching(struct tsym_perf_recording *recording);
void tsym_perf_parse_switch(const struct tsym_perf_raw *raw, struct tsym_record *record);
// From the raw data of a sched:sched_switch sample. False if it has another layout.
bool tsym_perf_parse_sched_switch(struct tsym_cursor raw, int32_t tid, struct tsym_switch *ret);

// In describe.c:

// Sets the record's label, and its text to those fields of `raw` that the model has no place for.
TSYM_CHECK struct tsym_error *tsym_perf_describe(struct tsym_perf_raw raw, struct tsym_buffer *text,
						 struct tsym_record *record);
