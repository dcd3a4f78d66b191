// The functions of a profile's binaries and the branches between them, read from the machine code.
// Only what is asked for is read, and each function once.
#pragma once

#include "objfile/call_instruction.h"
#include "objfile/linkage.h"
#include "unwind/module_steps.h"
#include "unwind/unwinder.h"

struct tsym_code_module {
	uint32_t id;			// in the profile
	struct tsym_module_steps steps; // has no binary unless the file is at hand
	struct tsym_linkage linkage;
	struct tsym_map functions; // from a start to its place in the graph's `functions`
	bool has_sought_main;
	struct tsym_function_range text, main;
	bool has_sought_threads;
	struct tsym_function_range thread_function;
	TSYM_VECTOR(struct tsym_keyed) loads; // the address of some code, and where it is loaded
};

// An linked address in a module whose binary is at hand. `module` is NULL for an unknown place.
struct tsym_code_address {
	struct tsym_code_module *module;
	uint64_t address;
};

struct tsym_edge {
	struct tsym_branch branch;
	struct tsym_link link;	       // what it leads to, beyond any PLT stub
	bool is_described, has_record; // see tsym_calls_with_record()

	// For a search to keep what it has looked up. `callee` may be NULL.
	struct tsym_code_module *callee_module;
	struct tsym_code_function *callee;
	bool callee_is_resolver;
};

struct tsym_code_function {
	uint32_t id;
	struct tsym_code_module *module;
	struct tsym_function_range range; // one byte long if no table has it
	bool has_table;
	bool has_read_branches;
	TSYM_VECTOR(struct tsym_edge) edges; // its calls, and the jumps that leave it

	// For a search to mark it with.
	uint64_t last_search;
	bool search_result;
};

struct tsym_call_graph {
	struct tsym_unwinder_config config;
	TSYM_VECTOR(struct tsym_code_module *) modules; // by the profile's ID; NULL until needed
	TSYM_VECTOR(struct tsym_code_function *) functions;
	uint64_t search_count;
};

// The graph has no use for the machine of `config`.
void tsym_call_graph_init(struct tsym_call_graph *graph, const struct tsym_unwinder_config *config);
void tsym_call_graph_deinit(struct tsym_call_graph *graph);

// The results live as long as the graph.

TSYM_CHECK struct tsym_error *tsym_call_graph_module(struct tsym_call_graph *graph, uint32_t id,
						     struct tsym_code_module **ret);
// The function that holds `place`.
TSYM_CHECK struct tsym_error *tsym_call_graph_function(struct tsym_call_graph *graph,
						       struct tsym_code_address place,
						       struct tsym_code_function **ret);
// Fills in `function->edges`.
TSYM_CHECK struct tsym_error *tsym_read_branches(struct tsym_code_function *function);

// Empty if the module has no function `main`.
TSYM_CHECK struct tsym_error *tsym_main_of(struct tsym_code_module *module,
					   struct tsym_function_range *ret);

// Whether the module gives the function at `start` to pthread_create(), as std::thread does.
TSYM_CHECK struct tsym_error *tsym_is_thread_function(struct tsym_call_graph *graph,
						      struct tsym_code_module *module,
						      uint64_t start, bool *ret);
// Whether the function was built with frame pointers, as far as it and its neighbours show.
TSYM_CHECK struct tsym_error *tsym_keeps_frame_pointers(struct tsym_call_graph *graph,
							struct tsym_code_function *function,
							bool *ret);
// `frame` describes `address`, which is stepped back if it is a return address.
enum tsym_frame_pointer tsym_frame_pointer_at(const struct tsym_module_steps *steps,
					      uint64_t address, bool is_return,
					      const struct tsym_frame_description *frame);
// Whether the function has a frame record of its own when it makes this call.
TSYM_CHECK struct tsym_error *tsym_calls_with_record(struct tsym_code_module *module,
						     struct tsym_edge *call, bool *ret);

// What a call or jump in `module` leads to, beyond any PLT stub.
TSYM_CHECK struct tsym_error *tsym_link_of_branch(struct tsym_code_module *module,
						  struct tsym_call_instruction branch,
						  struct tsym_link *ret);

static inline bool tsym_function_holds(const struct tsym_code_function *function,
				       struct tsym_code_address place)
{
	return function->module == place.module && place.address >= function->range.start &&
	       place.address < function->range.end;
}
