// From a sample's runtime addresses to locations. This runs for every frame of every sample.
#pragma once

#include "pipeline/trace/state.h"

struct tsym_resolved_sample {
	struct tsym_stack stack;
	const struct tsym_frame *frames; // one for each location, with those that unwinding added
	enum tsym_truncation truncation;
	uint32_t thread;
};

// Unwinds a sample and turns its frames into locations. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_loader_resolve(struct tsym_loader *loader,
						  const struct tsym_record *record,
						  struct tsym_resolved_sample *ret);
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
