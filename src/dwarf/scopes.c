#include "dwarf/scopes.h"

#include "dwarf/die.h"
#include "dwarf/function_name.h"

// dwz leaves the language out of the units that it shares.
static bool is_cpp(const struct tsym_unit *declaring, const struct tsym_unit *using)
{
	enum tsym_language language = tsym_unit_language(declaring);
	return (language ? language : tsym_unit_language(using)) == TSYM_LANGUAGE_CPP;
}

struct tsym_error *tsym_scopes_find_names(struct tsym_scopes *scopes, struct tsym_die_place place,
					  const struct tsym_die *die, struct tsym_scope *scope)
{
	struct tsym_function_name name;
	TSYM_TRY(tsym_function_name_find(scopes->open, place, die, &name));
	const char *text = name.linkage ? name.linkage : name.plain;
	if (!text || !text[0])
		return NULL;
	TSYM_TRY(tsym_unit_strings_add(scopes->strings, tsym_span_of(text), &scope->name));
	if (name.linkage ? !name.is_unreadable : !is_cpp(name.declaration.unit, place.unit))
		return NULL;

	scope->qualified_name = scope->name;
	if (!scopes->qualify)
		return NULL;
	TSYM_TRY(tsym_put_qualified_name(&scopes->strings->draft, scopes->open, &name));
	return tsym_unit_strings_add_draft(scopes->strings, &scope->qualified_name);
}

// Most calls share their origin with an earlier one.
static struct tsym_error *name_scope(struct tsym_scopes *scopes, struct tsym_die_place place,
				     const struct tsym_die *die, struct tsym_scope *scope)
{
	if (!die->kinds[TSYM_SLOT_ORIGIN] || die->kinds[TSYM_SLOT_NAME] ||
	    die->kinds[TSYM_SLOT_LINKAGE_NAME])
		return tsym_scopes_find_names(scopes, place, die, scope);

	uint64_t origin = die->values[TSYM_SLOT_ORIGIN] << 8 | die->kinds[TSYM_SLOT_ORIGIN];
	uint32_t earlier = tsym_map_get(&scopes->by_origin, origin);
	if (earlier == TSYM_NO_ID) {
		TSYM_TRY_ALLOC(
			tsym_map_put(&scopes->by_origin, origin, (uint32_t)scopes->list.count));
		return tsym_scopes_find_names(scopes, place, die, scope);
	}
	scope->name = scopes->list.items[earlier].name;
	scope->qualified_name = scopes->list.items[earlier].qualified_name;
	return NULL;
}

// `*current` is the scope that a call is in, or TSYM_NO_ID for a function. It becomes the new one.
static struct tsym_error *add_scope(struct tsym_scopes *scopes, struct tsym_die_place place,
				    const struct tsym_die *die, uint32_t *current)
{
	uint32_t index = (uint32_t)scopes->list.count;
	const struct tsym_range_list *ranges = &scopes->ranges.intervals;
	size_t first_range = ranges->count;
	TSYM_TRY(tsym_collect_die_ranges(&scopes->ranges, place.unit, die, index));

	struct tsym_scope scope = {
		.parent = *current,
		.name = TSYM_NO_ID,
		.qualified_name = TSYM_NO_ID,
		.call = tsym_source_place_of(
			(uint32_t)tsym_die_number(die, TSYM_SLOT_CALL_FILE, TSYM_NO_ID),
			tsym_die_number(die, TSYM_SLOT_CALL_LINE, 0),
			tsym_die_number(die, TSYM_SLOT_CALL_COLUMN, 0),
			tsym_die_number(die, TSYM_SLOT_DISCRIMINATOR, 0)),
	};
	if (scope.parent == TSYM_NO_ID) {
		if (ranges->count == first_range) // discarded, and its calls with it
			return NULL;
		scope.start = ranges->items[first_range].start;
	}
	TSYM_TRY(name_scope(scopes, place, die, &scope));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&scopes->list, scope));
	*current = index;
	return NULL;
}

static struct tsym_error *walk(struct tsym_scopes *scopes, struct tsym_unit *unit)
{
	// Other languages define functions inside of types.
	bool is_c = tsym_unit_language(unit) == TSYM_LANGUAGE_C;
	unsigned skipped_roles = 1u << TSYM_ROLE_CODELESS | 1u << TSYM_ROLE_CALL_SITE |
				 (is_c ? 1u << TSYM_ROLE_CLASS : 0);

	uint32_t around[TSYM_MOST_DIE_DEPTH]; // the innermost scope, at each depth
	size_t depth = 0;
	around[0] = TSYM_NO_ID;
	struct tsym_cursor cur = tsym_die_cursor(unit, unit->header.first_die);
	while (tsym_cursor_left(&cur)) {
		struct tsym_die_place place = { unit, cur.pos };
		const struct tsym_abbrev *abbrev = tsym_die_begin(unit, &cur);
		if (!abbrev) {
			depth -= depth > 0;
			continue;
		}

		struct tsym_die die;
		uint32_t scope = abbrev->role == TSYM_ROLE_FUNCTION ? TSYM_NO_ID : around[depth];
		if (abbrev->role == TSYM_ROLE_FUNCTION
			    ? abbrev->has_code
			    : abbrev->role == TSYM_ROLE_INLINED_CALL && scope != TSYM_NO_ID) {
			tsym_die_read(unit, &cur, abbrev, &die);
			if (!cur.failed)
				TSYM_TRY(add_scope(scopes, place, &die, &scope));
		} else if (abbrev->has_sibling && (skipped_roles >> abbrev->role & 1)) {
			tsym_die_read(unit, &cur, abbrev, &die);
			if (tsym_die_skip_children(unit, &cur, &die))
				continue;
		} else {
			tsym_die_skip(unit, &cur, abbrev);
		}

		// Without a branch, which would be mispredicted often.
		around[depth + 1] = scope;
		depth += abbrev->has_children;
		if (TSYM_UNLIKELY(depth + 1 == TSYM_MOST_DIE_DEPTH))
			return tsym_die_error(place.offset, "entries are nested too deeply");
	}
	return cur.failed ? tsym_die_error(cur.pos, "damaged entry") : NULL;
}

struct tsym_error *tsym_scopes_read(struct tsym_scopes *scopes, struct tsym_unit *unit)
{
	tsym_scopes_clear(scopes);
	struct tsym_error *err = walk(scopes, unit);
	if (err) {
		tsym_scopes_clear(scopes);
		return err;
	}
	// A call comes after the scope that it is in.
	return tsym_range_store_fill(&scopes->innermost, &scopes->ranges.intervals,
				     TSYM_HIGHEST_VALUE_WINS);
}

void tsym_scopes_clear(struct tsym_scopes *scopes)
{
	scopes->list.count = scopes->ranges.intervals.count = scopes->ranges.entries_read = 0;
	scopes->innermost.starts.count = scopes->innermost.values.count = 0;
	tsym_map_deinit(&scopes->by_origin);
}

void tsym_scopes_deinit(struct tsym_scopes *scopes)
{
	tsym_map_deinit(&scopes->by_origin);
	tsym_range_collector_deinit(&scopes->ranges);
	tsym_range_store_deinit(&scopes->innermost);
	TSYM_VECTOR_DEINIT(&scopes->list);
}
