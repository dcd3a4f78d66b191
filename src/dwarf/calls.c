#include "dwarf/calls.h"

#include "dwarf/die.h"

static const struct tsym_scope unnamed = { .name = TSYM_NO_ID, .qualified_name = TSYM_NO_ID };

static struct tsym_error *add_definition(struct tsym_calls *calls, struct tsym_scopes *scopes,
					 struct tsym_die_place place, const struct tsym_die *die)
{
	struct tsym_scope names = unnamed;
	TSYM_TRY(tsym_scopes_find_names(scopes, place, die, &names));
	struct tsym_range_list *ranges = &scopes->ranges.intervals;
	size_t first = ranges->count;
	TSYM_TRY(tsym_collect_die_ranges(&scopes->ranges, place.unit, die, 0));
	struct tsym_definition definition = { ranges->count > first ? ranges->items[first].start
								    : 0,
					      names.name, names.qualified_name };
	ranges->count = first;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&calls->definitions, definition));
	return NULL;
}

static struct tsym_error *add_site(struct tsym_calls *calls, struct tsym_scopes *scopes,
				   struct tsym_die_place place, const struct tsym_die *die,
				   struct tsym_call_site site)
{
	struct tsym_scope names = unnamed;
	TSYM_TRY(tsym_scopes_find_names(scopes, place, die, &names));
	site.return_address = tsym_die_address(place.unit, die, TSYM_SLOT_LOW_PC);
	site.name = names.name;
	site.qualified_name = names.qualified_name;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&calls->sites, site));
	return NULL;
}

static struct tsym_error *walk(struct tsym_calls *calls, struct tsym_scopes *scopes,
			       struct tsym_unit *unit)
{
	uint32_t around[TSYM_MOST_DIE_DEPTH] = { TSYM_NO_ID }; // the definition, at each depth
	size_t depth = 0;
	struct tsym_cursor cur = tsym_die_cursor(unit, unit->header.first_die);
	while (tsym_cursor_left(&cur)) {
		struct tsym_die_place place = { unit, cur.pos };
		const struct tsym_abbrev *abbrev = tsym_die_begin(unit, &cur);
		if (!abbrev) {
			depth -= depth > 0;
			continue;
		}
		struct tsym_die die;
		tsym_die_read(unit, &cur, abbrev, &die);
		if (cur.failed)
			break;

		uint32_t function = around[depth];
		if (abbrev->role == TSYM_ROLE_FUNCTION && !abbrev->is_declaration) {
			function = (uint32_t)calls->definitions.count;
			TSYM_TRY(add_definition(calls, scopes, place, &die));
		} else if (abbrev->role == TSYM_ROLE_CALL_SITE && function != TSYM_NO_ID) {
			struct tsym_call_site site = { .caller = function,
						       .is_tail_call = abbrev->is_tail_call };
			TSYM_TRY(add_site(calls, scopes, place, &die, site));
		}
		around[depth + 1] = function;
		depth += abbrev->has_children;
		if (depth + 1 == TSYM_MOST_DIE_DEPTH)
			return tsym_die_error(place.offset, "entries are nested too deeply");
	}
	return cur.failed ? tsym_die_error(cur.pos, "damaged entry") : NULL;
}

static enum tsym_unit_maker maker_of(const struct tsym_unit *unit)
{
	if (tsym_unit_language(unit) == TSYM_LANGUAGE_ASSEMBLY)
		return TSYM_MADE_BY_ASSEMBLER;
	const char *name = tsym_die_string(unit, &unit->root, TSYM_SLOT_NAME);
	return name && strcmp(name, "<artificial>") == 0 ? TSYM_MADE_AT_LINK_TIME
							 : TSYM_MADE_BY_COMPILER;
}

static int compare_sites(const void *left, const void *right)
{
	const struct tsym_call_site *a = left, *b = right;
	return TSYM_COMPARE(a->return_address, b->return_address)
		       ?: TSYM_COMPARE(a->caller, b->caller);
}

struct tsym_error *tsym_calls_read(struct tsym_calls *calls, struct tsym_scopes *scopes,
				   struct tsym_unit *unit)
{
	tsym_calls_clear(calls);
	struct tsym_error *err = walk(calls, scopes, unit);
	if (err) {
		tsym_calls_clear(calls);
		return err;
	}
	calls->maker = maker_of(unit);
	TSYM_VECTOR_SORT(&calls->sites, compare_sites);
	return NULL;
}

void tsym_calls_clear(struct tsym_calls *calls)
{
	calls->maker = TSYM_MADE_BY_COMPILER;
	calls->definitions.count = calls->sites.count = 0;
}

void tsym_calls_deinit(struct tsym_calls *calls)
{
	TSYM_VECTOR_DEINIT(&calls->definitions);
	TSYM_VECTOR_DEINIT(&calls->sites);
}
