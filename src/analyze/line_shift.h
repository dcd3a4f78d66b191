// An edit above a function moves all its lines by one amount. This finds that amount from the
// lines that were sampled, since most inputs do not say where a function begins.
#pragma once

#include "analyze/mean_profile.h"

// Gives the lines of `before` the numbers that they have in `after`.
TSYM_CHECK struct tsym_error *tsym_align_lines(const struct tsym_run *before, size_t before_count,
					       const struct tsym_run *after, size_t after_count);
