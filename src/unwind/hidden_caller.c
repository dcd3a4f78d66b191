#include "unwind/hidden_caller.h"

#define MOST_PARTS 16
#define DEEPEST_TAIL_CALLS 3
#define MOST_PROGRAMS 8

// Code that the call can have run: its target, what that jumps to, and so on.
struct part {
	struct tsym_code_function *function;
	struct tsym_code_function *owner; // itself, unless it was split off from that function
};

struct search {
	struct tsym_call_graph *graph;
	const struct tsym_skipping_step *step;
	struct part parts[MOST_PARTS];
	size_t part_count;

	// The calls that lead to the inner function.
	struct tsym_code_function *caller;
	struct tsym_code_address site;
	size_t site_count;
	bool has_several_callers;

	struct tsym_code_function *indirect_caller; // the first with a call that could go anywhere
	bool has_several_indirect_callers;
	bool enters_inner_module; // by name, at another function
	bool has_calls;
};

static const char *label_of(const struct search *search, uint32_t module)
{
	return search->graph->config.profile->modules.items[module].label;
}

static struct tsym_error *find_export(struct tsym_code_module *module, const char *name,
				      struct tsym_link *ret)
{
	*ret = (struct tsym_link){ 0 };
	const struct tsym_objfile *file = module->steps.binary;
	return file ? tsym_linkage_export(&module->linkage, file, name, ret) : NULL;
}

static struct tsym_error *try_definition(struct tsym_code_module *module, const char *name,
					 struct tsym_code_address *ret)
{
	struct tsym_link link;
	TSYM_TRY(find_export(module, name, &link));
	if (link.address && !link.is_resolver)
		*ret = (struct tsym_code_address){ module, link.address };
	return NULL;
}

// A profile does not keep which libraries one process had, so only one may have the name.
static struct tsym_error *find_in_libraries(const struct search *search,
					    const struct tsym_code_module *from, const char *name,
					    struct tsym_code_address *ret)
{
	size_t count = 0;
	for (uint32_t id = 0; id < search->graph->config.profile->modules.count; id++) {
		if (!tsym_needs_library(from->steps.binary, label_of(search, id)))
			continue;
		struct tsym_code_module *library;
		struct tsym_code_address found = { 0 };
		TSYM_TRY(tsym_call_graph_module(search->graph, id, &library));
		TSYM_TRY(try_definition(library, name, &found));
		if (found.module)
			*ret = count++ ? (struct tsym_code_address){ 0 } : found;
	}
	return NULL;
}

static struct tsym_error *follow(const struct search *search, struct tsym_code_module *from,
				 struct tsym_link link, struct tsym_code_address *ret)
{
	*ret = (struct tsym_code_address){ 0 };
	if (!link.name) {
		if (link.address && !link.is_resolver &&
		    tsym_objfile_is_code(from->steps.binary, link.address))
			*ret = (struct tsym_code_address){ from, link.address };
		return NULL;
	}
	TSYM_TRY(try_definition(search->step->inner->module, link.name, ret));
	if (!ret->module)
		TSYM_TRY(try_definition(from, link.name, ret));
	return ret->module ? NULL : find_in_libraries(search, from, link.name, ret);
}

// Whether `function` is the C library's that calls main(): __libc_start_main, or a part of it.
static struct tsym_error *calls_main(const struct search *search,
				     const struct tsym_code_function *function, bool *ret)
{
	struct tsym_code_address entry = { 0 };
	struct tsym_code_function *start;
	*ret = false;
	if (!tsym_ends_thread(function->module->steps.arch, function->module->steps.binary,
			      function->range))
		return NULL;
	TSYM_TRY(try_definition(function->module, "__libc_start_main", &entry));
	if (!entry.module) {
		struct tsym_function_range linked_in = { 0 };
		TSYM_TRY(tsym_find_function_symbol(function->module->steps.binary,
						   "__libc_start_main", &linked_in));
		entry = (struct tsym_code_address){ function->module, linked_in.start };
	}
	TSYM_TRY(tsym_call_graph_function(search->graph, entry, &start));
	TSYM_TRY(tsym_read_branches(start));
	*ret = start == function;
	TSYM_FOR_EACH (edge, &start->edges)
		*ret |= edge->link.address == function->range.start;
	return NULL;
}

// That of the inner function's own module, or else that of the only program which has one.
static struct tsym_error *find_main(const struct search *search, struct tsym_code_address *ret)
{
	const struct tsym_profile *profile = search->graph->config.profile;
	struct tsym_code_address found = { search->step->inner->module };
	struct tsym_function_range main;
	TSYM_TRY(tsym_main_of(found.module, &main));
	found.address = main.start;
	if (found.address) {
		*ret = found;
		return NULL;
	}
	size_t programs = 0, mains = 0;
	for (uint32_t id = 0; id < profile->modules.count; id++) {
		if (profile->modules.items[id].spec.kind != TSYM_MODULE_FILE ||
		    strstr(label_of(search, id), ".so"))
			continue;
		if (++programs > MOST_PROGRAMS)
			return NULL;
		struct tsym_code_address other;
		TSYM_TRY(tsym_call_graph_module(search->graph, id, &other.module));
		TSYM_TRY(tsym_main_of(other.module, &main));
		other.address = main.start;
		found = other.address ? other : found;
		mains += other.address != 0;
	}
	if (mains == 1)
		*ret = found;
	return NULL;
}

static struct tsym_error *find_called(const struct search *search, struct tsym_code_address *ret)
{
	struct tsym_code_address outer = search->step->outer;
	struct tsym_call_instruction call =
		tsym_call_in_file(outer.module->steps.binary, outer.address);
	struct tsym_link link;
	TSYM_TRY(tsym_link_of_branch(outer.module, call, &link));
	TSYM_TRY(follow(search, outer.module, link, ret));
	if (call.kind != TSYM_CALL_INDIRECT)
		return NULL;

	struct tsym_code_function *function;
	bool is_main;
	outer.address--;
	TSYM_TRY(tsym_call_graph_function(search->graph, outer, &function));
	TSYM_TRY(calls_main(search, function, &is_main));
	return is_main ? find_main(search, ret) : NULL;
}

// A tail call begins with an empty frame. Any other jump goes to more of the same function.
static struct tsym_error *add_part(struct search *search, struct tsym_code_address place,
				   struct tsym_code_function *from)
{
	struct part part;
	TSYM_TRY(tsym_call_graph_function(search->graph, place, &part.function));
	for (size_t i = 0; i < search->part_count; i++) {
		if (search->parts[i].function == part.function)
			return NULL;
	}
	struct tsym_frame_description frame;
	TSYM_TRY(tsym_module_steps_describe(&place.module->steps, place.address, false, &frame));
	const struct tsym_cfi_rule *empty = &place.module->steps.arch->frameless.cfa;
	bool is_entry = place.address == part.function->range.start &&
			memcmp(&frame.row.cfa, empty, sizeof(*empty)) == 0;
	part.owner = is_entry || !from ? part.function : from;
	if (search->part_count < MOST_PARTS)
		search->parts[search->part_count++] = part;
	return tsym_read_branches(part.function);
}

static struct tsym_error *add_parts(struct search *search, struct tsym_code_address called)
{
	TSYM_TRY(add_part(search, called, NULL));
	for (size_t i = 0; i < search->part_count; i++) {
		struct part part = search->parts[i];
		TSYM_FOR_EACH (edge, &part.function->edges) {
			struct tsym_code_address target = { 0 };
			if (edge->branch.type == TSYM_BRANCH_JUMP)
				TSYM_TRY(
					follow(search, part.function->module, edge->link, &target));
			if (target.module)
				TSYM_TRY(add_part(search, target, part.owner));
		}
	}
	return NULL;
}

// A name counts only if the inner function's module defines it.
static struct tsym_error *find_callee(struct search *search, struct tsym_code_module *from,
				      struct tsym_edge *edge)
{
	struct tsym_link link = edge->link;
	struct tsym_code_module *module = link.name ? search->step->inner->module : from;
	if (edge->callee_module == module)
		return NULL;
	struct tsym_function_range main = { 0 };
	if (link.name && module == from) // a program takes no function from itself
		TSYM_TRY(tsym_main_of(module, &main));
	if (link.name && !main.end)
		TSYM_TRY(find_export(module, link.name, &link));
	edge->callee = NULL;
	edge->callee_module = module;
	edge->callee_is_resolver = link.is_resolver;
	struct tsym_code_address target = { module, link.address };
	return link.address ? tsym_call_graph_function(search->graph, target, &edge->callee) : NULL;
}

// Whether a branch in `from` gets into the inner function with no further call.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static struct tsym_error *reaches_inner(struct search *search, struct tsym_code_module *from,
					struct tsym_edge *edge, int depth, bool *ret)
{
	const struct tsym_code_function *inner = search->step->inner;
	struct tsym_call_instruction to = edge->branch.to;
	*ret = to.kind == TSYM_CALL_DIRECT &&
	       tsym_function_holds(inner, (struct tsym_code_address){ from, to.target });
	if (*ret || depth == 0)
		return NULL;
	TSYM_TRY(find_callee(search, from, edge));
	struct tsym_code_function *callee = edge->callee;
	if (!callee)
		return NULL;
	search->enters_inner_module |= edge->link.name != NULL;
	// On arm64 it takes two instructions to name a function, so a resolver's choices are
	// unread.
	bool may_choose_any = edge->callee_is_resolver && callee->module == inner->module &&
			      from->steps.arch->kind == TSYM_ARCH_ARM64;
	bool was_searched = callee->last_search == search->graph->search_count;
	*ret = callee == inner || may_choose_any || (was_searched && callee->search_result);
	if (*ret || was_searched)
		return NULL;

	callee->last_search = search->graph->search_count;
	callee->search_result = false;
	TSYM_TRY(tsym_read_branches(callee));
	enum tsym_branch_type onward =
		edge->callee_is_resolver ? TSYM_BRANCH_ADDRESS : TSYM_BRANCH_JUMP;
	for (size_t i = 0; i < callee->edges.count && !*ret; i++) {
		struct tsym_edge *next = &callee->edges.items[i];
		if (next->branch.type == onward)
			TSYM_TRY(reaches_inner(search, callee->module, next, depth - 1, ret));
	}
	callee->search_result = *ret;
	return NULL;
}

static struct tsym_error *weigh_call(struct search *search, struct part part,
				     struct tsym_edge *call, int depth)
{
	struct tsym_code_address site = { part.function->module,
					  call->branch.address + call->branch.size - 1 };
	bool reaches, has_record;
	search->has_calls |= part.owner == search->parts[0].function;
	TSYM_TRY(reaches_inner(search, site.module, call, depth, &reaches));
	if (!reaches && (call->link.name || call->link.address))
		return NULL;
	TSYM_TRY(tsym_calls_with_record(site.module, call, &has_record));
	if (!has_record)
		return NULL;
	if (reaches) {
		search->has_several_callers |= search->caller && search->caller != part.owner;
		search->caller = part.owner;
		search->site = site;
		search->site_count++;
	} else {
		search->has_several_indirect_callers |=
			search->indirect_caller && search->indirect_caller != part.owner;
		search->indirect_caller = part.owner;
	}
	return NULL;
}

static struct tsym_error *weigh_calls(struct search *search, int depth)
{
	search->graph->search_count++;
	search->site_count = 0;
	for (size_t i = 0; i < search->part_count; i++) {
		TSYM_FOR_EACH (edge, &search->parts[i].function->edges) {
			if (edge->branch.type == TSYM_BRANCH_CALL)
				TSYM_TRY(weigh_call(search, search->parts[i], edge, depth));
		}
	}
	return NULL;
}

static bool has_one_site(const struct search *search)
{
	return search->site_count == 1 && !search->indirect_caller;
}

static struct tsym_code_address start_of(const struct tsym_code_function *function)
{
	return (struct tsym_code_address){ function->module, function->range.start };
}

// The caller is taken to have reached the inner function through a pointer. In code without frame
// pointers, it can as well have reached any function that then called the inner one.
static struct tsym_error *conclude_indirect(const struct search *search,
					    struct tsym_hidden_caller *ret)
{
	const struct tsym_skipping_step *step = search->step;
	const struct tsym_code_function *caller = search->indirect_caller;
	const struct tsym_module_steps *steps = &caller->module->steps;
	bool is_direct;
	struct tsym_function_range main;
	TSYM_TRY(tsym_keeps_frame_pointers(search->graph, step->inner, &is_direct));
	TSYM_TRY(tsym_main_of(step->inner->module, &main));
	is_direct |= main.start == step->inner->range.start;
	*ret = (struct tsym_hidden_caller){
		start_of(caller),
		.has_gap = !is_direct || search->enters_inner_module ||
			   (step->inner_flags & TSYM_STEP_DEAD_END),
		.hides_all =
			!is_direct && tsym_ends_thread(steps->arch, steps->binary, caller->range),
	};
	return NULL;
}

// No call in the code is known to lead to the inner function.
static struct tsym_error *conclude_without_site(const struct search *search,
						struct tsym_hidden_caller *ret)
{
	const struct tsym_skipping_step *step = search->step;
	const struct tsym_code_function *called = search->parts[0].function;
	for (size_t i = 0; i < search->part_count; i++) {
		if (search->parts[i].function == step->inner && step->inner->has_table) {
			*ret = (struct tsym_hidden_caller){ 0 }; // none is missing
			return NULL;
		}
	}
	// A signal needs no call, and code without a table cannot be searched for one.
	bool needs_call = !(step->inner_flags & TSYM_STEP_SIGNAL) && called->has_table &&
			  step->inner->has_table;
	if (needs_call && search->indirect_caller && !search->has_several_indirect_callers)
		return conclude_indirect(search, ret);
	// A function that calls nothing and jumps away is on no stack.
	if (search->has_calls || !called->has_table || (!needs_call && search->part_count == 1))
		*ret = (struct tsym_hidden_caller){ start_of(called), .has_gap = needs_call };
	return NULL;
}

struct tsym_error *tsym_find_hidden_caller(struct tsym_call_graph *graph,
					   const struct tsym_skipping_step *step,
					   struct tsym_hidden_caller *ret)
{
	struct search search = { graph, step };
	struct tsym_code_address called;
	TSYM_TRY(find_called(&search, &called));
	*ret = (struct tsym_hidden_caller){ .has_gap = true };
	if (!called.module)
		return NULL;
	TSYM_TRY(add_parts(&search, called));
	// Reading what the callees jump to costs most, and often cannot change the answer.
	TSYM_TRY(weigh_calls(&search, 0));
	if (!search.caller || has_one_site(&search) || search.part_count > 1)
		TSYM_TRY(weigh_calls(&search, DEEPEST_TAIL_CALLS));
	if (!search.caller)
		return conclude_without_site(&search, ret);

	if (!search.has_several_callers) {
		ret->has_gap = false;
		ret->is_call_site = has_one_site(&search);
		ret->place = ret->is_call_site ? search.site : start_of(search.caller);
	}
	return NULL;
}
