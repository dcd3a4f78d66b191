// The options that say how frames are labelled.
#pragma once

#include "analyze/view.h"
#include "cli/engine.h"

// From --lines, --modules and --event.
static inline struct tsym_view_options tsym_cli_view_options(struct tsym_pool *pool)
{
	return (struct tsym_view_options){
		.lines = tsym_shared.lines,
		.modules = tsym_shared.modules,
		.event_roots = tsym_span_is(tsym_span_of(tsym_shared.event), "all"),
		.pool = pool,
	};
}
