// What `stack` prints. The profile's locations must be named.
#pragma once

#include "analyze/thread_stacks.h"
#include "base/buffer.h"

// Deep recursion is shown once, with its count.
void tsym_write_thread_stacks(struct tsym_buffer *out, const struct tsym_profile *profile,
			      const struct tsym_thread_stacks *stacks);
// One object a line for each group, with every frame.
void tsym_write_thread_stacks_json(struct tsym_buffer *out, const struct tsym_profile *profile,
				   const struct tsym_thread_stacks *stacks);
