#include "unwind/call_graph.h"

#include "symbols/module.h"

#define LARGEST_FUNCTION (1 << 20)	// the rest of a larger one is not read
#define LARGEST_SEARCHED_CODE (2 << 20) // the libraries that wrap threads are smaller
#define LONGEST_CALL_SETUP 256		// bytes from loading an argument to the call
#define SHORT_JUMP_SIZE 2
#define SAMPLED_FUNCTIONS 64

void tsym_call_graph_init(struct tsym_call_graph *graph, const struct tsym_unwinder_config *config)
{
	*graph = (struct tsym_call_graph){ *config };
}

static void destroy_module(struct tsym_code_module *module)
{
	if (!module)
		return;
	tsym_module_steps_deinit(&module->steps);
	tsym_linkage_deinit(&module->linkage);
	tsym_map_deinit(&module->functions);
	TSYM_VECTOR_DEINIT(&module->thread_functions);
	free(module);
}

void tsym_call_graph_deinit(struct tsym_call_graph *graph)
{
	TSYM_FOR_EACH (module, &graph->modules)
		destroy_module(*module);
	TSYM_FOR_EACH (function, &graph->functions) {
		TSYM_VECTOR_DEINIT(&(*function)->branches);
		free(*function);
	}
	TSYM_VECTOR_DEINIT(&graph->modules);
	TSYM_VECTOR_DEINIT(&graph->functions);
}

struct tsym_error *tsym_call_graph_module(struct tsym_call_graph *graph, uint32_t id,
					  struct tsym_code_module **ret)
{
	const struct tsym_unwinder_config *config = &graph->config;
	if (id >= graph->modules.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&graph->modules, id + 1));
	if ((*ret = graph->modules.items[id]))
		return NULL;

	enum tsym_module_kind kind = config->profile->modules.items[id].spec.kind;
	struct tsym_module *files = NULL;
	if (kind == TSYM_MODULE_FILE || kind == TSYM_MODULE_VDSO)
		TSYM_TRY(config->module_of(config->context, id, &files));
	struct tsym_code_module *module = calloc(1, sizeof(*module));
	TSYM_TRY_ALLOC(module);
	module->id = id;
	tsym_module_steps_init(&module->steps, NULL, files, kind == TSYM_MODULE_VDSO,
			       config->reporter);
	*ret = graph->modules.items[id] = module;
	return tsym_module_steps_open(&module->steps);
}

struct tsym_error *tsym_call_graph_function(struct tsym_call_graph *graph,
					    struct tsym_code_address place,
					    struct tsym_code_function **ret)
{
	struct tsym_code_module *module = place.module;
	struct tsym_code_function found = { (uint32_t)graph->functions.count, module };
	TSYM_TRY(tsym_module_steps_function(&module->steps, place.address, &found.range));
	found.has_table = found.range.end != 0;
	if (!found.has_table)
		found.range = (struct tsym_function_range){ place.address, place.address + 1 };

	uint32_t id = tsym_map_get(&module->functions, found.range.start);
	if (id == TSYM_NO_ID) {
		id = found.id;
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&graph->functions, 1));
		struct tsym_code_function *function = malloc(sizeof(*function));
		TSYM_TRY_ALLOC(function);
		*function = found;
		graph->functions.items[graph->functions.count++] = function;
		TSYM_TRY_ALLOC(tsym_map_put(&module->functions, found.range.start, id));
	}
	*ret = graph->functions.items[id];
	return NULL;
}

// On x86-64, many bytes only look like a branch. Few of those lead to a place that makes sense.
static struct tsym_error *is_plausible(struct tsym_code_function *function,
				       const struct tsym_branch *branch, bool *ret)
{
	struct tsym_module_steps *steps = &function->module->steps;
	struct tsym_code_address target = { function->module, branch->to.target };
	*ret = branch->to.kind != TSYM_CALL_DIRECT;
	if (*ret)
		return NULL;
	if (tsym_function_holds(function, target)) {
		*ret = branch->type == TSYM_BRANCH_CALL && target.address == function->range.start;
		return NULL;
	}
	*ret = tsym_is_code(steps->binary, target.address);
	if (!*ret || branch->size != SHORT_JUMP_SIZE)
		return NULL;
	struct tsym_function_range range;
	TSYM_TRY(tsym_module_steps_function(steps, target.address, &range));
	*ret = range.start == target.address;
	return NULL;
}

struct tsym_error *tsym_read_branches(struct tsym_code_function *function)
{
	if (function->has_read_branches || !function->has_table)
		return NULL;
	function->has_read_branches = true;
	const struct tsym_module_steps *steps = &function->module->steps;
	struct tsym_function_range range = function->range;
	struct tsym_span code = tsym_span_head(tsym_elf_bytes_at(steps->binary, range.start),
					       TSYM_MIN(range.end - range.start, LARGEST_FUNCTION));
	struct tsym_branch branch;
	for (size_t at = 0; tsym_next_branch(steps->arch->kind, code, range.start, &at, &branch);) {
		bool is_kept;
		TSYM_TRY(is_plausible(function, &branch, &is_kept));
		if (is_kept)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&function->branches, branch));
	}
	return NULL;
}

struct tsym_error *tsym_main_of(struct tsym_code_module *module, uint64_t *ret)
{
	struct tsym_elf *elf = module->steps.binary, *debug = NULL;
	// A library has no entry point, or runs only to print its version.
	if (!module->has_sought_main && elf && elf->entry) {
		if (!tsym_elf_find_section_of_type(elf, SHT_SYMTAB))
			TSYM_TRY(tsym_module_debug_file(module->steps.module, &debug));
		TSYM_TRY(tsym_find_function_symbol(debug ? debug : elf, "main", &module->main));
	}
	module->has_sought_main = true;
	*ret = module->main;
	return NULL;
}

// Keeps the addresses that are loaded shortly before each call of pthread_create().
static struct tsym_error *find_thread_functions(struct tsym_call_graph *graph,
						struct tsym_code_module *module,
						const struct tsym_elf_section *text)
{
	struct tsym_span code = tsym_elf_section_bytes(module->steps.binary, text);
	struct tsym_branch call;
	for (size_t at = 0;
	     tsym_next_branch(module->steps.arch->kind, code, text->address, &at, &call);) {
		struct tsym_link link = { 0 };
		if (call.type == TSYM_BRANCH_CALL && call.to.target - text->address >= text->size)
			TSYM_TRY(tsym_link_of_branch(module, call.to, &link));
		if (!link.name || strcmp(link.name, "pthread_create") != 0)
			continue;
		struct tsym_code_function *function;
		TSYM_TRY(tsym_call_graph_function(
			graph, (struct tsym_code_address){ module, call.address }, &function));
		TSYM_TRY(tsym_read_branches(function));
		TSYM_FOR_EACH (load, &function->branches) {
			if (load->type == TSYM_BRANCH_ADDRESS &&
			    call.address - load->address < LONGEST_CALL_SETUP)
				TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&module->thread_functions,
								load->to.target));
		}
	}
	return NULL;
}

struct tsym_error *tsym_is_thread_function(struct tsym_call_graph *graph,
					   struct tsym_code_module *module, uint64_t start,
					   bool *ret)
{
	if (!module->has_sought_threads) {
		module->has_sought_threads = true;
		const struct tsym_elf *elf = module->steps.binary;
		const struct tsym_elf_section *text = tsym_elf_find_section(elf, ".text");
		if (text && text->size <= LARGEST_SEARCHED_CODE &&
		    tsym_has_dynamic_name(elf, "pthread_create"))
			TSYM_TRY(find_thread_functions(graph, module, text));
		uint64_t linked_in = 0; // libstdc++'s
		TSYM_TRY(tsym_find_function_symbol(elf, "execute_native_thread_routine",
						   &linked_in));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&module->thread_functions, linked_in));
	}
	*ret = false;
	TSYM_FOR_EACH (function, &module->thread_functions)
		*ret |= *function == start;
	return NULL;
}

enum tsym_frame_pointer tsym_frame_pointer_at(const struct tsym_module_steps *steps,
					      uint64_t address, bool is_return,
					      const struct tsym_frame_description *frame)
{
	struct tsym_described_place at = { { steps->binary, address + is_return },
					   &frame->row,
					   frame->function.start,
					   is_return,
					   frame->flags & TSYM_STEP_IN_GO };
	return frame->flags & TSYM_STEP_GUESS ? TSYM_FP_OWN : steps->arch->frame_pointer_at(&at);
}

struct tsym_error *tsym_calls_with_record(struct tsym_code_module *module,
					  const struct tsym_branch *call, bool *ret)
{
	struct tsym_frame_description frame;
	uint64_t address = call->address + call->size - 1;
	TSYM_TRY(tsym_module_steps_describe(&module->steps, address, true, &frame));
	*ret = tsym_frame_pointer_at(&module->steps, address, true, &frame) == TSYM_FP_OWN;
	return NULL;
}

struct votes {
	size_t callers, with_record;
};

static struct tsym_error *vote(struct tsym_code_function *function, struct votes *votes)
{
	bool calls = false, has_record = false;
	TSYM_TRY(tsym_read_branches(function));
	TSYM_FOR_EACH (branch, &function->branches) {
		if (branch->type != TSYM_BRANCH_CALL || branch->to.kind != TSYM_CALL_DIRECT ||
		    has_record)
			continue;
		calls = true;
		TSYM_TRY(tsym_calls_with_record(function->module, branch, &has_record));
	}
	votes->callers += calls;
	votes->with_record += has_record;
	return NULL;
}

struct tsym_error *tsym_keeps_frame_pointers(struct tsym_call_graph *graph,
					     struct tsym_code_module *module, bool *ret)
{
	const struct tsym_elf *elf = module->steps.binary;
	const struct tsym_elf_section *text = tsym_elf_find_section(elf, ".text");
	if (text && !module->has_been_sampled) {
		struct votes votes = { 0 };
		struct tsym_code_function *function, *last = NULL;
		for (size_t i = 0; i < SAMPLED_FUNCTIONS; i++, last = function) {
			struct tsym_code_address place = {
				module, text->address + text->size / SAMPLED_FUNCTIONS * i
			};
			TSYM_TRY(tsym_call_graph_function(graph, place, &function));
			if (function != last && function->range.start != elf->entry)
				TSYM_TRY(vote(function, &votes));
		}
		module->keeps_frame_pointers = 4 * votes.with_record >= 3 * votes.callers;
	}
	module->has_been_sampled = true;
	*ret = module->keeps_frame_pointers;
	return NULL;
}

struct tsym_error *tsym_link_of_branch(struct tsym_code_module *module,
				       struct tsym_call_instruction branch, struct tsym_link *ret)
{
	const struct tsym_elf *elf = module->steps.binary;
	*ret = (struct tsym_link){ 0 };
	if (branch.kind == TSYM_CALL_SLOT)
		return tsym_linkage_slot(&module->linkage, elf, branch.target, ret);
	if (branch.kind != TSYM_CALL_DIRECT)
		return NULL;
	uint64_t slot = tsym_slot_of_stub(elf, branch.target);
	if (slot)
		return tsym_linkage_slot(&module->linkage, elf, slot, ret);
	ret->address = branch.target;
	return NULL;
}
