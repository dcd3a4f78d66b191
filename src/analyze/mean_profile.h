// The mean of several runs of a program, as one profile.
#pragma once

#include "model/profile.h"

struct tsym_run {
	struct tsym_profile *profile; // named
	uint32_t event;		      // of all its rows
};

// The events must be alike. The result has the first one's, as its event 0, and borrows from the
// runs' modules.
TSYM_CHECK struct tsym_error *tsym_mean_profile(const struct tsym_run *runs, size_t count,
						struct tsym_profile **ret);
