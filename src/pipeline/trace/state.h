// What the files of the loader share. Nothing outside this folder includes it.
#pragma once

#include "pipeline/name_cache.h"
#include "pipeline/trace/chains.h"
#include "pipeline/trace/loader.h"
#include "pipeline/trace/unwinding.h"

struct tsym_loader_state {
	struct tsym_resolver *resolver;
	struct tsym_unwinder *unwinder;
	struct tsym_jit_frames *jit_frames;
	const struct tsym_reader_format *format; // of the current input
	const struct tsym_reading *reading;	 // NULL between inputs
	struct tsym_provenance *provenance;
	uint64_t start_time; // of the current input's first sample

	struct tsym_context *own_context;
	bool has_given_maps;
	struct tsym_sample_chains chains;

	struct tsym_name_cache names;	 // of the profile's strings
	TSYM_VECTOR(uint32_t) shown_ids; // by the ID in `names`: that of the result in the profile

	bool has_merged; // some location is shared by several functions
	struct tsym_map chosen_by_call, chosen_by_name; // the locations of single ones
	TSYM_VECTOR(uint32_t) chosen_stack;
};

// Starts again from a machine without processes.
TSYM_CHECK struct tsym_error *tsym_loader_reset_machine(struct tsym_loader *loader);

void tsym_resolver_destroy(struct tsym_resolver *resolver);
// Call this when the machine is replaced, whose versions key the resolver's cache. Accepts NULL.
void tsym_resolver_forget_images(struct tsym_resolver *resolver);
// The halves of tsym_loader_resolve(). The first gives all but `stack.locations`. The second gives
// the locations of all samples that were begun, one stack after the other.
TSYM_CHECK struct tsym_error *tsym_loader_begin_resolving(struct tsym_loader *loader,
							  const struct tsym_record *record,
							  struct tsym_resolved_sample *ret);
TSYM_CHECK struct tsym_error *tsym_loader_finish_resolving(struct tsym_loader *loader,
							   const uint32_t **ret);
// Whether finishing would wait for memory.
bool tsym_loader_has_lookups(const struct tsym_loader *loader);

// Names the locations that the profile's rows use.
TSYM_CHECK struct tsym_error *tsym_loader_name_rows(struct tsym_loader *loader);

// Names a location in merged functions after the one among `callees`, if that is sure.
TSYM_CHECK struct tsym_error *tsym_loader_name_called(struct tsym_loader *loader, uint32_t location,
						      struct tsym_callees *callees);
// Where a call site shows which of several merged functions ran, gives the named `stack` that one's
// location. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_loader_choose_merged(struct tsym_loader *loader,
							struct tsym_stack *stack);
// The same for the rows, which are named.
TSYM_CHECK struct tsym_error *tsym_loader_choose_merged_in_rows(struct tsym_loader *loader);
