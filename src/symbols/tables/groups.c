// Tells whether the names at one address are those of several functions, or aliases of one.
#include "base/search.h"
#include "symbols/demangle/merged_name.h"
#include "symbols/tables/state.h"

#define MOST_MEMBERS_COMPARED 256
// More units than this that claim one C++ symbol have copies of one inline function.
#define MOST_CLAIMS_OF_MANGLED 8
#define MOST_CLAIMS 256

void tsym_tables_mark_shared_ranges(struct tsym_tables *tables)
{
	const struct tsym_range_list *shared = &tables->dwarf->shared_ranges;
	struct tsym_symbol_table *table = &tables->functions;
	size_t hint = 0;
	for (size_t first = 0, end = 0; first < shared->count; first = end) {
		uint64_t start = shared->items[first].start;
		while (end < shared->count && shared->items[end].start == start)
			end++;
		uint32_t index =
			tsym_range_map_find(tsym_range_store_map(&table->ranges), start, &hint);
		if (index == TSYM_NO_ID || table->symbols.items[index].start != start)
			continue;
		struct tsym_symbol *symbol = &table->symbols.items[index];
		bool is_inline = tsym_is_mangled(table->names.items[index].data) &&
				 (symbol->binding == TSYM_BINDING_WEAK ||
				  end - first > MOST_CLAIMS_OF_MANGLED);
		if (!is_inline)
			symbol->sharing |= TSYM_SYMBOL_IS_CLAIMED_TWICE;
	}
}

static void tsym_group_deinit(struct tsym_group *group)
{
	TSYM_FOR_EACH (member, &group->members)
		tsym_symbol_name_deinit(&member->name);
	TSYM_VECTOR_DEINIT(&group->members);
	tsym_buffer_deinit(&group->label);
}

static int compare_members(const void *left, const void *right)
{
	const struct tsym_member *a = left, *b = right;
	return strcmp(a->name.text, b->name.text);
}

static struct tsym_error *add_symbols(struct tsym_group *group, const struct tsym_symbol_view *view,
				      uint32_t first)
{
	const char *first_name = tsym_string_view_get(&view->names, first);
	for (uint32_t i = first; first_name && i < view->names.count; i++) {
		struct tsym_symbol symbol = view->symbols[i];
		if (i > first && symbol.sharing != TSYM_SYMBOL_IS_ALIAS)
			break;
		const char *name = tsym_string_view_get(&view->names, i);
		if (!name || strncmp(name, "_ZGT", 4) == 0) // a C++ function's transactional twin
			continue;
		group->has_namesakes |=
			i > first && symbol.source != TSYM_NO_ID && strcmp(name, first_name) == 0;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&group->members,
						(struct tsym_member){ { name }, symbol.binding }));
	}
	return NULL;
}

// Unmarks the members that are aliases of an earlier one, and counts the rest.
static size_t count_functions(struct tsym_group *group)
{
	size_t count = 0;
	struct tsym_member *members = group->members.items;
	for (size_t i = 0; i < group->members.count; i++) {
		for (size_t j = i - TSYM_MIN(i, MOST_MEMBERS_COMPARED);
		     j < i && members[i].is_function; j++)
			members[i].is_function =
				!members[j].is_function ||
				!tsym_are_aliases(members[j].name.text, members[i].name.text);
		count += members[i].is_function;
	}
	return count;
}

// C has aliases with any spelling. Without DWARF, those that are weak or reserved are taken to be
// such; and so are all global ones if no linker merged them, since a compiler may not.
static void guess_from_symbols(const struct tsym_tables *tables, struct tsym_group *group)
{
	bool may_be_merged = tables->linker != TSYM_LINKER_PLAIN;
	TSYM_FOR_EACH (member, &group->members) {
		if (!tsym_is_mangled(member->name.text))
			member->is_function &=
				member->binding != TSYM_BINDING_WEAK && member->name.text[0] != '_';
		may_be_merged |= member->is_function && member->binding == TSYM_BINDING_LOCAL;
	}
	TSYM_FOR_EACH (member, &group->members)
		member->is_function &= may_be_merged || tsym_is_mangled(member->name.text);
}

// Whether the unit defines the function with the code of `kept`, or with none.
static bool is_defined_at(const struct tsym_unit_calls *unit, const struct tsym_scope *kept,
			  const char *name)
{
	for (size_t i = 0; kept && i < unit->table->definition_count; i++) {
		const struct tsym_definition *definition = &unit->table->definitions[i];
		const char *defined = tsym_string_view_get(&unit->strings, definition->name);
		if ((definition->start == 0 || definition->start == kept->start) && defined &&
		    tsym_differ_in_suffix_only(defined, name))
			return true;
	}
	return false;
}

// An alias has no definition of its own.
static struct tsym_error *check_definitions(struct tsym_tables *tables, struct tsym_group *group,
					    uint64_t start)
{
	struct tsym_unit_calls unit;
	TSYM_TRY(tsym_tables_unit_calls_at(tables, start, &unit));
	enum tsym_unit_maker maker = unit.table->maker;
	bool crosses_units =
		tables->linker == TSYM_LINKER_KEEPS_SYMBOLS || maker == TSYM_MADE_AT_LINK_TIME;
	if (maker != TSYM_MADE_BY_ASSEMBLER && !tsym_unit_function_at(&unit, start)) {
		guess_from_symbols(tables, group);
		return NULL;
	}
	TSYM_FOR_EACH (member, &group->members) {
		if (tsym_is_mangled(member->name.text))
			continue;
		TSYM_TRY(tsym_tables_unit_calls_at(tables, start, &unit));
		member->is_function = maker != TSYM_MADE_BY_ASSEMBLER &&
				      is_defined_at(&unit, tsym_unit_function_at(&unit, start),
						    member->name.text);
		if (member->is_function || !crosses_units || maker == TSYM_MADE_BY_ASSEMBLER)
			continue;
		uint32_t other;
		TSYM_TRY(tsym_tables_find_removed(tables, member->name.text, &other));
		member->is_function = tsym_tables_may_search_units(tables)
					      ? other != TSYM_NO_ID
					      : member->binding != TSYM_BINDING_WEAK;
	}
	return NULL;
}

static struct tsym_error *add_claim(struct tsym_group *claims, const struct tsym_unit_calls *unit,
				    const struct tsym_definition *definition)
{
	const char *name = tsym_string_view_get(&unit->strings, definition->qualified_name)
				   ?: tsym_string_view_get(&unit->strings, definition->name);
	struct tsym_member claim = { { name }, .is_function = true };
	if (name && unit->table->maker != TSYM_MADE_BY_ASSEMBLER)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&claims->members, claim));
	return NULL;
}

static struct tsym_error *list_claims(struct tsym_tables *tables, uint64_t start,
				      struct tsym_group *claims)
{
	tsym_tables_leave_entry(tables);
	TSYM_TRY(tsym_tables_load(tables, true, NULL));
	const struct tsym_range *ranges = tables->dwarf->shared_ranges.items;
	size_t count = tables->dwarf->shared_ranges.count;
	size_t first = TSYM_PARTITION_POINT(at, count, ranges[at].start < start);
	for (size_t i = first; i < TSYM_MIN(count, first + MOST_CLAIMS) && ranges[i].start == start;
	     i++) {
		if (i > first && ranges[i].value == ranges[i - 1].value)
			continue;
		struct tsym_unit_calls unit;
		TSYM_TRY(tsym_tables_unit_calls(tables, ranges[i].value, &unit));
		for (size_t j = 0; j < unit.table->definition_count; j++) {
			if (unit.table->definitions[j].start == start)
				TSYM_TRY(add_claim(claims, &unit, &unit.table->definitions[j]));
		}
	}
	return NULL;
}

// A hidden inline function is local too, but all its copies are one function.
static bool is_static(const struct tsym_member *member)
{
	const char *name = member->name.text;
	return member->binding == TSYM_BINDING_LOCAL &&
	       (!tsym_is_mangled(name) || name[2] == 'L' || strstr(name, "_GLOBAL__N_"));
}

// The functions that DWARF places at the address, whether or not they kept their symbols.
static struct tsym_error *add_claims(struct tsym_tables *tables, struct tsym_group *group,
				     uint64_t start)
{
	TSYM_SCOPED(tsym_group) claims = { 0 };
	TSYM_TRY(list_claims(tables, start, &claims));
	size_t count = count_functions(&claims);
	group->has_namesakes |= count < claims.members.count && group->members.count &&
				is_static(&group->members.items[0]);
	TSYM_FOR_EACH (claim, &claims.members) {
		bool has_symbol = false;
		for (size_t i = 0; count > 1 && !has_symbol && i < group->members.count; i++) {
			struct tsym_member *member = &group->members.items[i];
			has_symbol = tsym_symbol_name_is(&member->name, claim->name.text,
							 claim->name.text);
			member->is_function |= has_symbol;
		}
		if (count > 1 && !has_symbol)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&group->members, *claim));
	}
	return NULL;
}

// DWARF defines a function that gcc made a wrapper of, in the target's unit, but gives it no code.
static struct tsym_error *is_left_by_merging(struct tsym_tables *tables, uint64_t target,
					     uint64_t start, const char *name, bool *ret)
{
	struct tsym_tables_view view;
	TSYM_TRY(tsym_tables_with_calls(tables, 0, 0, &view));
	size_t hint = 0;
	uint32_t home = tsym_range_map_find(view.unit_index, target, &hint);
	uint32_t own = tsym_range_map_find(view.unit_index, start, &hint);
	*ret = false;
	if (home >= view.unit_count || (own != TSYM_NO_ID && own != home))
		return NULL;
	// Most wrappers are in the source, which shows without decoding the unit again.
	struct tsym_unit_calls unit = { home, &view.units[home] };
	if (tsym_unit_function_at(&unit, start))
		return NULL;
	TSYM_TRY(tsym_tables_unit_calls(tables, home, &unit));
	if (tsym_unit_function_at(&unit, start) || unit.table->maker == TSYM_MADE_BY_ASSEMBLER)
		return NULL;

	TSYM_SCOPED(tsym_symbol_name) wrapper = { name };
	uint32_t definer = tsym_unit_defines(&unit, &wrapper) ? home : TSYM_NO_ID;
	if (definer == TSYM_NO_ID && unit.table->maker == TSYM_MADE_AT_LINK_TIME)
		TSYM_TRY(tsym_tables_find_removed(tables, name, &definer));
	*ret = definer != TSYM_NO_ID;
	return NULL;
}

static struct tsym_error *add_wrappers(struct tsym_tables *tables, struct tsym_group *group,
				       const struct tsym_symbol_view *view, uint32_t index)
{
	for (uint32_t i = index + 1;
	     i < view->names.count && view->symbols[i].sharing & TSYM_SYMBOL_IS_ALIAS; i++) {
		struct tsym_member wrapper = { { tsym_string_view_get(&view->names, i) },
					       .is_wrapper = true };
		if (wrapper.name.text && view->symbols[i].sharing & TSYM_SYMBOL_IS_WRAPPER)
			TSYM_TRY(is_left_by_merging(tables, view->symbols[index].start,
						    view->symbols[i].start, wrapper.name.text,
						    &wrapper.is_function));
		if (wrapper.is_function)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&group->members, wrapper));
		group->has_wrappers |= wrapper.is_function;
	}
	return NULL;
}

static struct tsym_error *make_label(struct tsym_group *group)
{
	const char *shown[TSYM_MERGED_NAMES_SHOWN];
	size_t count = 0;
	TSYM_FOR_EACH (member, &group->members) {
		if (member->is_function && count++ < TSYM_MERGED_NAMES_SHOWN)
			shown[count - 1] = member->name.text;
	}
	tsym_put_merged_name(&group->label, shown, count);
	TSYM_TRY_ALLOC(tsym_buffer_text(&group->label));
	return NULL;
}

static struct tsym_error *examine(struct tsym_tables *tables, const struct tsym_symbol_view *view,
				  uint32_t index, struct tsym_group *group)
{
	struct tsym_symbol symbol = view->symbols[index];
	TSYM_TRY(add_symbols(group, view, index));
	bool has_plain_name = false;
	TSYM_FOR_EACH (member, &group->members) {
		member->is_function = true;
		has_plain_name |= !tsym_is_mangled(member->name.text);
	}
	// Different mangled names are different functions.
	if (count_functions(group) > 1 && has_plain_name)
		TSYM_TRY(check_definitions(tables, group, symbol.start));
	if (symbol.sharing & TSYM_SYMBOL_IS_CLAIMED_TWICE)
		TSYM_TRY(add_claims(tables, group, symbol.start));
	TSYM_TRY(add_wrappers(tables, group, view, index));
	if (count_functions(group) < 2 && !group->has_namesakes)
		return NULL;
	TSYM_VECTOR_SORT(&group->members, compare_members);
	return make_label(group);
}

struct tsym_error *tsym_tables_find_group(struct tsym_tables *tables, uint64_t address,
					  struct tsym_group **ret)
{
	struct tsym_merged *merged = &tables->merged;
	struct tsym_symbol_view view = tables->answers_from_entry
					       ? tables->entry_view.functions
					       : tsym_symbol_view_of(&tables->functions);
	size_t hint = 0;
	uint32_t index = tsym_range_map_find(view.ranges, address, &hint);
	*ret = NULL;
	if (index >= view.names.count)
		return NULL;

	uint32_t number = tsym_map_get(&merged->group_at, view.symbols[index].start);
	if (number == TSYM_NO_ID) {
		uint64_t start = view.symbols[index].start;
		TSYM_SCOPED(tsym_group) group = { 0 };
		TSYM_TRY(examine(tables, &view, index, &group));
		number = group.label.size ? (uint32_t)merged->groups.count + 1 : 0;
		if (number) {
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&merged->groups, group));
			group = (struct tsym_group){ 0 };
		}
		TSYM_TRY_ALLOC(tsym_map_put(&merged->group_at, start, number));
	}
	*ret = number ? &merged->groups.items[number - 1] : NULL;
	return NULL;
}

void tsym_merged_deinit(struct tsym_merged *merged)
{
	TSYM_FOR_EACH (group, &merged->groups)
		tsym_group_deinit(group);
	TSYM_VECTOR_DEINIT(&merged->groups);
	tsym_map_deinit(&merged->group_at);
	tsym_map_deinit(&merged->symbols);
	tsym_map_deinit(&merged->removed);
}
