#include "analyze/line_shift.h"

#include <math.h>

#include "base/buffer.h"

#define MOST_LINES ((size_t)128) // of a function on one side: the costliest

struct sampled_line {
	uint32_t function, side, number;
	double weight;
};

struct aligner {
	struct tsym_intern functions; // by name and the name of the file
	struct tsym_buffer key;
	TSYM_VECTOR(struct sampled_line) lines;
	struct tsym_map line_ids[2]; // by function and number
	TSYM_VECTOR(int64_t) shifts; // by function
	struct tsym_intern builds;   // the IDs of the modules after
};

static void aligner_deinit(struct aligner *aligner)
{
	tsym_intern_deinit(&aligner->functions);
	tsym_buffer_deinit(&aligner->key);
	TSYM_VECTOR_DEINIT(&aligner->lines);
	tsym_map_deinit(&aligner->line_ids[0]);
	tsym_map_deinit(&aligner->line_ids[1]);
	TSYM_VECTOR_DEINIT(&aligner->shifts);
	tsym_intern_deinit(&aligner->builds);
}

static struct tsym_error *find_function(struct aligner *aligner, const struct tsym_profile *profile,
					const struct tsym_line *line, uint32_t *ret)
{
	aligner->key.size = 0;
	tsym_put_span(&aligner->key, tsym_profile_string(profile, line->name));
	tsym_put_char(&aligner->key, '\0');
	tsym_put_span(&aligner->key, tsym_span_basename(tsym_profile_string(profile, line->file)));
	TSYM_TRY(tsym_buffer_check(&aligner->key));
	TSYM_TRY_ALLOC(tsym_intern_add(&aligner->functions, tsym_buffer_span(&aligner->key), ret));
	return NULL;
}

static struct tsym_error *add_line(struct aligner *aligner, struct sampled_line line)
{
	uint64_t key = (uint64_t)line.function << 32 | line.number;
	uint32_t id = tsym_map_get(&aligner->line_ids[line.side], key);
	if (id != TSYM_NO_ID)
		aligner->lines.items[id].weight += line.weight;
	else
		TSYM_TRY_ALLOC(tsym_map_put(&aligner->line_ids[line.side], key,
					    (uint32_t)aligner->lines.count) &&
			       TSYM_VECTOR_PUSH(&aligner->lines, line));
	return NULL;
}

// No line has moved in a build that both sides ran. Call it for the side after first.
static struct tsym_error *is_movable(struct aligner *aligner, const struct tsym_build_id *build,
				     uint32_t side, bool *ret)
{
	uint32_t id;
	if (side && build->size)
		TSYM_TRY_ALLOC(tsym_intern_add(&aligner->builds, TSYM_BYTES_OF(*build), &id));
	*ret = side || tsym_intern_find(&aligner->builds, TSYM_BYTES_OF(*build)) == TSYM_NO_ID;
	return NULL;
}

static struct tsym_error *add_location(struct aligner *aligner, const struct tsym_profile *profile,
				       const struct tsym_location *location,
				       struct sampled_line sampled)
{
	bool may_move = false;
	TSYM_TRY(is_movable(aligner, &profile->modules.items[location->module].spec.build_id,
			    sampled.side, &may_move));
	for (uint32_t i = 0; may_move && i < location->line_count; i++) {
		const struct tsym_line *line = &profile->lines.items[location->first_line + i];
		sampled.number = line->number;
		TSYM_TRY(find_function(aligner, profile, line, &sampled.function));
		if (line->number)
			TSYM_TRY(add_line(aligner, sampled));
	}
	return NULL;
}

static struct tsym_error *add_profile(struct aligner *aligner, const struct tsym_profile *profile,
				      uint32_t side)
{
	TSYM_AUTO_FREE double *weights = calloc(profile->locations.count + 1, sizeof(*weights));
	TSYM_TRY_ALLOC(weights);
	TSYM_FOR_EACH (row, &profile->rows) {
		struct tsym_stack stack = tsym_profile_stack(profile, row->key.stack);
		for (size_t i = 0; i < stack.count; i++)
			weights[stack.locations[i]] += (double)row->weight;
	}
	for (size_t id = 0; id < profile->locations.count; id++) {
		if (weights[id] > 0)
			TSYM_TRY(add_location(
				aligner, profile, &profile->locations.items[id],
				(struct sampled_line){ .side = side, .weight = weights[id] }));
	}
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct sampled_line *a = left, *b = right;
	return TSYM_COMPARE(a->function, b->function) ?: TSYM_COMPARE(a->side, b->side)
	       ?: TSYM_COMPARE(b->weight, a->weight) ?: TSYM_COMPARE(a->number, b->number);
}

// The lines of one function on one side, with shares of its cost for weights.
struct shape {
	const struct sampled_line *lines;
	size_t count;
};

static struct shape take_shape(struct sampled_line **next, const struct sampled_line *end,
			       uint32_t function, uint32_t side)
{
	struct sampled_line *first = *next;
	double whole = 0;
	for (; *next < end && (*next)->function == function && (*next)->side == side; ++*next)
		whole += (*next)->weight;
	for (struct sampled_line *line = first; line < *next; line++)
		line->weight /= whole;
	return (struct shape){ first, TSYM_MIN((size_t)(*next - first), MOST_LINES) };
}

struct candidate {
	int64_t shift;
	double score;
	size_t matches;
};

static int compare_shifts(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return TSYM_COMPARE(llabs(a->shift), llabs(b->shift)) ?: TSYM_COMPARE(a->shift, b->shift)
	       ?: TSYM_COMPARE(a->score, b->score);
}

// The best shift pairs up most of the cost, and pairs lines of like cost. Cost may also move
// between the lines of a function, so there is none if all lines of one side are on the other as
// they are.
static struct tsym_error *find_shift(struct shape before, struct shape after, int64_t *ret)
{
	TSYM_SCOPED_VECTOR(struct candidate) pairs = { 0 };
	for (const struct sampled_line *old = before.lines; old < before.lines + before.count;
	     old++) {
		for (const struct sampled_line *new = after.lines; new < after.lines + after.count;
		     new ++) {
			struct candidate pair = { (int64_t) new->number - old->number,
						  old->weight + new->weight +
							  fmin(old->weight, new->weight) };
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&pairs, pair));
		}
	}
	TSYM_VECTOR_SORT(&pairs, compare_shifts);

	struct candidate best = { 0 };
	for (size_t i = 0; i < pairs.count;) {
		struct candidate sum = { pairs.items[i].shift };
		for (; i < pairs.count && pairs.items[i].shift == sum.shift; i++, sum.matches++)
			sum.score += pairs.items[i].score;
		if (sum.shift == 0 && sum.matches == TSYM_MIN(before.count, after.count))
			break;
		best = sum.score > best.score ? sum : best;
	}
	*ret = best.shift;
	return NULL;
}

static struct tsym_error *find_shifts(struct aligner *aligner)
{
	TSYM_VECTOR_SORT(&aligner->lines, compare_lines);
	TSYM_TRY_ALLOC(
		TSYM_VECTOR_RESIZE(&aligner->shifts, tsym_intern_count(&aligner->functions)));
	struct sampled_line *next = aligner->lines.items;
	for (const struct sampled_line *end = next ? next + aligner->lines.count : NULL;
	     next != end;) {
		uint32_t function = next->function;
		struct shape before = take_shape(&next, end, function, 0);
		struct shape after = take_shape(&next, end, function, 1);
		TSYM_TRY(find_shift(before, after, &aligner->shifts.items[function]));
	}
	return NULL;
}

static struct tsym_error *shift_lines(struct aligner *aligner, struct tsym_profile *profile)
{
	TSYM_FOR_EACH (line, &profile->lines) {
		uint32_t function;
		TSYM_TRY(find_function(aligner, profile, line, &function));
		if (line->number && function < aligner->shifts.count)
			line->number = (uint32_t)TSYM_MAX(
				line->number + aligner->shifts.items[function], 1);
	}
	return NULL;
}

struct tsym_error *tsym_align_lines(const struct tsym_run *before, size_t before_count,
				    const struct tsym_run *after, size_t after_count)
{
	TSYM_SCOPED(aligner) aligner = { 0 };
	for (size_t i = 0; i < after_count; i++)
		TSYM_TRY(add_profile(&aligner, after[i].profile, 1));
	for (size_t i = 0; i < before_count; i++)
		TSYM_TRY(add_profile(&aligner, before[i].profile, 0));
	TSYM_TRY(find_shifts(&aligner));
	for (size_t i = 0; i < before_count; i++)
		TSYM_TRY(shift_lines(&aligner, before[i].profile));
	return NULL;
}
