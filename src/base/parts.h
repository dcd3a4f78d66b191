// Output that several threads make, part by part, and that leaves in the order of the parts.
#pragma once

#include "base/buffer.h"
#include "base/pool.h"

// Appends one part to `out`. A part should fit in a processor's cache.
typedef void tsym_part_writer(void *context, size_t index, struct tsym_buffer *out);

// A failure sticks to `out`. `pool` may be NULL.
void tsym_put_parts(struct tsym_buffer *out, struct tsym_pool *pool, size_t count,
		    tsym_part_writer *write_part, void *context);
