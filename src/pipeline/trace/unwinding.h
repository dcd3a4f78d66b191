// Joins the unwinder to a loader.
#pragma once

#include "pipeline/trace/state.h"
#include "unwind/unwinder.h"

struct tsym_unwinder_config tsym_loader_unwinder_config(struct tsym_loader *loader);
// The unwinder lives no longer than the loader's current machine.
TSYM_CHECK struct tsym_error *tsym_loader_create_unwinder(struct tsym_loader *loader,
							  struct tsym_unwinder **ret);
