#include "pipeline/batch.h"

#include "pipeline/shown_frames.h"

// Results are read in the order of the questions, and so at random from sorted arrays.
#define PREFETCH_DISTANCE 6

void tsym_batch_init(struct tsym_batch *batch, struct tsym_module_table *table,
		     const struct tsym_batch_config *config)
{
	*batch = (struct tsym_batch){ table, config->wanted };
	tsym_name_cache_init(&batch->functions, config->style, config->escape_name);
	tsym_name_cache_init(&batch->paths, TSYM_NAME_RAW, config->escape_path);
}

void tsym_batch_deinit(struct tsym_batch *batch)
{
	TSYM_FOR_EACH (group, &batch->groups) {
		TSYM_VECTOR_DEINIT(&group->questions);
		tsym_names_deinit(&group->names);
	}
	TSYM_VECTOR_DEINIT(&batch->groups);
	TSYM_VECTOR_DEINIT(&batch->slots);
	TSYM_VECTOR_DEINIT(&batch->periods);
	TSYM_VECTOR_DEINIT(&batch->asked);
	tsym_map_deinit(&batch->group_ids);
	tsym_name_cache_deinit(&batch->functions);
	tsym_name_cache_deinit(&batch->paths);
}

struct tsym_error *tsym_batch_group(struct tsym_batch *batch, struct tsym_module *module,
				    enum tsym_address_kind kind, const char *path, uint32_t *ret)
{
	// There are fewer kinds than a module has bytes.
	uint64_t key = module ? (uintptr_t)module + kind : (uintptr_t)path;
	if ((*ret = tsym_map_get(&batch->group_ids, key)) != TSYM_NO_ID)
		return NULL;

	struct tsym_batch_group group = { module, kind, path };
	for (unsigned other = 0; module && other <= TSYM_ADDRESS_RUNTIME; other++)
		group.round +=
			tsym_map_get(&batch->group_ids, (uintptr_t)module + other) != TSYM_NO_ID;
	if (batch->paths.escape)
		TSYM_TRY_ALLOC((group.path_id = tsym_name_cache_add(&batch->paths, path)) !=
			       TSYM_NO_ID);
	*ret = (uint32_t)batch->groups.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&batch->groups, group) &&
		       tsym_map_put(&batch->group_ids, key, *ret));
	return NULL;
}

struct tsym_error *tsym_batch_ask(struct tsym_batch *batch, uint32_t group, uint64_t address)
{
	struct tsym_keyed question = { address, batch->slots.count };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&batch->slots, (struct tsym_batch_slot){ group, 0 }));
	if (group == TSYM_NO_ID || !batch->groups.items[group].module)
		return NULL;
	struct tsym_batch_group *asked = &batch->groups.items[group];
	if (asked->questions.count == 0)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&batch->asked, group));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&asked->questions, question));
	return NULL;
}

struct tsym_error *tsym_batch_ask_during(struct tsym_batch *batch, uint32_t group, uint64_t address,
					 struct tsym_period period)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&batch->periods, batch->slots.count) &&
		       TSYM_VECTOR_PUSH(&batch->periods, period));
	batch->groups.items[group].has_periods = true;
	return tsym_batch_ask(batch, group, address);
}

static struct tsym_error *name_group(struct tsym_batch *batch, struct tsym_batch_group *group)
{
	size_t most = group->questions.count;
	TSYM_AUTO_FREE uint64_t *addresses = reallocarray(NULL, most, sizeof(*addresses));
	TSYM_AUTO_FREE struct tsym_period *periods =
		group->has_periods ? calloc(most, sizeof(*periods)) : NULL;
	TSYM_TRY_ALLOC(addresses && (periods || !group->has_periods) &&
		       tsym_sort_keyed(group->questions.items, most));

	uint32_t count = 0;
	TSYM_FOR_EACH (question, &group->questions) {
		if (periods && question->value < batch->periods.count)
			periods[count] = batch->periods.items[question->value];
		if (periods || count == 0 || addresses[count - 1] != question->key)
			addresses[count++] = question->key;
		batch->slots.items[question->value].answer = count - 1;
	}
	struct tsym_name_request request = batch->wanted;
	request.kind = group->kind;
	request.addresses = addresses;
	request.count = count;
	request.periods = periods;
	request.tells_merged &= tsym_module_spec(group->module)->kind == TSYM_MODULE_FILE;
	return tsym_module_name(group->module, &request, &group->names);
}

struct round {
	struct tsym_batch *batch;
	TSYM_VECTOR(struct tsym_batch_group *) groups;
	atomic_size_t kernel_groups_left;
};

static void round_deinit(struct round *round)
{
	TSYM_VECTOR_DEINIT(&round->groups);
}

static bool is_in_kernel(const struct tsym_batch_group *group)
{
	return tsym_module_kind_is_kernel(tsym_module_spec(group->module)->kind);
}

static struct tsym_error *name_in_round(void *context, size_t index)
{
	struct round *round = context;
	struct tsym_batch_group *group = round->groups.items[index];
	TSYM_TRY(name_group(round->batch, group));
	if (round->batch->wanted.is_last && is_in_kernel(group) && --round->kernel_groups_left == 0)
		return tsym_registry_end_kernel_naming(round->batch->table->context->registry);
	return NULL;
}

// The kernel's come first, so that its symbols are soon freed, and then the large ones.
static int compare_groups(const void *left, const void *right)
{
	const struct tsym_batch_group *a = *(struct tsym_batch_group *const *)left,
				      *b = *(struct tsym_batch_group *const *)right;
	return TSYM_COMPARE(is_in_kernel(b), is_in_kernel(a))
		       ?: TSYM_COMPARE(b->questions.count, a->questions.count)
		       ?: TSYM_COMPARE(a, b);
}

static struct tsym_error *name_round(struct tsym_batch *batch, unsigned number)
{
	TSYM_SCOPED(round) round = { batch };
	TSYM_FOR_EACH (id, &batch->asked) {
		struct tsym_batch_group *group = &batch->groups.items[*id];
		if (group->round != number)
			continue;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&round.groups, group));
		round.kernel_groups_left += is_in_kernel(group);
	}
	TSYM_VECTOR_SORT(&round.groups, compare_groups);
	return tsym_pool_for(&batch->table->context->pool, round.groups.count, name_in_round,
			     &round);
}

static struct tsym_error *show_names(struct tsym_batch *batch)
{
	TSYM_FOR_EACH (id, &batch->asked) {
		struct tsym_batch_group *group = &batch->groups.items[*id];
		TSYM_TRY(tsym_show_frames(&group->names.frames, &batch->functions, &batch->paths,
					  &batch->table->context->pool));
		TSYM_TRY(tsym_module_check_files(group->module));
	}
	return tsym_name_cache_fill(&batch->paths, NULL); // those of groups that have no module
}

struct tsym_error *tsym_batch_name(struct tsym_batch *batch)
{
	struct tsym_error *err = NULL;
	for (unsigned round = 0; !err && round <= TSYM_ADDRESS_RUNTIME; round++)
		err = name_round(batch, round);
	tsym_module_table_report(batch->table);
	return err || !batch->functions.escape ? err : show_names(batch);
}

// A question past the end, and one with no module, has no answer in memory.
static const struct tsym_answer *answer_to(const struct tsym_batch *batch, size_t index,
					   const struct tsym_batch_group **group)
{
	if (index >= batch->slots.count || batch->slots.items[index].group == TSYM_NO_ID)
		return NULL;
	struct tsym_batch_slot slot = batch->slots.items[index];
	*group = &batch->groups.items[slot.group];
	return (*group)->module ? &(*group)->names.answers.items[slot.answer] : NULL;
}

// First an answer, later its frames, and last their names. Unless it is inlined, gcc drops the call
// as having no effect.
__attribute__((always_inline)) static inline void prefetch_ahead(const struct tsym_batch *batch,
								 size_t index)
{
	const struct tsym_batch_group *group;
	const struct tsym_answer *answer = answer_to(batch, index + 3 * PREFETCH_DISTANCE, &group);
	if (answer) {
		__builtin_prefetch(answer);
		__builtin_prefetch(&answer->address);
	}
	answer = answer_to(batch, index + 2 * PREFETCH_DISTANCE, &group);
	if (answer && answer->frame_count) {
		const struct tsym_named_frame *frames =
			&group->names.frames.items[answer->first_frame];
		__builtin_prefetch(frames);
		__builtin_prefetch(frames + answer->frame_count);
	}
	answer = answer_to(batch, index + PREFETCH_DISTANCE, &group);
	for (uint32_t i = 0; answer && i < answer->frame_count; i++)
		__builtin_prefetch(group->names.frames.items[answer->first_frame + i].function);
}

struct tsym_batch_result tsym_batch_result(const struct tsym_batch *batch, size_t index)
{
	static const struct tsym_answer unmapped = { .miss = TSYM_MISS_NO_MAPPING };
	static const struct tsym_answer not_loaded = { .miss = TSYM_MISS_OUTSIDE_FILE };
	prefetch_ahead(batch, index);
	struct tsym_batch_slot slot = batch->slots.items[index];
	if (slot.group == TSYM_NO_ID)
		return (struct tsym_batch_result){ .answer = &unmapped };

	const struct tsym_batch_group *group = &batch->groups.items[slot.group];
	const char *path = batch->paths.escape ? tsym_name_cache_get(&batch->paths, group->path_id)
					       : group->path;
	if (!group->module)
		return (struct tsym_batch_result){ .module = path, .answer = &not_loaded };
	const struct tsym_answer *answer = &group->names.answers.items[slot.answer];
	return (struct tsym_batch_result){
		.module = path,
		.build_id = tsym_module_build_id(group->module),
		.answer = answer,
		.frames = answer->frame_count ? &group->names.frames.items[answer->first_frame]
					      : NULL,
	};
}

void tsym_batch_clear(struct tsym_batch *batch)
{
	TSYM_FOR_EACH (id, &batch->asked)
		batch->groups.items[*id].questions.count = 0;
	batch->asked.count = 0;
	batch->slots.count = batch->periods.count = 0;
}
