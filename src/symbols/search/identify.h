// Which build ran, as far as the input and this machine show.
#pragma once

#include "symbols/search/search.h"

// For the module of `search`. `*ret` is unknown if nothing shows it. If the recorded ID is of no
// use, `*doubt_ret` says why.
TSYM_CHECK struct tsym_error *tsym_identify(const struct tsym_search *search,
					    struct tsym_build_id *ret,
					    struct tsym_error **doubt_ret);
