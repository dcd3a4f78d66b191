#include "pipeline/trace/merged.h"
#include "pipeline/trace/naming.h"

// The locations are named, and the caller is not in doubt.
struct call {
	uint32_t callee, caller;
	bool caller_was_chosen;
};

static struct tsym_error *find_callees(struct tsym_loader *loader, struct call call,
				       struct tsym_callees *callees)
{
	const struct tsym_profile *profile = loader->profile;
	const struct tsym_location *caller = &profile->locations.items[call.caller];
	const struct tsym_module_spec *spec = &profile->modules.items[caller->module].spec;
	if (caller->miss || !caller->address || spec->kind != TSYM_MODULE_FILE)
		return NULL;

	uint32_t name = profile->lines.items[caller->first_line + caller->line_count - 1].raw_name;
	bool is_restored = caller->flags & TSYM_LOCATION_RESTORED;
	struct tsym_call_request request = {
		.address = caller->address,
		.caller = call.caller_was_chosen || is_restored
				  ? tsym_profile_string(profile, name).data
				  : NULL,
		.is_anywhere = is_restored,
		.follows_tail_calls =
			caller->module != profile->locations.items[call.callee].module,
	};
	struct tsym_module *module;
	TSYM_TRY(tsym_loader_module(loader, caller->module, &module));
	return tsym_module_find_callees(module, spec->address_kind, request, callees);
}

// The callers of one function share its location.
static struct tsym_error *share_location(struct tsym_loader *loader, uint32_t merged, uint32_t *id)
{
	struct tsym_profile *profile = loader->profile;
	struct tsym_location chosen = profile->locations.items[*id];
	struct tsym_line outer = profile->lines.items[chosen.first_line + chosen.line_count - 1];
	uint64_t key = (uint64_t)merged << 32 | (uint64_t)outer.raw_name << 1 |
		       (outer.file != TSYM_EMPTY_STRING || chosen.line_count > 1);
	uint32_t earlier = chosen.flags & TSYM_LOCATION_MERGED
				   ? merged
				   : tsym_map_get(&loader->state->chosen_by_name, key);
	if (earlier == TSYM_NO_ID) {
		TSYM_TRY_ALLOC(tsym_map_put(&loader->state->chosen_by_name, key, *id));
		return NULL;
	}
	profile->locations.count--;
	profile->lines.count = chosen.first_line;
	*id = earlier;
	return NULL;
}

static struct tsym_error *choose(struct tsym_loader *loader, struct call call, uint32_t *ret)
{
	struct tsym_map *known = &loader->state->chosen_by_call;
	uint64_t key = (uint64_t)call.callee << 32 | call.caller;
	if ((*ret = tsym_map_get(known, key)) != TSYM_NO_ID)
		return NULL;

	TSYM_SCOPED(tsym_callees) callees = { 0 };
	TSYM_TRY(find_callees(loader, call, &callees));
	*ret = call.callee;
	if (callees.list.count) {
		struct tsym_location copy = loader->profile->locations.items[call.callee];
		copy.line_count = 0;
		copy.flags &= ~TSYM_LOCATION_MERGED;
		TSYM_TRY(tsym_profile_add_location(loader->profile, copy, ret));
		TSYM_TRY(tsym_loader_name_called(loader, *ret, &callees));
		TSYM_TRY(share_location(loader, call.callee, ret));
	}
	TSYM_TRY_ALLOC(tsym_map_put(known, key, *ret));
	return NULL;
}

static bool is_merged(const struct tsym_loader *loader, uint32_t location)
{
	return loader->profile->locations.items[location].flags & TSYM_LOCATION_MERGED;
}

struct tsym_error *tsym_loader_choose_merged(struct tsym_loader *loader, struct tsym_stack *stack)
{
	struct tsym_loader_state *state = loader->state;
	if (!state->has_merged || stack->count < 2)
		return NULL;
	const uint32_t *given = stack->locations;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&state->chosen_stack, stack->count));
	uint32_t *chosen = memcpy(state->chosen_stack.items, given, stack->count * sizeof(*given));
	// From the root, since a merged caller's call sites count only once it is chosen itself.
	for (size_t i = stack->count - 1; i-- > 0;) {
		if (!is_merged(loader, given[i]) || is_merged(loader, chosen[i + 1]))
			continue;
		struct call call = { given[i], chosen[i + 1], chosen[i + 1] != given[i + 1] };
		TSYM_TRY(choose(loader, call, &chosen[i]));
		if (chosen[i] != given[i])
			stack->locations = chosen;
	}
	return NULL;
}

static bool has_marked(const bool *marks, struct tsym_stack stack)
{
	bool has = false;
	for (size_t i = 0; i < stack.count; i++)
		has |= marks[stack.locations[i]];
	return has;
}

// A chosen location stands for one merged one, so different rows stay different.
struct tsym_error *tsym_loader_choose_merged_in_rows(struct tsym_loader *loader)
{
	struct tsym_profile *profile = loader->profile;
	if (!loader->state->has_merged)
		return NULL;
	uint32_t count = tsym_intern_count(&profile->stacks);
	TSYM_AUTO_FREE bool *has_row = tsym_profile_used_stacks(profile);
	TSYM_AUTO_FREE bool *marks = calloc(profile->locations.count, sizeof(*marks));
	TSYM_TRY_ALLOC(has_row && marks);
	for (uint32_t id = 0; id < profile->locations.count; id++)
		marks[id] = is_merged(loader, id);

	TSYM_SCOPED(tsym_map) successors = { 0 };
	for (uint32_t id = 0, chosen; id < count; id++) {
		struct tsym_stack given = tsym_profile_stack(profile, id), stack = given;
		if (has_row[id] && has_marked(marks, given))
			TSYM_TRY(tsym_loader_choose_merged(loader, &stack));
		if (stack.locations == given.locations)
			continue;
		TSYM_TRY(tsym_profile_add_stack(profile, stack, &chosen));
		TSYM_TRY_ALLOC(tsym_map_put(&successors, id, chosen));
	}
	for (size_t i = 0; successors.count && i < profile->rows.count; i++) {
		uint32_t chosen = tsym_map_get(&successors, profile->rows.items[i].key.stack);
		if (chosen != TSYM_NO_ID)
			profile->rows.items[i].key.stack = chosen;
	}
	return NULL;
}
