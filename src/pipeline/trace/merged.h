// Tells merged functions apart by their callers. Naming gives such code one location, which stands
// for all its functions. Here it gets another for each function that a call site shows.
#pragma once

#include "pipeline/trace/state.h"

// Where a call site shows which of several merged functions ran, gives the named `stack` that one's
// location. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_loader_choose_merged(struct tsym_loader *loader,
							struct tsym_stack *stack);
// The same for the rows, which are named.
TSYM_CHECK struct tsym_error *tsym_loader_choose_merged_in_rows(struct tsym_loader *loader);
