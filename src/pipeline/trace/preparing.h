// Does the part of naming that needs no addresses, while one thread is busy with other work.
#pragma once

#include "pipeline/trace/state.h"

// Runs `work`, which may open modules but must keep the innermost frame of each row. Meanwhile
// other threads read the kernel's symbols, and load the tables of the modules that have the most.
TSYM_CHECK struct tsym_error *tsym_loader_prepare_names_during(
	struct tsym_loader *loader, struct tsym_error *(*work)(struct tsym_loader *loader));
