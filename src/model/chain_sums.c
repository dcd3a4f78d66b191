#include "model/chain_sums.h"
#include "base/large_table.h"
#include "model/profile_index.h"

#define FIRST_SLOTS ((size_t)1 << 10) // enough for a short recording
#define USUAL_SLOTS ((size_t)1 << 17)
#define SAMPLES_PER_SLOT 8 // the table grows only in a recording that is long enough to gain by it
#define MOST_KEPT_REPEATS ((size_t)1 << 19)
#define KNOWN_TASKS 256
#define MOST_SLOTS ((size_t)1 << 21)

// A sum is known by 96 bits of hash. Its bytes would take ten times the memory, and a second wait.
struct sum {
	uint64_t high;
	uint32_t low;
	uint32_t number;	// from 1, in order of beginning; 0 in a free slot
	uint64_t weight, count; // of all its samples but the first
};

// One repeated sample, for a timeline.
struct repeat {
	uint64_t time, weight;
	uint64_t streamed; // the samples of the stream before it
	uint32_t number;
};

// What the machine adds to a task's samples, as a hash. It holds until the machine changes.
struct known_task {
	uint64_t ids, changes, context;
};

struct tsym_chain_sums {
	struct tsym_profile *profile;
	struct tsym_sample_queue *queue;
	bool by_name;
	const struct tsym_machine *machine;
	struct tsym_provenance *provenance;
	uint64_t input_count;
	const uint64_t *changes; // the machine's
	struct known_task tasks[KNOWN_TASKS];

	struct sum *slots; // NULL until a sample is offered
	size_t capacity, count;
	uint64_t repeats, streamed;
	TSYM_VECTOR(struct repeat) timeline;
	struct sum offered, *offered_slot;
};

struct tsym_error *tsym_chain_sums_create(struct tsym_profile *profile,
					  struct tsym_sample_queue *queue, bool by_name,
					  struct tsym_chain_sums **ret)
{
	struct tsym_chain_sums *sums = malloc(sizeof(*sums));
	TSYM_TRY_ALLOC(sums);
	*sums = (struct tsym_chain_sums){ profile, queue, by_name, .capacity = FIRST_SLOTS };
	*ret = sums;
	return NULL;
}

void tsym_chain_sums_destroy(struct tsym_chain_sums *sums)
{
	if (!sums)
		return;
	free(sums->slots);
	TSYM_VECTOR_DEINIT(&sums->timeline);
	free(sums);
}

void tsym_chain_sums_begin_input(struct tsym_chain_sums *sums, const struct tsym_machine *machine,
				 struct tsym_provenance *provenance)
{
	sums->machine = machine;
	sums->provenance = provenance;
	sums->input_count++;
	sums->changes = tsym_machine_changes(machine);
	memset(sums->tasks, 0, sizeof(sums->tasks));
}

static size_t home_of(const struct tsym_chain_sums *sums, uint32_t low)
{
	return low & (sums->capacity - 1);
}

void tsym_chain_sums_prefetch(const struct tsym_chain_sums *sums, struct tsym_fingerprint print)
{
	if (sums->slots)
		__builtin_prefetch(&sums->slots[home_of(sums, (uint32_t)print.low)]);
}

static struct sum *probe(const struct tsym_chain_sums *sums, uint64_t high, uint32_t low)
{
	for (size_t i = home_of(sums, low);; i = (i + 1) & (sums->capacity - 1)) {
		struct sum *sum = &sums->slots[i];
		if (!sum->number || (sum->high == high && sum->low == low))
			return sum;
	}
}

static struct tsym_error *add_repeat(struct tsym_chain_sums *sums, struct sum *sum,
				     const struct tsym_raw_sample *sample, uint32_t event)
{
	struct tsym_amount amount = { sample->weight, 1, .time = sample->time };
	TSYM_TRY(tsym_profile_add_to_totals(sums->profile, event, &amount));
	tsym_provenance_note_time(sums->provenance, sample->time);
	sums->profile->recorded_samples++;
	sums->repeats++;
	sum->weight += amount.weight;
	sum->count++;
	if (sums->profile->keeps_timeline)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sums->timeline,
						(struct repeat){ amount.time, amount.weight,
								 sums->streamed, sum->number }));
	return NULL;
}

// Returns false if the task's samples cannot be summed at present.
static inline bool find_context(struct tsym_chain_sums *sums, const struct tsym_raw_sample *sample,
				uint64_t *ret)
{
	uint64_t ids = (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid;
	struct known_task *known = &sums->tasks[(uint32_t)sample->tid % KNOWN_TASKS];
	if (TSYM_UNLIKELY(known->ids != ids || known->changes != *sums->changes)) {
		struct tsym_task_state task;
		if (!tsym_machine_task_state(sums->machine, sample->pid, sample->tid, &task))
			return false;
		uint64_t context = tsym_hash_mix(
			sums->input_count << 32 | (sums->by_name ? task.name : task.thread), 0);
		*known = (struct known_task){ ids, *sums->changes,
					      tsym_hash_mix(tsym_hash_mix(context, task.image),
							    task.kernel) };
	}
	*ret = known->context;
	return true;
}

struct tsym_error *tsym_chain_sums_offer(struct tsym_chain_sums *sums,
					 const struct tsym_raw_sample *sample, uint32_t event,
					 uint64_t edition, bool *is_summed_ret)
{
	*is_summed_ret = false;
	sums->offered_slot = NULL;
	uint64_t context;
	if (tsym_chain_sums_are_full(sums) || !find_context(sums, sample, &context))
		return NULL;
	TSYM_TRY_ALLOC(sums->slots ||
		       (sums->slots = tsym_large_table(sums->capacity, sizeof(struct sum), 0)));

	// The first sample that has a time starts the clock, so the stream must see it.
	uint64_t high =
		tsym_hash_mix(sample->print.high + (sample->time == TSYM_NO_TIME), edition) ^
		context;
	struct sum *sum = probe(sums, high, (uint32_t)sample->print.low);
	*is_summed_ret = sum->number;
	if (sum->number)
		return add_repeat(sums, sum, sample, event);
	sums->offered = (struct sum){ high, (uint32_t)sample->print.low };
	sums->offered_slot = sum;
	return NULL;
}

void tsym_chain_sums_withdraw(struct tsym_chain_sums *sums)
{
	if (sums)
		sums->offered_slot = NULL;
}

bool tsym_chain_sums_begin(struct tsym_chain_sums *sums, bool may_repeat)
{
	sums->streamed++;
	if (!sums->offered_slot || !may_repeat)
		return false;
	sums->offered.number = (uint32_t)++sums->count;
	*TSYM_MOVE(sums->offered_slot) = sums->offered;
	return true;
}

bool tsym_chain_sums_are_full(const struct tsym_chain_sums *sums)
{
	return sums->count >= sums->capacity / 4 * 3 || sums->timeline.count >= MOST_KEPT_REPEATS;
}

static size_t next_capacity(const struct tsym_chain_sums *sums)
{
	bool grows = sums->count > sums->capacity / 2 &&
		     sums->profile->recorded_samples > SAMPLES_PER_SLOT * sums->capacity &&
		     sums->capacity < MOST_SLOTS;
	return TSYM_MAX(sums->capacity << grows, USUAL_SLOTS);
}

// Puts the repeats among the last moments, which are those of the stream, from the end.
static struct tsym_error *merge_timeline(struct tsym_chain_sums *sums, const uint32_t *first_rows)
{
	__auto_type moments = &sums->profile->moments;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(moments, sums->timeline.count));
	size_t unmoved = moments->count;
	moments->count += sums->timeline.count;
	while (sums->timeline.count) {
		size_t left = sums->timeline.count--;
		struct repeat repeat = sums->timeline.items[left - 1];
		for (; sums->streamed > repeat.streamed; sums->streamed--, unmoved--)
			moments->items[unmoved + left - 1] = moments->items[unmoved - 1];
		moments->items[unmoved + left - 1] =
			(struct tsym_moment){ repeat.time, repeat.weight, 1,
					      first_rows[repeat.number - 1] };
	}
	return NULL;
}

struct tsym_error *tsym_chain_sums_settle(struct tsym_chain_sums *sums)
{
	TSYM_AUTO_FREE uint32_t *first_rows = NULL;
	TSYM_TRY(tsym_sample_queue_take_rows(sums->queue, &first_rows));
	struct tsym_row *rows = sums->profile->rows.items;
	for (size_t i = 0; sums->repeats && i < sums->capacity; i++) {
		const struct sum *sum = &sums->slots[i];
		if (sum->count) {
			rows[first_rows[sum->number - 1]].weight += sum->weight;
			rows[first_rows[sum->number - 1]].count += sum->count;
		}
	}

	bool is_full = tsym_chain_sums_are_full(sums);
	size_t capacity = is_full ? next_capacity(sums) : sums->capacity;
	if (is_full && capacity == sums->capacity)
		memset(sums->slots, 0, capacity * sizeof(*sums->slots));
	else
		free(TSYM_MOVE(sums->slots));
	sums->capacity = capacity;
	TSYM_TRY(merge_timeline(sums, first_rows));
	sums->count = sums->repeats = sums->streamed = 0;
	return NULL;
}
