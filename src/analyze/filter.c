#include "analyze/filter.h"

#include "analyze/pattern.h"

// What the patterns say of a text. Each part of a frame has bits of its own.
enum mark { FOCUSED = 1, IGNORED = 2, HIDDEN = 4, SHOWN = 8, EXAMINED = 16 };
#define MARK_BITS 5
#define IN_ANY_PART(mark) ((mark) | (mark) << MARK_BITS | (mark) << 2 * MARK_BITS)

struct rule {
	struct tsym_pattern *pattern;
	enum tsym_frame_part part;
	enum mark mark;
};

struct tsym_filter {
	struct tsym_filter_config config;
	struct tsym_profile *profile;
	TSYM_VECTOR(struct rule) rules;
	unsigned possible;			     // the marks that the rules can give
	TSYM_VECTOR(uint8_t) marks[TSYM_PART_COUNT]; // by the ID of a string, or of a module

	struct tsym_intern remainders;	     // a location's ID, then those of its lines that remain
	TSYM_VECTOR(uint32_t) remainder_ids; // the location for each of those
	TSYM_VECTOR(uint32_t) remainder, stack; // scratch
};

bool tsym_filter_chooses_stacks(const struct tsym_filter_config *config)
{
	size_t count = 0;
	for (size_t part = 0; part < TSYM_PART_COUNT; part++)
		count += config->rules[part].focus.count + config->rules[part].ignore.count;
	return count;
}

bool tsym_filter_needs_files(const struct tsym_filter_config *config)
{
	const struct tsym_filter_rules *rules = &config->rules[TSYM_PART_FILE];
	return rules->focus.count || rules->ignore.count || rules->hide.count || rules->only.count;
}

static struct tsym_error *add_rules(struct tsym_filter *filter, struct tsym_patterns patterns,
				    enum tsym_frame_part part, enum mark mark)
{
	for (size_t i = 0; i < patterns.count; i++) {
		TSYM_AUTO(tsym_pattern) pattern = NULL;
		TSYM_TRY(tsym_pattern_create(patterns.label, patterns.items[i], &pattern));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&filter->rules,
						(struct rule){ TSYM_MOVE(pattern), part, mark }));
		filter->possible |= mark << part * MARK_BITS;
	}
	return NULL;
}

struct tsym_error *tsym_filter_create(const struct tsym_filter_config *config,
				      struct tsym_profile *profile, struct tsym_filter **ret)
{
	TSYM_AUTO(tsym_filter) filter = calloc(1, sizeof(*filter));
	TSYM_TRY_ALLOC(filter);
	filter->config = *config;
	filter->profile = profile;
	for (enum tsym_frame_part part = 0; part < TSYM_PART_COUNT; part++) {
		TSYM_TRY(add_rules(filter, config->rules[part].focus, part, FOCUSED));
		TSYM_TRY(add_rules(filter, config->rules[part].ignore, part, IGNORED));
		TSYM_TRY(add_rules(filter, config->rules[part].hide, part, HIDDEN));
		TSYM_TRY(add_rules(filter, config->rules[part].only, part, SHOWN));
	}
	*ret = TSYM_MOVE(filter);
	return NULL;
}

void tsym_filter_destroy(struct tsym_filter *filter)
{
	if (!filter)
		return;
	TSYM_FOR_EACH (rule, &filter->rules)
		tsym_pattern_destroy(rule->pattern);
	TSYM_VECTOR_DEINIT(&filter->rules);
	for (size_t part = 0; part < TSYM_PART_COUNT; part++)
		TSYM_VECTOR_DEINIT(&filter->marks[part]);
	tsym_intern_deinit(&filter->remainders);
	TSYM_VECTOR_DEINIT(&filter->remainder_ids);
	TSYM_VECTOR_DEINIT(&filter->remainder);
	TSYM_VECTOR_DEINIT(&filter->stack);
	free(filter);
}

static struct tsym_error *matches(const struct tsym_filter *filter, const struct rule *rule,
				  uint32_t id, bool *ret)
{
	if (rule->part != TSYM_PART_MODULE)
		return tsym_pattern_search(rule->pattern, tsym_profile_string(filter->profile, id),
					   ret);
	const struct tsym_profile_module *module = &filter->profile->modules.items[id];
	TSYM_TRY(tsym_pattern_search(rule->pattern, tsym_span_of(module->label), ret));
	return *ret || !module->spec.path
		       ? NULL
		       : tsym_pattern_search(rule->pattern, tsym_span_of(module->spec.path), ret);
}

// Each text meets the patterns once.
static struct tsym_error *examine(struct tsym_filter *filter, enum tsym_frame_part part,
				  uint32_t id)
{
	if (id >= filter->marks[part].count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&filter->marks[part], id + 1));
	uint8_t *known = &filter->marks[part].items[id];
	TSYM_FOR_EACH (rule, &filter->rules) {
		bool is_match = false;
		if (rule->part == part)
			TSYM_TRY(matches(filter, rule, id, &is_match));
		*known |= is_match ? rule->mark : 0;
	}
	*known |= EXAMINED;
	return NULL;
}

// Adds the marks of a frame to `*marks`.
static struct tsym_error *add_marks(struct tsym_filter *filter, uint32_t module,
				    const struct tsym_line *line, unsigned *marks)
{
	const uint32_t ids[TSYM_PART_COUNT] = { line->name, module, line->file };
	for (enum tsym_frame_part part = 0;
	     part < TSYM_PART_COUNT && filter->possible >> part * MARK_BITS; part++) {
		if (ids[part] >= filter->marks[part].count || !filter->marks[part].items[ids[part]])
			TSYM_TRY(examine(filter, part, ids[part]));
		*marks |= (unsigned)filter->marks[part].items[ids[part]] << part * MARK_BITS;
	}
	return NULL;
}

// Whether the marks have `wanted` for each part that has such rules, and `unwanted` for none.
static bool passes(const struct tsym_filter *filter, unsigned marks, enum mark wanted,
		   enum mark unwanted)
{
	return (marks & IN_ANY_PART(wanted | unwanted)) == (filter->possible & IN_ANY_PART(wanted));
}

struct tsym_error *tsym_filter_keeps(struct tsym_filter *filter, struct tsym_stack stack, bool *ret)
{
	const struct tsym_profile *profile = filter->profile;
	unsigned marks = 0;
	for (size_t i = 0; filter->rules.count && i < stack.count; i++) {
		const struct tsym_location *location =
			&profile->locations.items[stack.locations[i]];
		const struct tsym_line *lines = &profile->lines.items[location->first_line];
		for (uint32_t line = 0; line < location->line_count; line++)
			TSYM_TRY(add_marks(filter, location->module, &lines[line], &marks));
	}
	*ret = passes(filter, marks, FOCUSED, IGNORED);
	return NULL;
}

// The location that `filter->remainder` spells.
static struct tsym_error *add_remainder(struct tsym_filter *filter, uint32_t *ret)
{
	struct tsym_profile *profile = filter->profile;
	const uint32_t *spelling = filter->remainder.items;
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(
		&filter->remainders, TSYM_BYTES_OF_ARRAY(spelling, filter->remainder.count), &id));
	if (id < filter->remainder_ids.count) {
		*ret = filter->remainder_ids.items[id];
		return NULL;
	}

	struct tsym_location location = profile->locations.items[spelling[0]];
	location.first_line = (uint32_t)profile->lines.count;
	location.line_count = (uint32_t)filter->remainder.count - 1;
	for (uint32_t i = 1; i <= location.line_count; i++)
		TSYM_TRY_ALLOC(
			TSYM_VECTOR_PUSH(&profile->lines, profile->lines.items[spelling[i]]));
	TSYM_TRY(tsym_profile_add_location(profile, location, ret));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&filter->remainder_ids, *ret));
	return NULL;
}

struct tsym_error *tsym_filter_location(struct tsym_filter *filter, uint32_t location,
					uint32_t *callee_name, uint32_t *ret)
{
	const struct tsym_location whole = filter->profile->locations.items[location];
	// Two frames with no name are not known to be the same function.
	bool collapses = filter->config.collapse_recursion && whole.miss == TSYM_MISS_NONE;
	filter->remainder.count = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&filter->remainder, location));

	for (uint32_t line = whole.first_line; line < whole.first_line + whole.line_count; line++) {
		uint32_t name = filter->profile->lines.items[line].name;
		unsigned marks = 0;
		TSYM_TRY(add_marks(filter, whole.module, &filter->profile->lines.items[line],
				   &marks));
		bool is_unwanted =
			filter->config.no_inline && filter->profile->lines.items[line].inlined;
		if (!passes(filter, marks, SHOWN, HIDDEN) || is_unwanted ||
		    (collapses && name == *callee_name))
			continue;
		*callee_name = name;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&filter->remainder, line));
	}

	size_t remaining = filter->remainder.count - 1;
	if (remaining > 0 && remaining < whole.line_count)
		return add_remainder(filter, ret);
	*ret = remaining ? location : TSYM_NO_ID;
	return NULL;
}

static bool thins_stacks(const struct tsym_filter *filter)
{
	return (filter->possible & IN_ANY_PART(HIDDEN | SHOWN)) ||
	       filter->config.collapse_recursion || filter->config.no_inline;
}

static struct tsym_error *thin_stack(struct tsym_filter *filter, uint32_t *id)
{
	struct tsym_stack stack = tsym_profile_stack(filter->profile, *id);
	uint32_t callee_name = TSYM_NO_ID;
	filter->stack.count = 0;
	for (size_t i = 0; i < stack.count; i++) {
		uint32_t location = TSYM_NO_ID;
		TSYM_TRY(tsym_filter_location(filter, stack.locations[i], &callee_name, &location));
		if (location != TSYM_NO_ID)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&filter->stack, location));
	}
	struct tsym_stack thinned = { filter->stack.items, filter->stack.count };
	return tsym_profile_add_stack(filter->profile, thinned, id);
}

static struct tsym_error *filter_row(void *context, struct tsym_row_key *key)
{
	struct tsym_filter *filter = context;
	bool is_kept = false;
	TSYM_TRY(tsym_filter_keeps(filter, tsym_profile_stack(filter->profile, key->stack),
				   &is_kept));
	if (!is_kept) {
		key->event = TSYM_NO_ID;
		return NULL;
	}
	if (thins_stacks(filter))
		TSYM_TRY(thin_stack(filter, &key->stack));
	if (!filter->config.merge_threads)
		return NULL;
	struct tsym_thread all = { TSYM_NO_PID, TSYM_NO_PID, TSYM_EMPTY_STRING };
	return tsym_profile_add_thread(filter->profile, all, &key->thread);
}

struct tsym_error *tsym_filter_apply(struct tsym_filter *filter)
{
	const struct tsym_filter_config *config = &filter->config;
	if (!filter->rules.count && !thins_stacks(filter) && !config->merge_threads)
		return NULL;
	return tsym_profile_rewrite_rows(filter->profile, filter_row, filter);
}
