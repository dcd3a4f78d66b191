// Folded stacks: "outermost;...;innermost VALUE", one line for each distinct stack.
#pragma once

#include "analyze/view.h"
#include "base/buffer.h"
#include "base/pool.h"

// Lines are sorted by the bytes of their stacks. `annotate` adds "_[k]", "_[i]" and "_[j]".
TSYM_CHECK struct tsym_error *tsym_write_folded(struct tsym_buffer *out,
						const struct tsym_view *view, bool annotate,
						struct tsym_pool *pool);
// One frame's name, changed so that it can add no frame and no line.
void tsym_put_folded_name(struct tsym_buffer *out, struct tsym_span name);
