// Names a profile's distinct locations, as one batch, and copies the answers into the profile.
#pragma once

#include "pipeline/trace/state.h"

// Names those locations of `stack` that have no name yet.
TSYM_CHECK struct tsym_error *tsym_loader_name_stack(struct tsym_loader *loader,
						     struct tsym_stack stack);
// Names the locations that the profile's rows use.
TSYM_CHECK struct tsym_error *tsym_loader_name_rows(struct tsym_loader *loader);

TSYM_CHECK struct tsym_error *tsym_loader_name_all(struct tsym_loader *loader);

// Names a location in merged functions after the one among `callees`, if that is sure.
TSYM_CHECK struct tsym_error *tsym_loader_name_called(struct tsym_loader *loader, uint32_t location,
						      struct tsym_callees *callees);

// What the loader asks of each module, with no addresses.
struct tsym_name_request tsym_loader_name_request(const struct tsym_loader *loader);
