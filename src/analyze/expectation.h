// Functions that a call stack is expected to hold, and how far a stack is from that.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

enum tsym_stack_part { TSYM_WHOLE_STACK, TSYM_USER_FRAMES, TSYM_KERNEL_FRAMES };

struct tsym_expectation {
	const char *const *functions; // outermost first
	size_t function_count;
	enum tsym_stack_part part;
	bool ordered; // they must come in this order, though others may be between them

	// Of the stack that was compared last:
	const struct tsym_profile *profile;
	TSYM_VECTOR(const struct tsym_line *) frames; // outermost first
	TSYM_VECTOR(bool) is_found;		      // for each function
	size_t found_count;

	struct tsym_map answers; // by name and function: whether they match
	TSYM_VECTOR(uint32_t) lengths;
	struct tsym_buffer scratch;
};

// `functions` is borrowed.
static inline void tsym_expectation_init(struct tsym_expectation *expectation,
					 const char *const *functions, size_t count,
					 enum tsym_stack_part part, bool ordered)
{
	*expectation = (struct tsym_expectation){
		.functions = functions, .function_count = count, .part = part, .ordered = ordered
	};
}

// `stack` must be named. All stacks must be of one profile.
TSYM_CHECK struct tsym_error *tsym_expectation_compare(struct tsym_expectation *expectation,
						       const struct tsym_profile *profile,
						       struct tsym_stack stack);
// For the stack that was compared last: a line with what it lacks, then a line for each frame.
TSYM_CHECK struct tsym_error *tsym_expectation_explain(struct tsym_expectation *expectation,
						       struct tsym_buffer *out);
void tsym_expectation_deinit(struct tsym_expectation *expectation);

static inline bool tsym_expectation_is_met(const struct tsym_expectation *expectation)
{
	return expectation->found_count == expectation->function_count;
}
