#include "unwind/call_graph.h"

#include "symbols/module.h"

#define LARGEST_FUNCTION (1 << 20)	// the rest of a larger one is not read
#define LARGEST_SEARCHED_CODE (2 << 20) // the libraries that wrap threads are smaller
#define LONGEST_CALL_SETUP 256		// bytes from loading an argument to the call
#define X86_LEA 0x8d
#define X86_INTO_RDX 0x15 // from an address relative to the instruction pointer
#define SHORT_JUMP_SIZE 2
#define MOST_NEIGHBOURS 64
#define ENOUGH_VOTES 4
#define FUNCTION_PADDING 16

void tsym_call_graph_init(struct tsym_call_graph *graph, const struct tsym_unwinder_config *config)
{
	*graph = (struct tsym_call_graph){ *config };
}

static void destroy_module(struct tsym_code_module *module)
{
	if (!module)
		return;
	const struct tsym_objfile *file = module->steps.binary;
	if (file) // naming has no use for the code's pages
		tsym_mapped_file_release(&file->file, file->bytes);
	tsym_module_steps_deinit(&module->steps);
	tsym_linkage_deinit(&module->linkage);
	tsym_map_deinit(&module->functions);
	TSYM_VECTOR_DEINIT(&module->loads);
	free(module);
}

void tsym_call_graph_deinit(struct tsym_call_graph *graph)
{
	TSYM_FOR_EACH (module, &graph->modules)
		destroy_module(*module);
	TSYM_FOR_EACH (function, &graph->functions) {
		TSYM_VECTOR_DEINIT(&(*function)->edges);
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
	TSYM_TRY(tsym_module_steps_open(&module->steps));
	const struct tsym_objfile *file = module->steps.binary;
	const struct tsym_section *text = file ? file->roles[TSYM_SECTION_TEXT] : NULL;
	if (text)
		module->text =
			(struct tsym_function_range){ text->address, text->address + text->size };
	return NULL;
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
	*ret = tsym_objfile_is_code(steps->binary, target.address);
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
	struct tsym_span code = tsym_span_head(tsym_objfile_bytes_at(steps->binary, range.start),
					       TSYM_MIN(range.end - range.start, LARGEST_FUNCTION));
	struct tsym_branch branch;
	for (size_t at = 0; tsym_next_branch(steps->arch->kind, code, range.start, &at, &branch);) {
		bool is_kept;
		TSYM_TRY(is_plausible(function, &branch, &is_kept));
		if (!is_kept)
			continue;
		struct tsym_edge edge = { branch };
		TSYM_TRY(tsym_link_of_branch(function->module, branch.to, &edge.link));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&function->edges, edge));
	}
	return NULL;
}

static struct tsym_error *seek_main(struct tsym_code_module *module)
{
	struct tsym_objfile *file = module->steps.binary, *debug = NULL;
	if (!file || !file->entry) // as in most libraries
		return NULL;
	if (file->has_symbol_table)
		return tsym_find_function_symbol(file, "main", &module->main);

	struct tsym_link link;
	TSYM_TRY(tsym_linkage_export(&module->linkage, file, "main", &link));
	if (link.address)
		return tsym_module_steps_function(&module->steps, link.address, &module->main);
	TSYM_TRY(tsym_linkage_export(&module->linkage, file, "__libc_start_main", &link));
	if (!link.address)
		TSYM_TRY(tsym_module_debug_file(module->steps.module, &debug));
	return debug ? tsym_find_function_symbol(debug, "main", &module->main) : NULL;
}

struct tsym_error *tsym_main_of(struct tsym_code_module *module, struct tsym_function_range *ret)
{
	if (!module->has_sought_main)
		TSYM_TRY(seek_main(module));
	module->has_sought_main = true;
	*ret = module->main;
	return NULL;
}

// Finds each place where the address of code is loaded as a third argument.
static struct tsym_error *find_loads(struct tsym_code_module *module)
{
	const struct tsym_objfile *file = module->steps.binary;
	const struct tsym_section *text = file->roles[TSYM_SECTION_TEXT];
	if (file->arch != TSYM_ARCH_X86_64 || !text || text->size > LARGEST_SEARCHED_CODE ||
	    !tsym_has_dynamic_name(file, "pthread_create"))
		return NULL;
	struct tsym_span code = text->bytes;
	for (size_t at = 0; at + 1 < code.size;) {
		const char *last = memchr(code.data + at + 1, X86_INTO_RDX, code.size - at - 1);
		if (!last)
			break;
		at = (size_t)(last - code.data);
		size_t start = at - 1;
		struct tsym_branch load;
		if ((uint8_t)last[-1] == X86_LEA &&
		    tsym_next_branch(TSYM_ARCH_X86_64, code, text->address, &start, &load) &&
		    load.to.target - text->address < text->size)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(
				&module->loads,
				(struct tsym_keyed){ load.to.target, load.address }));
	}
	return NULL;
}

static struct tsym_error *creates_thread_after(struct tsym_call_graph *graph,
					       struct tsym_code_address load, bool *ret)
{
	struct tsym_code_function *function;
	TSYM_TRY(tsym_call_graph_function(graph, load, &function));
	TSYM_TRY(tsym_read_branches(function));
	TSYM_FOR_EACH (edge, &function->edges)
		*ret |= edge->branch.address - load.address < LONGEST_CALL_SETUP &&
			edge->link.name && strcmp(edge->link.name, "pthread_create") == 0;
	return NULL;
}

struct tsym_error *tsym_is_thread_function(struct tsym_call_graph *graph,
					   struct tsym_code_module *module, uint64_t start,
					   bool *ret)
{
	if (!module->has_sought_threads) {
		module->has_sought_threads = true;
		TSYM_TRY(find_loads(module));
		// libstdc++'s, where it is linked in.
		TSYM_TRY(tsym_find_function_symbol(module->steps.binary,
						   "execute_native_thread_routine",
						   &module->thread_function));
	}
	*ret = start == module->thread_function.start;
	TSYM_FOR_EACH (load, &module->loads) {
		if (load->key == start)
			TSYM_TRY(creates_thread_after(
				graph, (struct tsym_code_address){ module, load->value }, ret));
	}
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

struct tsym_error *tsym_calls_with_record(struct tsym_code_module *module, struct tsym_edge *call,
					  bool *ret)
{
	if (!call->is_described) {
		struct tsym_frame_description frame;
		uint64_t address = call->branch.address + call->branch.size - 1;
		TSYM_TRY(tsym_module_steps_describe(&module->steps, address, true, &frame));
		call->has_record =
			tsym_frame_pointer_at(&module->steps, address, true, &frame) == TSYM_FP_OWN;
		call->is_described = true;
	}
	*ret = call->has_record;
	return NULL;
}

struct votes {
	size_t callers, with_record;
};

static struct tsym_error *vote(struct tsym_code_function *function, struct votes *votes)
{
	bool calls = false, has_record = false;
	TSYM_TRY(tsym_read_branches(function));
	TSYM_FOR_EACH (edge, &function->edges) {
		const struct tsym_branch *branch = &edge->branch;
		if (branch->type != TSYM_BRANCH_CALL || branch->to.kind != TSYM_CALL_DIRECT ||
		    has_record)
			continue;
		calls = true;
		TSYM_TRY(tsym_calls_with_record(function->module, edge, &has_record));
	}
	votes->callers += calls;
	votes->with_record += has_record;
	return NULL;
}

// The compiler's options belong to a source file, whose functions lie together.
struct tsym_error *tsym_keeps_frame_pointers(struct tsym_call_graph *graph,
					     struct tsym_code_function *function, bool *ret)
{
	struct tsym_code_module *module = function->module;
	const struct tsym_objfile *file = module->steps.binary;
	struct votes votes = { 0 };
	TSYM_TRY(vote(function, &votes));
	struct tsym_function_range seen = function->range;
	for (size_t i = 0; i < MOST_NEIGHBOURS && votes.callers < ENOUGH_VOTES; i++) {
		struct tsym_code_address place = { module, i % 2 ? seen.start - FUNCTION_PADDING
								 : seen.end + FUNCTION_PADDING };
		if (!tsym_objfile_is_code(file, place.address))
			continue;
		TSYM_TRY(tsym_call_graph_function(graph, place, &function));
		seen.start = TSYM_MIN(seen.start, function->range.start);
		seen.end = TSYM_MAX(seen.end, function->range.end);
		if (function->range.start != file->entry)
			TSYM_TRY(vote(function, &votes));
	}
	*ret = votes.callers && 4 * votes.with_record >= 3 * votes.callers;
	return NULL;
}

struct tsym_error *tsym_link_of_branch(struct tsym_code_module *module,
				       struct tsym_call_instruction branch, struct tsym_link *ret)
{
	const struct tsym_objfile *file = module->steps.binary;
	*ret = (struct tsym_link){ 0 };
	if (branch.kind == TSYM_CALL_SLOT)
		return tsym_linkage_slot(&module->linkage, file, branch.target, ret);
	if (branch.kind != TSYM_CALL_DIRECT)
		return NULL;
	bool may_be_stub =
		branch.target - module->text.start >= module->text.end - module->text.start;
	uint64_t slot = may_be_stub ? tsym_slot_of_stub(file, branch.target) : 0;
	if (slot)
		return tsym_linkage_slot(&module->linkage, file, slot, ret);
	ret->address = branch.target;
	return NULL;
}
