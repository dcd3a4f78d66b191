// Mends stacks that came from frame pointers: once for each distinct one, or sample by sample.
#pragma once

#include "pipeline/trace/resolver.h"
#include "unwind/chain.h"

// Until tsym_loader_check_chains(), a row's truncation also says what kind of chain it has.
#define TSYM_CHAIN_SHIFT 6

static inline enum tsym_chain tsym_chain_of(const struct tsym_sample *recorded,
					    const struct tsym_resolved_sample *sample)
{
	if (!recorded->is_chain)
		return TSYM_CHAIN_NONE;
	return sample->stack.count > recorded->frame_count ? TSYM_CHAIN_FROM_CALLER
							   : TSYM_CHAIN_FROM_LEAF;
}

static inline uint32_t tsym_unchecked_truncation(const struct tsym_sample *recorded,
						 const struct tsym_resolved_sample *sample)
{
	return sample->truncation | (uint32_t)tsym_chain_of(recorded, sample) << TSYM_CHAIN_SHIFT;
}

// Checks the stacks of all rows. Call it before they are named.
TSYM_CHECK struct tsym_error *tsym_loader_check_chains(struct tsym_loader *loader);

// For commands that follow the record stream. A zeroed one is ready.
struct tsym_sample_chains {
	struct tsym_chain_checker *checker;
	TSYM_VECTOR(struct tsym_frame) frames;
};

void tsym_sample_chains_deinit(struct tsym_sample_chains *chains);
// Gives a resolved sample the stack that its row would have. It is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_sample_chains_check(struct tsym_sample_chains *chains,
						       struct tsym_loader *loader,
						       const struct tsym_sample *recorded,
						       struct tsym_resolved_sample *sample);
