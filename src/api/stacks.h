// Building the result that the public API hands out.
#pragma once

#include <tracesym/tracesym.h>

#include "base/build_id.h"
#include "base/intern.h"

struct tsym_stacks {
	TSYM_VECTOR(struct tsym_call_stack) list;
	struct tsym_trace_health health; // without a verdict for addresses
	struct tsym_intern strings;
	struct tsym_arena arena; // the calls, and the arrays that point to them
};

TSYM_DEFINE_AUTO(tsym_stacks);

// Replaces `*text` with a copy that `stacks` owns, or with NULL if it is empty.
TSYM_CHECK struct tsym_error *tsym_stacks_keep_text(struct tsym_stacks *stacks, const char **text);
// The same for a build ID, which may be NULL.
TSYM_CHECK struct tsym_error *tsym_stacks_keep_build_id(struct tsym_stacks *stacks,
							const struct tsym_build_id *id,
							const char **ret);
// Copies `call` and its strings.
TSYM_CHECK struct tsym_error *tsym_stacks_keep_call(struct tsym_stacks *stacks,
						    struct tsym_call call,
						    const struct tsym_build_id *build_id,
						    const struct tsym_call **ret);
// Appends `stack` with room for its `depth` calls, which the caller fills in through `*ret`.
TSYM_CHECK struct tsym_error *tsym_stacks_append(struct tsym_stacks *stacks,
						 struct tsym_call_stack stack,
						 const struct tsym_call ***ret);
