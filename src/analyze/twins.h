// Finds the rows that look alike: those with the same lines under the same event, thread name and
// mark of truncation. They are most of a large profile, whose rows differ in address or thread.
#pragma once

#include "base/pool.h"
#include "model/profile.h"

// Sets each row's element of `twins` to an earlier row that looks the same, or else to the row
// itself. Some likenesses may be missed. `pool` may be NULL.
TSYM_CHECK struct tsym_error *tsym_find_twin_rows(const struct tsym_profile *profile,
						  struct tsym_pool *pool, uint32_t *twins);
