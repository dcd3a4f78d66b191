// Sums the samples of a recording by their raw bytes, thread and address-space version, before
// anything is parsed or resolved. Only the first sample of each sum goes through the stream, at its
// own place, so the profile is the one that the whole stream would give.
#pragma once

#include "base/fingerprint.h"
#include "model/machine.h"
#include "model/sample_queue.h"

// One sample, not yet parsed.
struct tsym_raw_sample {
	struct tsym_fingerprint print; // of all that its frames are made from
	uint64_t time, weight;
	int32_t pid, tid;
};

struct tsym_chain_sums;

// The samples that are not summed must be added to `queue`. With `by_name`, the threads of a
// process that have one name share their sums.
TSYM_CHECK struct tsym_error *tsym_chain_sums_create(struct tsym_profile *profile,
						     struct tsym_sample_queue *queue, bool by_name,
						     struct tsym_chain_sums **ret);
void tsym_chain_sums_destroy(struct tsym_chain_sums *sums);

// Both are borrowed while the input is read.
void tsym_chain_sums_begin_input(struct tsym_chain_sums *sums, const struct tsym_machine *machine,
				 struct tsym_provenance *provenance);

// For the reader:

// Adds the sample to the sum of an earlier one, if there is one. If not, the reader emits it as its
// next sample, or withdraws it. `edition` stands for all else that the reader's parsing depends on.
TSYM_CHECK struct tsym_error *tsym_chain_sums_offer(struct tsym_chain_sums *sums,
						    const struct tsym_raw_sample *sample,
						    uint32_t event, uint64_t edition,
						    bool *is_summed_ret);
// Accepts NULL.
void tsym_chain_sums_withdraw(struct tsym_chain_sums *sums);

// Starts to fetch the memory that an offer will read.
void tsym_chain_sums_prefetch(const struct tsym_chain_sums *sums, struct tsym_fingerprint print);

// For the receiver of the stream:

// Call this for each sample of the stream. If it was just offered and `may_repeat`, it begins a
// sum. The result says so, and the sample must then be queued after tsym_sample_queue_keep_row().
bool tsym_chain_sums_begin(struct tsym_chain_sums *sums, bool may_repeat);

bool tsym_chain_sums_are_full(const struct tsym_chain_sums *sums);

// Adds the sums to their rows, and forgets them. Every sample so far must be in the queue.
TSYM_CHECK struct tsym_error *tsym_chain_sums_settle(struct tsym_chain_sums *sums);
