// Threads reduce rows to fingerprints, and one of them looks those up in the order of the rows.
#include "analyze/twins.h"

#include "base/fingerprint.h"
#include "base/sort.h"

#define ROWS_PER_SLICE ((size_t)2048)
#define ROWS_PER_BLOCK (32 * ROWS_PER_SLICE)
#define ROWS_AHEAD 8

struct finder {
	const struct tsym_profile *profile;
	TSYM_VECTOR(uint32_t) looks; // by location: the first that has its lines and kind
	size_t first_row;	     // of the block in hand
	TSYM_VECTOR(struct tsym_fingerprint) prints; // of its rows

	struct tsym_map by_low;		      // a place in `known`, by one half of a fingerprint
	TSYM_VECTOR(struct tsym_keyed) known; // the other half, and the row
};

static void finder_deinit(struct finder *finder)
{
	TSYM_VECTOR_DEINIT(&finder->looks);
	TSYM_VECTOR_DEINIT(&finder->prints);
	tsym_map_deinit(&finder->by_low);
	TSYM_VECTOR_DEINIT(&finder->known);
}

static bool look_alike(const struct tsym_location *a, const struct tsym_location *b)
{
	return a->line_count == b->line_count && a->module == b->module && a->flags == b->flags &&
	       a->miss == b->miss;
}

static struct tsym_error *find_looks(struct finder *finder)
{
	const struct tsym_profile *profile = finder->profile;
	const struct tsym_location *locations = profile->locations.items;
	TSYM_SCOPED_VECTOR(uint32_t) owners = { 0 }; // by first line: a location plus one, or 0
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&owners, profile->lines.count + 1) &&
		       TSYM_VECTOR_RESIZE(&finder->looks, profile->locations.count));
	for (uint32_t id = 0; id < profile->locations.count; id++) {
		if (locations[id].line_count == 0)
			continue;
		uint32_t *owner = &owners.items[locations[id].first_line];
		if (!*owner || !look_alike(&locations[*owner - 1], &locations[id]))
			*owner = id + 1;
		finder->looks.items[id] = *owner - 1;
	}
	return NULL;
}

static struct tsym_error *print_rows(void *context, size_t start, size_t end)
{
	const struct finder *finder = context;
	const struct tsym_profile *profile = finder->profile;
	TSYM_SCOPED_VECTOR(uint32_t) words = { 0 };
	for (size_t i = start; i < end; i++) {
		struct tsym_row_key key = profile->rows.items[finder->first_row + i].key;
		struct tsym_stack stack =
			tsym_profile_stack_in_turn(profile, finder->first_row + i);
		const uint32_t marks[] = { key.event,
					   tsym_profile_thread(profile, key.thread)->name,
					   key.truncation != TSYM_TRUNCATION_NONE };
		size_t count = TSYM_COUNT_OF(marks) + stack.count;
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&words, count) && words.items);
		uint32_t *looks = mempcpy(words.items, marks, sizeof(marks));
		for (size_t j = 0; j < stack.count; j++)
			looks[j] = finder->looks.items[stack.locations[j]];
		finder->prints.items[i] =
			tsym_fingerprint_of(TSYM_BYTES_OF_ARRAY(words.items, count));
	}
	return NULL;
}

static struct tsym_error *match_rows(struct finder *finder, size_t count, uint32_t *twins)
{
	const struct tsym_fingerprint *prints = finder->prints.items;
	for (size_t i = 0; i < count; i++) {
		if (i + ROWS_AHEAD < count)
			tsym_map_prefetch(&finder->by_low, prints[i + ROWS_AHEAD].low);
		uint32_t row = (uint32_t)(finder->first_row + i);
		uint32_t place = tsym_map_get(&finder->by_low, prints[i].low);
		if (place < finder->known.count &&
		    finder->known.items[place].key == prints[i].high) {
			twins[row] = (uint32_t)finder->known.items[place].value;
			continue;
		}
		twins[row] = row;
		TSYM_TRY_ALLOC(tsym_map_put(&finder->by_low, prints[i].low,
					    (uint32_t)finder->known.count) &&
			       TSYM_VECTOR_PUSH(&finder->known,
						(struct tsym_keyed){ prints[i].high, row }));
	}
	return NULL;
}

struct tsym_error *tsym_find_twin_rows(const struct tsym_profile *profile, struct tsym_pool *pool,
				       uint32_t *twins)
{
	TSYM_SCOPED(finder) finder = { profile };
	TSYM_TRY(find_looks(&finder));
	TSYM_TRY_ALLOC(
		TSYM_VECTOR_RESERVE(&finder.prints, TSYM_MIN(profile->rows.count, ROWS_PER_BLOCK)));
	for (; finder.first_row < profile->rows.count; finder.first_row += ROWS_PER_BLOCK) {
		size_t count = TSYM_MIN(profile->rows.count - finder.first_row, ROWS_PER_BLOCK);
		TSYM_TRY(tsym_pool_for_slices(pool, count, ROWS_PER_SLICE, print_rows, &finder));
		TSYM_TRY(match_rows(&finder, count, twins));
	}
	return NULL;
}
