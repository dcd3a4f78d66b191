#include "pipeline/trace/chains.h"

#include "pipeline/trace/unwinding.h"

_Static_assert(TSYM_TRUNCATION_COUNT <= 1 << TSYM_CHAIN_SHIFT, "the two share a word");

// Junk can run up to the depth limit, which is then not the cause.
static enum tsym_truncation truncation_of(const struct tsym_checked_chain *chain,
					  enum tsym_truncation recorded)
{
	if (chain->is_cut && recorded == TSYM_TRUNCATION_DEPTH_LIMIT)
		recorded = TSYM_TRUNCATION_NONE;
	return chain->is_rootless && !recorded ? TSYM_TRUNCATION_BROKEN_CHAIN : recorded;
}

struct checked_stack {
	uint32_t stack;
	uint8_t chain; // the kind that it was checked as; TSYM_CHAIN_NONE if it was not
	bool is_cut, is_rootless;
};

struct rewriting {
	struct tsym_loader *loader;
	struct tsym_chain_checker *checker;
	struct checked_stack *stacks; // by the ID of the recorded stack
};

static void rewriting_deinit(struct rewriting *rewriting)
{
	tsym_chain_checker_destroy(rewriting->checker);
	free(rewriting->stacks);
}

static struct tsym_error *check_row(void *context, struct tsym_row_key *key)
{
	struct rewriting *rewriting = context;
	struct tsym_profile *profile = rewriting->loader->profile;
	uint8_t kind = (uint8_t)(key->truncation >> TSYM_CHAIN_SHIFT);
	if (kind == TSYM_CHAIN_NONE)
		return NULL;

	struct checked_stack *known = &rewriting->stacks[key->stack];
	if (known->chain != kind) {
		struct tsym_checked_chain chain;
		TSYM_TRY(tsym_chain_check(rewriting->checker,
					  tsym_profile_stack(profile, key->stack), kind, &chain));
		*known =
			(struct checked_stack){ key->stack, kind, chain.is_cut, chain.is_rootless };
		if (chain.origins)
			TSYM_TRY(tsym_profile_add_stack(profile, chain.stack, &known->stack));
	}
	key->stack = known->stack;
	key->truncation =
		truncation_of(&(struct tsym_checked_chain){ .is_cut = known->is_cut,
							    .is_rootless = known->is_rootless },
			      key->truncation & ((1 << TSYM_CHAIN_SHIFT) - 1));
	return NULL;
}

static struct tsym_error *create_checker(struct tsym_loader *loader,
					 struct tsym_chain_checker **ret)
{
	struct tsym_unwinder_config config = tsym_loader_unwinder_config(loader);
	return tsym_chain_checker_create(&config, loader->profile, ret);
}

struct tsym_error *tsym_loader_check_chains(struct tsym_loader *loader)
{
	struct tsym_profile *profile = loader->profile;
	bool has_chains = false;
	TSYM_FOR_EACH (row, &profile->rows)
		has_chains |= row->key.truncation >> TSYM_CHAIN_SHIFT;
	if (!has_chains)
		return NULL;

	TSYM_SCOPED(rewriting) rewriting = { loader };
	rewriting.stacks = calloc(tsym_intern_count(&profile->stacks), sizeof(*rewriting.stacks));
	TSYM_TRY_ALLOC(rewriting.stacks);
	TSYM_TRY(create_checker(loader, &rewriting.checker));
	return tsym_profile_rewrite_rows(profile, check_row, &rewriting);
}

void tsym_sample_chains_deinit(struct tsym_sample_chains *chains)
{
	tsym_chain_checker_destroy(chains->checker);
	TSYM_VECTOR_DEINIT(&chains->frames);
}

struct tsym_error *tsym_sample_chains_check(struct tsym_sample_chains *chains,
					    struct tsym_loader *loader,
					    const struct tsym_sample *recorded,
					    struct tsym_resolved_sample *sample)
{
	enum tsym_chain kind = tsym_chain_of(recorded, sample);
	if (kind == TSYM_CHAIN_NONE)
		return NULL;
	if (!chains->checker)
		TSYM_TRY(create_checker(loader, &chains->checker));
	struct tsym_checked_chain chain;
	TSYM_TRY(tsym_chain_check(chains->checker, sample->stack, kind, &chain));
	sample->truncation = truncation_of(&chain, sample->truncation);
	if (!chain.origins)
		return NULL;

	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&chains->frames, chain.stack.count));
	for (size_t i = 0; i < chain.stack.count; i++) {
		struct tsym_frame added = { chain.stack.locations[i], TSYM_FRAME_LOCATION };
		chains->frames.items[i] = chain.origins[i] == TSYM_ADDED_FRAME
						  ? added
						  : sample->frames[chain.origins[i]];
	}
	sample->stack = chain.stack;
	sample->frames = chains->frames.items;
	return NULL;
}
