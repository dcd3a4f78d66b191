// The counting side of a profile: rows, moments and totals.
#include "model/profile_index.h"

static uint64_t hash_of(struct tsym_row_key key)
{
	return ((uint64_t)key.thread << 32 | key.stack) ^
	       tsym_hash_u64((uint64_t)key.event << 32 | (uint32_t)key.tags << 8 | key.truncation);
}

static bool has_key(const struct tsym_profile *profile, uint32_t row, struct tsym_row_key key)
{
	return memcmp(&profile->rows.items[row].key, &key, sizeof(key)) == 0;
}

static bool append_row(struct tsym_profile *profile, struct tsym_row_key key, uint32_t *ret)
{
	*ret = (uint32_t)profile->rows.count;
	return *ret < TSYM_NO_ID &&
	       TSYM_VECTOR_PUSH(&profile->rows, (struct tsym_row){ .key = key });
}

// The map's key is a hash of the row's. Rows whose hashes collide take the next free map key.
static struct tsym_error *find_later_row(struct tsym_profile *profile, struct tsym_row_key key,
					 uint32_t *ret)
{
	struct tsym_map *rows = &profile->index->rows;
	uint64_t hash = hash_of(key);
	for (; (*ret = tsym_map_get(rows, hash)) != TSYM_NO_ID; hash++) {
		if (has_key(profile, *ret, key))
			return NULL;
	}
	TSYM_TRY_ALLOC(append_row(profile, key, ret) && tsym_map_put(rows, hash, *ret));
	return NULL;
}

// Most stacks have one row, which is kept out of the map.
static struct tsym_error *find_row(struct tsym_profile *profile, struct tsym_row_key key,
				   uint32_t *ret)
{
	struct tsym_profile_index *index = profile->index;
	if (key.stack >= index->first_rows.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&index->first_rows, (size_t)key.stack + 1));
	uint32_t *first = &index->first_rows.items[key.stack];
	if (*first) {
		*ret = *first - 1;
		return has_key(profile, *ret, key) ? NULL : find_later_row(profile, key, ret);
	}
	TSYM_TRY_ALLOC(append_row(profile, key, ret));
	*first = *ret + 1;
	return NULL;
}

void tsym_profile_forget_rows(struct tsym_profile_index *index)
{
	TSYM_VECTOR_DEINIT(&index->first_rows);
	tsym_map_deinit(&index->rows);
}

static struct tsym_error *overflow(const struct tsym_event *event)
{
	return tsym_error_input("the total of event '%s' does not fit in 64 bits", event->name);
}

static struct tsym_error *add_decimal_place(struct tsym_profile *profile, uint32_t id)
{
	struct tsym_event *event = &profile->events.items[id];
	if (event->total_weight > UINT64_MAX / 10)
		return overflow(event);
	event->total_weight *= 10;
	event->decimals++;
	TSYM_FOR_EACH (row, &profile->rows) {
		if (row->key.event == id)
			row->weight *= 10;
	}
	TSYM_FOR_EACH (moment, &profile->moments) {
		if (profile->rows.items[moment->row].key.event == id)
			moment->weight *= 10;
	}
	return NULL;
}

static struct tsym_error *match_decimals(struct tsym_profile *profile, uint32_t id,
					 struct tsym_amount *amount)
{
	const struct tsym_event *event = &profile->events.items[id];
	while (event->decimals < amount->decimals)
		TSYM_TRY(add_decimal_place(profile, id));
	for (; amount->decimals < event->decimals; amount->decimals++) {
		if (__builtin_mul_overflow(amount->weight, 10, &amount->weight))
			return overflow(event);
	}
	return NULL;
}

static struct tsym_error *add_to_event(struct tsym_event *event, uint64_t weight, uint64_t count)
{
	if (__builtin_add_overflow(event->total_weight, weight, &event->total_weight) ||
	    __builtin_add_overflow(event->total_count, count, &event->total_count))
		return overflow(event);
	return NULL;
}

static struct tsym_error *add_to_row(struct tsym_profile *profile, const struct tsym_row *part,
				     uint32_t *ret)
{
	TSYM_TRY(find_row(profile, part->key, ret));
	profile->rows.items[*ret].weight += part->weight;
	profile->rows.items[*ret].count += part->count;
	return NULL;
}

struct tsym_error *tsym_profile_add_to_totals(struct tsym_profile *profile, uint32_t event,
					      struct tsym_amount *amount)
{
	if (TSYM_UNLIKELY(amount->decimals != profile->events.items[event].decimals))
		TSYM_TRY(match_decimals(profile, event, amount));
	if (amount->time != TSYM_NO_TIME) {
		if (profile->first_time == TSYM_NO_TIME || amount->time < profile->first_time)
			profile->first_time = amount->time;
		profile->last_time = TSYM_MAX(profile->last_time, amount->time);
	}
	return add_to_event(&profile->events.items[event], amount->weight, amount->count);
}

// A row may lie across two cache lines.
static void prefetch_row(const struct tsym_row *row)
{
	__builtin_prefetch(&row->key);
	__builtin_prefetch(&row->count);
}

// Only a stack that has a row already can have one in the map.
static void prefetch_rows(const struct tsym_profile *profile, const struct tsym_row_key *keys,
			  size_t count)
{
	const struct tsym_profile_index *index = profile->index;
	for (size_t i = 0; i < count; i++) {
		if (keys[i].stack < index->first_rows.count)
			__builtin_prefetch(&index->first_rows.items[keys[i].stack]);
	}
	for (size_t i = 0; i < count; i++) {
		if (keys[i].stack >= index->first_rows.count ||
		    !index->first_rows.items[keys[i].stack])
			continue;
		prefetch_row(&profile->rows.items[index->first_rows.items[keys[i].stack] - 1]);
		tsym_map_prefetch(&index->rows, hash_of(keys[i]));
	}
	for (size_t i = 0; i < count; i++) {
		if (keys[i].stack >= index->first_rows.count ||
		    !index->first_rows.items[keys[i].stack])
			continue;
		uint32_t row = tsym_map_get(&index->rows, hash_of(keys[i]));
		if (row != TSYM_NO_ID)
			prefetch_row(&profile->rows.items[row]);
	}
}

struct tsym_error *tsym_profile_add_to_rows(struct tsym_profile *profile,
					    const struct tsym_row_key *keys,
					    const struct tsym_amount *amounts, size_t count,
					    uint32_t *rows_ret)
{
	prefetch_rows(profile, keys, count);
	for (size_t i = 0; i < count; i++) {
		struct tsym_moment moment = { amounts[i].time, amounts[i].weight,
					      amounts[i].count };
		struct tsym_row part = { keys[i], amounts[i].weight, amounts[i].count };
		TSYM_TRY(add_to_row(profile, &part, &moment.row));
		rows_ret[i] = moment.row;
		if (profile->keeps_timeline)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->moments, moment));
	}
	return NULL;
}

static void renumber_moments(struct tsym_profile *profile, const uint32_t *new_rows)
{
	size_t kept = 0;
	TSYM_FOR_EACH (moment, &profile->moments) {
		moment->row = new_rows[moment->row];
		if (moment->row != TSYM_NO_ID)
			profile->moments.items[kept++] = *moment;
	}
	profile->moments.count = kept;
}

// Passes a batch of old rows through `rewrite`, and adds those that are kept as new ones.
static struct tsym_error *rewrite_batch(struct tsym_profile *profile, size_t first, size_t count,
					tsym_row_rewriter *rewrite, void *context,
					uint32_t *new_rows)
{
	struct tsym_row rows[TSYM_INTERN_BATCH];
	struct tsym_row_key keys[TSYM_INTERN_BATCH] = { 0 };
	for (size_t i = 0; i < count; i++) {
		rows[i] = profile->rows.items[first + i];
		if (rewrite)
			TSYM_TRY(rewrite(context, &rows[i].key));
		keys[i] = rows[i].key;
	}
	prefetch_rows(profile, keys, count);
	for (size_t i = 0; i < count; i++) {
		uint32_t row = TSYM_NO_ID;
		if (keys[i].event != TSYM_NO_ID) {
			TSYM_TRY(add_to_event(&profile->events.items[keys[i].event], rows[i].weight,
					      rows[i].count));
			TSYM_TRY(add_to_row(profile, &rows[i], &row));
		}
		if (new_rows)
			new_rows[first + i] = row;
	}
	return NULL;
}

// Without `rewrite`, it merges the rows that the caller has made equal.
// Works in place: a new row never lands after the old one that it comes from.
struct tsym_error *tsym_profile_rewrite_rows(struct tsym_profile *profile,
					     tsym_row_rewriter *rewrite, void *context)
{
	size_t old_count = profile->rows.count;
	TSYM_AUTO_FREE uint32_t *new_rows = NULL;
	if (profile->moments.count)
		TSYM_TRY_ALLOC(new_rows = calloc(old_count + 1, sizeof(*new_rows)));

	tsym_profile_forget_rows(profile->index);
	profile->rows.count = 0;
	TSYM_FOR_EACH (event, &profile->events)
		event->total_weight = event->total_count = 0;

	for (size_t i = 0; i < old_count; i += TSYM_INTERN_BATCH)
		TSYM_TRY(rewrite_batch(profile, i, TSYM_MIN(old_count - i, TSYM_INTERN_BATCH),
				       rewrite, context, new_rows));
	if (new_rows)
		renumber_moments(profile, new_rows);
	return NULL;
}

bool *tsym_profile_used_stacks(const struct tsym_profile *profile)
{
	bool *is_used = calloc(tsym_intern_count(&profile->stacks) + 1, sizeof(*is_used));
	for (size_t i = 0; is_used && i < profile->rows.count; i++)
		is_used[profile->rows.items[i].key.stack] = true;
	return is_used;
}

struct tsym_late_truncation {
	uint64_t event_and_thread;
	struct tsym_late_truncation *next;
};

struct tsym_error *tsym_profile_truncate_later(struct tsym_profile *profile, uint32_t event,
					       uint32_t thread)
{
	struct tsym_late_truncation *late = tsym_arena_alloc(&profile->index->arena, sizeof(*late));
	TSYM_TRY_ALLOC(late);
	*late = (struct tsym_late_truncation){ (uint64_t)event << 32 | thread,
					       profile->late_truncations };
	profile->late_truncations = late;
	return NULL;
}

static struct tsym_error *truncate_row(void *truncations, struct tsym_row_key *key)
{
	if (key->truncation == TSYM_TRUNCATION_NONE &&
	    tsym_map_get(truncations, (uint64_t)key->event << 32 | key->thread) != TSYM_NO_ID)
		key->truncation = TSYM_TRUNCATION_IN_INPUT;
	return NULL;
}

struct tsym_error *tsym_profile_apply_truncations(struct tsym_profile *profile)
{
	TSYM_SCOPED(tsym_map) keys = { 0 };
	for (const struct tsym_late_truncation *late = profile->late_truncations; late;
	     late = late->next)
		TSYM_TRY_ALLOC(tsym_map_put(&keys, late->event_and_thread, 0));
	return keys.count ? tsym_profile_rewrite_rows(profile, truncate_row, &keys) : NULL;
}
