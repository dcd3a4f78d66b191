// Where a call led, by DWARF's call sites.
#include "base/search.h"
#include "symbols/tables/state.h"

#define MOST_CALLEES 256

static struct tsym_error *add_callee(struct tsym_callees *callees, const struct tsym_tables *tables,
				     const struct tsym_unit_calls *unit,
				     const struct tsym_call_site *site)
{
	struct tsym_callee callee = { tsym_string_view_get(&unit->strings, site->name),
				      tsym_string_view_get(&unit->strings, site->qualified_name),
				      tables, unit->index };
	if (!callee.name || callees->list.count == MOST_CALLEES) {
		callees->has_unknown = true;
		return NULL;
	}
	TSYM_FOR_EACH (listed, &callees->list) {
		if (listed->name == callee.name &&
		    listed->qualified_name == callee.qualified_name && listed->unit == callee.unit)
			return NULL;
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&callees->list, callee));
	return NULL;
}

static bool is_made_by(const struct tsym_unit_calls *unit, const struct tsym_call_site *site,
		       struct tsym_symbol_name *function)
{
	if (site->caller >= unit->table->definition_count)
		return false;
	const struct tsym_definition *caller = &unit->table->definitions[site->caller];
	return tsym_unit_names(unit, caller->name, caller->qualified_name, function);
}

static struct tsym_error *add_calls_of(struct tsym_callees *callees,
				       const struct tsym_tables *tables,
				       const struct tsym_unit_calls *unit,
				       struct tsym_symbol_name *function, bool tail_calls)
{
	for (size_t i = 0; i < unit->table->call_count; i++) {
		const struct tsym_call_site *site = &unit->table->calls[i];
		if (site->is_tail_call == tail_calls && is_made_by(unit, site, function))
			TSYM_TRY(add_callee(callees, tables, unit, site));
	}
	return NULL;
}

// Whether the unit says what the function calls. gcc says nothing of one that it merged itself.
static bool describes_calls_of(const struct tsym_unit_calls *unit,
			       struct tsym_symbol_name *function)
{
	for (size_t i = 0; i < unit->table->definition_count; i++) {
		const struct tsym_definition *definition = &unit->table->definitions[i];
		if (definition->start &&
		    tsym_unit_names(unit, definition->name, definition->qualified_name, function))
			return true;
	}
	for (size_t i = 0; i < unit->table->call_count; i++) {
		if (is_made_by(unit, &unit->table->calls[i], function))
			return true;
	}
	return false;
}

struct tsym_error *tsym_tables_follow_callee(struct tsym_tables *tables,
					     struct tsym_callees *callees, size_t index)
{
	struct tsym_callee callee = callees->list.items[index];
	if (callee.is_followed)
		return NULL;
	TSYM_SCOPED(tsym_symbol_name) function = { callee.qualified_name ?: callee.name };
	struct tsym_unit_calls unit;
	TSYM_TRY(tsym_tables_unit_calls(tables, callee.tables == tables ? callee.unit : TSYM_NO_ID,
					&unit));
	if (!describes_calls_of(&unit, &function)) {
		uint64_t start;
		TSYM_TRY(tsym_tables_find_symbol(tables, callee.name, &start));
		TSYM_TRY(tsym_tables_unit_calls_at(tables, start, &unit));
		if (!describes_calls_of(&unit, &function))
			return NULL;
	}
	callees->list.items[index].is_followed = true;
	return add_calls_of(callees, tables, &unit, &function, true);
}

// `caller` may be NULL.
static struct tsym_error *add_calls_at(struct tsym_callees *callees,
				       const struct tsym_tables *tables,
				       const struct tsym_unit_calls *unit, uint64_t return_address,
				       struct tsym_symbol_name *caller)
{
	const struct tsym_call_site *calls = unit->table->calls;
	size_t count = unit->table->call_count;
	for (size_t i = TSYM_PARTITION_POINT(at, count, calls[at].return_address < return_address);
	     i < count && calls[i].return_address == return_address; i++) {
		if (!calls[i].is_tail_call && (!caller || is_made_by(unit, &calls[i], caller)))
			TSYM_TRY(add_callee(callees, tables, unit, &calls[i]));
	}
	return NULL;
}

// Any of the caller's calls may be the one. Those of a function that the linker removed have no
// addresses.
static struct tsym_error *add_all_calls(struct tsym_callees *callees, struct tsym_tables *tables,
					struct tsym_unit_calls *unit,
					struct tsym_symbol_name *caller, bool with_tail_calls)
{
	if (!tsym_unit_defines(unit, caller)) {
		uint32_t index;
		TSYM_TRY(tsym_tables_find_removed(tables, caller->text, &index));
		TSYM_TRY(tsym_tables_unit_calls(tables, index, unit));
	}
	TSYM_TRY(add_calls_of(callees, tables, unit, caller, false));
	return with_tail_calls ? add_calls_of(callees, tables, unit, caller, true) : NULL;
}

struct tsym_error *tsym_tables_list_callees(struct tsym_tables *tables,
					    const struct tsym_call_request *request,
					    struct tsym_callees *callees)
{
	TSYM_SCOPED(tsym_symbol_name) caller = { request->caller };
	struct tsym_unit_calls unit;
	TSYM_TRY(tsym_tables_unit_calls_at(tables, request->address, &unit));
	const struct tsym_scope *kept = tsym_unit_function_at(&unit, request->address);
	bool was_removed =
		request->caller &&
		!(kept && tsym_unit_names(&unit, kept->name, kept->qualified_name, &caller));
	if (!request->is_anywhere)
		TSYM_TRY(add_calls_at(callees, tables, &unit, request->address + 1,
				      request->caller ? &caller : NULL));
	if ((request->is_anywhere || was_removed) && callees->list.count == 0 &&
	    !callees->has_unknown)
		TSYM_TRY(add_all_calls(callees, tables, &unit, &caller, request->is_anywhere));
	for (size_t i = 0; request->follows_tail_calls && i < callees->list.count; i++)
		TSYM_TRY(tsym_tables_follow_callee(tables, callees, i));
	return NULL;
}
