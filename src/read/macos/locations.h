// Turns the frames of a call graph into locations. One in an image with a UUID is left for the
// pipeline to name, with the report's own name to fall back on.
#pragma once

#include "read/macos/call_graph.h"

struct tsym_macos_locations;

// Both must outlive the result.
TSYM_CHECK struct tsym_error *tsym_macos_locations_create(const struct tsym_macos_graph *graph,
							  struct tsym_profile *profile,
							  struct tsym_macos_locations **ret);
void tsym_macos_locations_destroy(struct tsym_macos_locations *locations);
TSYM_DEFINE_AUTO(tsym_macos_locations);

// A node's address is a return address for the samples of its callees, and the running instruction
// for its own, which have TSYM_NO_ID for `callee`.
TSYM_CHECK struct tsym_error *tsym_macos_locate(struct tsym_macos_locations *locations,
						uint32_t frame, uint32_t callee, uint32_t *ret);
