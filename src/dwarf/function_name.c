#include "dwarf/function_name.h"

#include "base/intern.h"
#include "base/search.h"
#include "dwarf/die.h"

#define MOST_ORIGINS 16
#define MOST_NAME_PARTS 32

// A name that leads nowhere is damage, unless it is in a dwz file that is known to be missing.
static struct tsym_error *read_name(struct tsym_die_place place, const struct tsym_die *die,
				    enum tsym_slot slot, const char **name)
{
	if (*name || die->kinds[slot] == TSYM_VALUE_ABSENT)
		return NULL;
	*name = tsym_die_string(place.unit, die, slot);
	if (*name || (die->kinds[slot] == TSYM_VALUE_ALT_STRING && !place.unit->file->alt))
		return NULL;
	return tsym_die_error(place.offset, "the name lies outside the string section");
}

static struct tsym_error *follow_origins(struct tsym_open_units *open, struct tsym_die_place place,
					 const struct tsym_die *die, bool stop_at_linkage,
					 struct tsym_function_name *ret)
{
	struct tsym_function_name name = { 0 };
	struct tsym_die origin;
	for (int step = 0; step < MOST_ORIGINS; step++, die = &origin) {
		name.declaration = place;
		TSYM_TRY(read_name(place, die, TSYM_SLOT_LINKAGE_NAME, &name.linkage));
		place.unit = NULL;
		if (!name.linkage || !stop_at_linkage) {
			TSYM_TRY(read_name(name.declaration, die, TSYM_SLOT_NAME, &name.plain));
			TSYM_TRY(tsym_die_origin(open, name.declaration.unit, die, &place));
		}
		if (!place.unit) {
			*ret = name;
			return NULL;
		}
		TSYM_TRY(tsym_die_read_at(place, &origin));
	}
	return tsym_die_error(place.offset, "entries refer to each other in a circle");
}

// The schemes of C++, Rust, D and OCaml.
static bool has_demangler(const char *linkage)
{
	if (linkage[0] == '_')
		return linkage[1] == 'Z' || linkage[1] == 'R' || linkage[1] == 'D';
	return tsym_span_starts_with(tsym_span_of(linkage), "caml");
}

// In C an ordinary linkage name is a label that the programmer chose. Elsewhere, one with dots is
// qualified already, as in Zig.
static bool looks_mangled(const char *linkage, enum tsym_language language)
{
	if (linkage[0] == '$' || linkage[0] == '?' || (linkage[0] == '_' && linkage[1] == '$'))
		return true;
	return language == TSYM_LANGUAGE_SWIFT ||
	       (language == TSYM_LANGUAGE_OTHER && !strchr(linkage, '.'));
}

struct tsym_error *tsym_function_name_find(struct tsym_open_units *open,
					   struct tsym_die_place place, const struct tsym_die *die,
					   struct tsym_function_name *ret)
{
	TSYM_TRY(follow_origins(open, place, die, true, ret));
	if (!ret->linkage || has_demangler(ret->linkage))
		return NULL;
	enum tsym_language language = tsym_unit_language(place.unit);
	if (!looks_mangled(ret->linkage, language))
		return NULL;
	TSYM_TRY(follow_origins(open, place, die, false, ret));
	ret->is_unreadable = ret->plain && ret->plain[0] && strcmp(ret->plain, ret->linkage) != 0;
	return NULL;
}

// A namespace, a class or a function that has children.
struct tsym_container {
	uint64_t start, end;
	uint32_t parent;
	uint8_t role;
};

struct containers {
	struct tsym_container *items;
	size_t count, capacity;
};

static struct tsym_error *list_containers(const struct tsym_unit *unit, struct containers *list)
{
	uint32_t around[TSYM_MOST_DIE_DEPTH] = { TSYM_NO_ID }; // the innermost, at each depth
	size_t depth = 0;
	struct tsym_cursor cur = tsym_die_cursor(unit, unit->header.first_die);
	while (tsym_cursor_left(&cur)) {
		uint64_t start = cur.pos;
		const struct tsym_abbrev *abbrev = tsym_die_begin(unit, &cur);
		if (!abbrev) {
			if (depth > 0 && around[depth] != around[depth - 1])
				list->items[around[depth]].end = cur.pos;
			depth -= depth > 0;
			continue;
		}
		tsym_die_skip(unit, &cur, abbrev);
		if (!abbrev->has_children)
			continue;
		if (++depth == TSYM_MOST_DIE_DEPTH)
			return tsym_die_error(start, "entries are nested too deeply");
		around[depth] = around[depth - 1];
		if (abbrev->role >= TSYM_ROLE_CLASS && abbrev->role <= TSYM_ROLE_FUNCTION) {
			struct tsym_container container = { start, cur.size, around[depth],
							    abbrev->role };
			around[depth] = (uint32_t)list->count;
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(list, container));
		}
	}
	return cur.failed ? tsym_die_error(cur.pos, "damaged entry") : NULL;
}

// DIEs do not point at their parents, so finding one takes a pass over the unit.
static struct tsym_error *keep_containers(struct tsym_open_units *open, struct tsym_unit *unit)
{
	TSYM_AUTO_FREE struct containers list = { 0 };
	TSYM_TRY(list_containers(unit, &list));
	unit->containers = (const void *)tsym_arena_copy(
		&open->arena, TSYM_BYTES_OF_ARRAY(list.items, list.count));
	TSYM_TRY_ALLOC(unit->containers);
	unit->container_count = list.count;
	return NULL;
}

// The innermost container around a DIE, or NULL.
static const struct tsym_container *container_around(struct tsym_die_place place)
{
	const struct tsym_container *containers = place.unit->containers;
	size_t low = TSYM_PARTITION_POINT(i, place.unit->container_count,
					  containers[i].start < place.offset);
	uint32_t index = low ? (uint32_t)low - 1 : TSYM_NO_ID;
	while (index != TSYM_NO_ID && containers[index].end <= place.offset)
		index = containers[index].parent;
	return index == TSYM_NO_ID ? NULL : &containers[index];
}

static const char *stand_in_name(enum tsym_role role, const char *member)
{
	if (role == TSYM_ROLE_NAMESPACE)
		return "(anonymous namespace)";
	bool is_call = tsym_span_starts_with(tsym_span_of(member), "operator()");
	return is_call ? "{lambda}" : "{unnamed type}";
}

struct tsym_error *tsym_put_qualified_name(struct tsym_buffer *out, struct tsym_open_units *open,
					   const struct tsym_function_name *name)
{
	const char *parts[MOST_NAME_PARTS] = { name->plain }; // innermost first
	size_t count = 1;
	for (struct tsym_die_place place = name->declaration; count < MOST_NAME_PARTS; count++) {
		if (!place.unit->containers)
			TSYM_TRY(keep_containers(open, place.unit));
		const struct tsym_container *around = container_around(place);
		if (!around)
			break;

		struct tsym_die die;
		struct tsym_function_name outer;
		place.offset = around->start;
		TSYM_TRY(tsym_die_read_at(place, &die));
		TSYM_TRY(follow_origins(open, place, &die, false, &outer));
		parts[count] =
			outer.plain ? outer.plain : stand_in_name(around->role, parts[count - 1]);
		place = outer.declaration;
	}
	bool is_swift = tsym_unit_language(name->declaration.unit) == TSYM_LANGUAGE_SWIFT;
	const char *separator = is_swift ? "." : "::";
	while (count--) {
		tsym_put_text(out, parts[count]);
		tsym_put_text(out, count ? separator : "");
	}
	return NULL;
}
