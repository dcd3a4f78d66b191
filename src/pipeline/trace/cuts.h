// What the user's choices make of a single sample: its weight, its time and the tags of its row.
#pragma once

#include "pipeline/trace/state.h"

// Set `loader` in a zeroed one.
struct tsym_cuts {
	struct tsym_loader *loader;
	struct tsym_intern keys; // the first few that samples have had, for messages
	bool saw_cpu;
	uint64_t unweighed;		// samples whose field is negative, or no number
	struct tsym_map weighed_events; // to the string of the unit that the tag states
};

// Whether samples need the functions below.
bool tsym_cuts_are_wanted(const struct tsym_loader_config *config);
// Whether they may treat two of perf's samples differently that have one thread and one chain.
bool tsym_cuts_tell_repeats_apart(const struct tsym_loader_config *config);
void tsym_cuts_deinit(struct tsym_cuts *cuts);

// Changes `record`, which is a copy of a sample, or says that it is left out.
TSYM_CHECK struct tsym_error *tsym_cut_sample(struct tsym_cuts *cuts, struct tsym_record *record,
					      uint32_t *tags_ret, bool *is_kept_ret);
// Gives weighed events their unit. Fails if no sample had a tag or a CPU that was asked for.
TSYM_CHECK struct tsym_error *tsym_cuts_finish(struct tsym_cuts *cuts);
