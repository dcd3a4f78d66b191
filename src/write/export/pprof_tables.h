// The tables of a pprof file. They hold only what its samples refer to.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct tsym_pprof_tables {
	const struct tsym_profile *profile;
	struct tsym_intern strings;   // but for "", which is index 0
	struct tsym_intern locations; // lists of the profile's; an empty one is "[truncated]"
	struct tsym_intern functions;
	bool failed; // out of memory; it sticks until the tables are written
};

static inline void tsym_pprof_tables_init(struct tsym_pprof_tables *tables,
					  const struct tsym_profile *profile)
{
	*tables = (struct tsym_pprof_tables){ profile };
}

// The index of a string.
uint64_t tsym_pprof_string(struct tsym_pprof_tables *tables, struct tsym_span text);
// Appends the location IDs of a row's stack, as a packed field holds them.
void tsym_pprof_put_stack(struct tsym_pprof_tables *tables, struct tsym_row_key key,
			  struct tsym_buffer *out);
// Appends the mappings, locations, functions and strings to a Profile message. Call it last.
TSYM_CHECK struct tsym_error *tsym_pprof_put_tables(struct tsym_pprof_tables *tables,
						    struct tsym_buffer *out);
void tsym_pprof_tables_deinit(struct tsym_pprof_tables *tables);
