#include "pipeline/trace/chains.h"

#include "model/profile_index.h"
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
	bool is_cut, is_rootless;
};

struct rewriting {
	struct tsym_loader *loader;
	struct tsym_chain_checker *checker;
	// By the ID of the recorded stack:
	uint32_t stack_count;
	uint8_t *kinds; // a bit for each kind of chain that rows have it as
	struct checked_stack *stacks;

	// Mended stacks are added to the profile in batches, whose waits for memory overlap.
	TSYM_VECTOR(uint32_t) locations; // of each in turn
	size_t depths[TSYM_INTERN_BATCH], count;
	uint32_t *ids[TSYM_INTERN_BATCH]; // where each one's ID goes
};

static void rewriting_deinit(struct rewriting *rewriting)
{
	tsym_chain_checker_destroy(rewriting->checker);
	free(rewriting->kinds);
	free(rewriting->stacks);
	TSYM_VECTOR_DEINIT(&rewriting->locations);
}

static struct tsym_error *hold_mended(struct rewriting *rewriting, struct tsym_stack stack,
				      uint32_t *id)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&rewriting->locations, stack.count));
	memcpy(rewriting->locations.items + rewriting->locations.count, stack.locations,
	       stack.count * sizeof(*stack.locations));
	rewriting->locations.count += stack.count;
	rewriting->depths[rewriting->count] = stack.count;
	rewriting->ids[rewriting->count++] = id;
	return NULL;
}

static struct tsym_error *add_mended(struct rewriting *rewriting)
{
	struct tsym_span stacks[TSYM_INTERN_BATCH];
	uint32_t ids[TSYM_INTERN_BATCH];
	for (size_t i = 0, at = 0; i < rewriting->count; at += rewriting->depths[i++])
		stacks[i] =
			TSYM_BYTES_OF_ARRAY(rewriting->locations.items + at, rewriting->depths[i]);
	TSYM_TRY_ALLOC(tsym_intern_add_batch(&rewriting->loader->profile->stacks, stacks,
					     rewriting->count, ids));
	for (size_t i = 0; i < rewriting->count; i++)
		*rewriting->ids[i] = ids[i];
	rewriting->count = rewriting->locations.count = 0;
	return NULL;
}

static struct tsym_error *check_stack(struct rewriting *rewriting, uint32_t id,
				      enum tsym_chain kind)
{
	struct tsym_stack given = tsym_profile_stack(rewriting->loader->profile, id);
	struct tsym_checked_chain chain;
	TSYM_TRY(tsym_chain_check(rewriting->checker, given, kind, &chain));
	rewriting->stacks[id] = (struct checked_stack){ id, chain.is_cut, chain.is_rootless };
	if (chain.origins)
		TSYM_TRY(hold_mended(rewriting, chain.stack, &rewriting->stacks[id].stack));
	return rewriting->count == TSYM_INTERN_BATCH ? add_mended(rewriting) : NULL;
}

static enum tsym_chain kind_of(struct tsym_row_key key)
{
	return key.truncation >> TSYM_CHAIN_SHIFT;
}

static struct tsym_error *check_rows_of_kind(struct rewriting *rewriting, enum tsym_chain kind)
{
	for (uint32_t id = 0; id < rewriting->stack_count; id++) {
		if (rewriting->kinds[id] >> kind & 1)
			TSYM_TRY(check_stack(rewriting, id, kind));
	}
	TSYM_TRY(add_mended(rewriting));

	TSYM_FOR_EACH (row, &rewriting->loader->profile->rows) {
		struct tsym_row_key *key = &row->key;
		if (kind_of(*key) != kind)
			continue;
		struct checked_stack checked = rewriting->stacks[key->stack];
		struct tsym_checked_chain chain = { .is_cut = checked.is_cut,
						    .is_rootless = checked.is_rootless };
		key->stack = checked.stack;
		key->truncation =
			truncation_of(&chain, key->truncation & ((1 << TSYM_CHAIN_SHIFT) - 1));
	}
	return NULL;
}

static struct tsym_error *create_checker(struct tsym_loader *loader,
					 struct tsym_chain_checker **ret)
{
	struct tsym_unwinder_config config = tsym_loader_unwinder_config(loader);
	return tsym_chain_checker_create(&config, loader->profile, ret);
}

static struct tsym_error *check_all_rows(struct tsym_loader *loader)
{
	struct tsym_profile *profile = loader->profile;
	TSYM_SCOPED(rewriting)
	rewriting = { loader, .stack_count = tsym_intern_count(&profile->stacks) };
	rewriting.kinds = calloc(rewriting.stack_count, sizeof(*rewriting.kinds));
	rewriting.stacks = calloc(rewriting.stack_count, sizeof(*rewriting.stacks));
	TSYM_TRY_ALLOC(rewriting.kinds && rewriting.stacks);
	unsigned all_kinds = 0;
	TSYM_FOR_EACH (row, &profile->rows)
		all_kinds |= rewriting.kinds[row->key.stack] |=
			kind_of(row->key) ? 1 << kind_of(row->key) : 0;

	TSYM_TRY(create_checker(loader, &rewriting.checker));
	for (uint32_t id = 0; id < rewriting.stack_count; id++) {
		if (rewriting.kinds[id])
			TSYM_TRY(tsym_chain_note(rewriting.checker,
						 tsym_profile_stack(profile, id)));
	}
	TSYM_TRY(tsym_chain_study_noted(rewriting.checker));
	for (enum tsym_chain kind = TSYM_CHAIN_FROM_LEAF; kind <= TSYM_CHAIN_FROM_CALLER; kind++) {
		if (all_kinds >> kind & 1)
			TSYM_TRY(check_rows_of_kind(&rewriting, kind));
	}
	return NULL;
}

struct tsym_error *tsym_loader_check_chains(struct tsym_loader *loader)
{
	struct tsym_profile *profile = loader->profile;
	bool has_chains = false;
	for (size_t i = 0; !has_chains && i < profile->rows.count; i++)
		has_chains = kind_of(profile->rows.items[i].key);
	if (!has_chains)
		return NULL;

	tsym_profile_forget_rows(profile->index);
	TSYM_TRY(check_all_rows(loader));
	return loader->config.may_repeat_rows ? NULL
					      : tsym_profile_rewrite_rows(profile, NULL, NULL);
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
