// A chain of frame pointers has one return address for each frame record. Where a function has no
// record, the next address is that of the nearest caller which has one, and that caller is missing.
// This finds it from the call instruction before the address.
#pragma once

#include "unwind/call_graph.h"

struct tsym_hidden_caller {
	struct tsym_code_address place; // unknown if the code does not show it
	bool is_call_site;		// else `place` is only the start of the function
	bool has_gap;			// other functions may lie between it and the inner one
	bool hides_all;			// the gap reaches to the start of the thread
};

struct tsym_skipping_step {
	struct tsym_code_function *inner; // has no frame record
	unsigned inner_flags;		  // enum tsym_step_flag
	struct tsym_code_address outer;	  // the next return address
};

TSYM_CHECK struct tsym_error *tsym_find_hidden_caller(struct tsym_call_graph *graph,
						      const struct tsym_skipping_step *step,
						      struct tsym_hidden_caller *ret);
