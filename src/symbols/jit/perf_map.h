// perf-PID.map: a line for each function, with its address, size and name, and no times.
#pragma once

#include "symbols/jit/code.h"
#include "symbols/names.h"

TSYM_CHECK struct tsym_error *tsym_perf_map_read(struct tsym_jit_code *code, const char *path);

// A map of one moment says nothing of the code that was freed before. Turns into misses the
// answers that the request's own samples show to be of such code.
TSYM_CHECK struct tsym_error *tsym_perf_map_drop_disproved(const struct tsym_jit_code *code,
							   const struct tsym_name_request *request,
							   struct tsym_names *names);
