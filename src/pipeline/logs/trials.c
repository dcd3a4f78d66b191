#include "pipeline/logs/trials.h"

#define MOST_REMEMBERED_CASES 65536
#define SMALLEST_PAGE 0x1000

struct outcome {
	const char *path;
	const struct tsym_provenance *provenance;
	const struct tsym_objfile *binary;
	uint64_t address_kind, inode, miss;
};

void tsym_trials_deinit(struct tsym_trials *trials)
{
	tsym_symbol_names_deinit(&trials->symbols);
	tsym_intern_deinit(&trials->cases);
	tsym_intern_deinit(&trials->outcomes);
	TSYM_VECTOR_DEINIT(&trials->by_case);
	TSYM_VECTOR_DEINIT(&trials->by_outcome);
	tsym_arena_deinit(&trials->evidence);
}

static struct tsym_error *keep_module(struct tsym_trials *trials, struct tsym_module_spec spec,
				      uint32_t *ret)
{
	struct tsym_logged_frames *kept = tsym_arena_alloc(&trials->evidence, sizeof(*kept));
	size_t size = spec.logged->count * sizeof(*spec.logged->items);
	void *items = tsym_arena_alloc(&trials->evidence, size + 1);
	TSYM_TRY_ALLOC(kept && items);
	*kept = *spec.logged;
	kept->items = size ? memcpy(items, kept->items, size) : NULL;
	spec.logged = kept;
	return tsym_profile_add_module(trials->table->profile, &spec, ret);
}

static struct tsym_error *try_case(struct tsym_trials *trials, const struct tsym_module_spec *spec,
				   struct outcome outcome, uint32_t *ret)
{
	if (spec->build_id.size)
		return keep_module(trials, *spec, ret);
	TSYM_SCOPED(tsym_modules) scratch = { trials->table->context->registry };
	struct tsym_module *module;
	struct tsym_objfile *binary;
	TSYM_TRY(tsym_modules_add(&scratch, spec, &module));
	TSYM_TRY(tsym_module_binary(module, &binary));
	outcome.binary = binary;
	outcome.miss = tsym_module_miss(module);

	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&trials->outcomes, TSYM_BYTES_OF(outcome), &id));
	if (id == trials->by_outcome.count) {
		TSYM_TRY(keep_module(trials, *spec, ret));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&trials->by_outcome, *ret));
	}
	*ret = trials->by_outcome.items[id];
	return NULL;
}

struct tsym_error *tsym_trials_judge(struct tsym_trials *trials, struct tsym_module_spec spec,
				     const struct tsym_logged_address *frames, size_t count,
				     uint32_t *ret)
{
	struct outcome outcome = { spec.path, spec.provenance, .address_kind = spec.address_kind,
				   .inode = spec.inode.number };
	TSYM_SCOPED(tsym_buffer) key = { 0 };
	tsym_put_span(&key, TSYM_BYTES_OF(outcome));
	tsym_put_span(&key, TSYM_BYTES_OF(spec.build_id));
	if (!spec.build_id.size) { // a log that is being followed may outlast a build
		struct tsym_stamp stamp = tsym_stamp_of(spec.path);
		tsym_put_span(&key, TSYM_BYTES_OF(stamp.changed));
	}
	for (size_t i = 0; i < count; i++) {
		struct tsym_logged_address frame = frames[i];
		frame.runtime %= SMALLEST_PAGE; // the rest differs from run to run
		tsym_put_span(&key, TSYM_BYTES_OF(frame));
	}
	TSYM_TRY(tsym_buffer_check(&key));
	uint32_t id = tsym_intern_find(&trials->cases, tsym_buffer_span(&key));
	if (id != TSYM_NO_ID) {
		*ret = trials->by_case.items[id];
		return NULL;
	}

	struct tsym_logged_frames logged = { frames, count, &trials->symbols };
	spec.logged = &logged;
	TSYM_TRY(try_case(trials, &spec, outcome, ret));
	if (trials->by_case.count < MOST_REMEMBERED_CASES)
		TSYM_TRY_ALLOC(tsym_intern_add(&trials->cases, tsym_buffer_span(&key), &id) &&
			       TSYM_VECTOR_PUSH(&trials->by_case, *ret));
	return NULL;
}
