// Names an address in merged functions: after the one that was called, or else after all of them.
#include "symbols/source.h"
#include "symbols/tables/state.h"

struct choice {
	struct tsym_member *member; // NULL if none was called
	struct tsym_callee callee;
	bool is_unsure;
};

// Returns whether the callee is in the group.
static bool consider(struct choice *choice, struct tsym_group *group, struct tsym_callee callee)
{
	bool found = false;
	TSYM_FOR_EACH (member, &group->members) {
		if (!tsym_symbol_name_is(&member->name, callee.name, callee.qualified_name))
			continue;
		found = true;
		if (choice->member &&
		    !tsym_are_aliases(choice->member->name.text, member->name.text))
			choice->is_unsure = true;
		if (!choice->member || member->is_function) {
			choice->member = member;
			choice->callee = callee;
		}
	}
	return found;
}

// If the callee is none of the group, it got there by tail calls, which must all be known.
static struct tsym_error *choose(struct tsym_tables *tables, struct tsym_group *group,
				 struct tsym_callees *callees, struct choice *choice)
{
	TSYM_FOR_EACH (callee, &callees->list)
		consider(choice, group, *callee);
	bool needs_tail_calls = !choice->member;
	for (size_t i = 0; needs_tail_calls && !choice->is_unsure && i < callees->list.count; i++) {
		if (consider(choice, group, callees->list.items[i]))
			continue;
		TSYM_TRY(tsym_tables_follow_callee(tables, callees, i));
		choice->is_unsure |= !callees->list.items[i].is_followed;
	}
	choice->is_unsure |= callees->has_unknown || !choice->member;
	return NULL;
}

// gcc inlines a wrapper wherever it sees it, and the call site then names the wrapper's target.
static struct tsym_error *doubt_inlined_wrapper(struct tsym_tables *tables, uint64_t address,
						struct choice *choice)
{
	struct tsym_unit_calls unit;
	TSYM_TRY(tsym_tables_unit_calls_at(tables, address, &unit));
	bool saw_wrapper =
		choice->callee.tables == tables &&
		(choice->callee.unit == unit.index || unit.table->maker == TSYM_MADE_AT_LINK_TIME);
	choice->is_unsure = saw_wrapper && !choice->member->is_wrapper;
	return NULL;
}

// Whether the lines and the inlined calls at the address are those of the chosen function.
static struct tsym_error *owns_lines(struct tsym_tables *tables, const struct tsym_group *group,
				     const struct choice *choice, uint64_t address, bool *ret)
{
	struct tsym_unit_calls unit;
	TSYM_TRY(tsym_tables_unit_calls_at(tables, address, &unit));
	const struct tsym_scope *kept = tsym_unit_function_at(&unit, address);
	size_t claims = 0;
	for (size_t i = 0; kept && i < unit.table->definition_count; i++)
		claims += unit.table->definitions[i].start == kept->start;
	bool is_from_unit = choice->callee.tables == tables && choice->callee.unit == unit.index;
	*ret = claims == 1 && (is_from_unit || !group->has_namesakes) &&
	       tsym_unit_names(&unit, kept->name, kept->qualified_name, &choice->member->name);
	return NULL;
}

static struct tsym_error *name_merged(struct tsym_tables *tables, struct tsym_group *group,
				      struct tsym_callees *callees, struct tsym_answer *answer,
				      struct tsym_names *names)
{
	struct choice choice = { .is_unsure = !callees };
	bool has_lines = false;
	if (callees)
		TSYM_TRY(choose(tables, group, callees, &choice));
	if (!choice.is_unsure && group->has_wrappers)
		TSYM_TRY(doubt_inlined_wrapper(tables, answer->address, &choice));
	if (!choice.is_unsure)
		TSYM_TRY(owns_lines(tables, group, &choice, answer->address, &has_lines));

	const char *name = choice.is_unsure ? group->label.data : choice.member->name.text;
	if (has_lines)
		names->frames.items[answer->first_frame + answer->frame_count - 1].function = name;
	else
		TSYM_TRY(tsym_answer_set(answer, names, name, answer->start, answer->size));
	answer->is_merged = choice.is_unsure;
	return NULL;
}

struct tsym_error *tsym_tables_examine_shared(struct tsym_tables *tables,
					      const struct tsym_name_request *request)
{
	struct tsym_symbol_view view = tsym_symbol_view_of(&tables->functions);
	for (size_t i = 0, hint = 0; i < request->count; i++) {
		uint32_t index = tsym_range_map_find(view.ranges, request->addresses[i], &hint);
		struct tsym_group *group;
		if (index != TSYM_NO_ID && view.symbols[index].sharing)
			TSYM_TRY(tsym_tables_find_group(tables, request->addresses[i], &group));
		while (i + 1 < request->count && hint < view.ranges.count &&
		       request->addresses[i + 1] < view.ranges.starts[hint])
			i++;
	}
	return NULL;
}

struct tsym_error *tsym_tables_name_merged(struct tsym_tables *tables,
					   const struct tsym_name_request *request,
					   struct tsym_names *names)
{
	TSYM_FOR_EACH (answer, &names->answers) {
		if (TSYM_LIKELY(!answer->is_merged))
			continue;
		struct tsym_group *group;
		answer->is_merged = false;
		TSYM_TRY(tsym_tables_find_group(tables, answer->address, &group));
		if (group)
			TSYM_TRY(name_merged(tables, group, request->callees, answer, names));
	}
	return NULL;
}
