// Turns the frames of a log into addresses in modules. One path may stand for many builds in one
// log, so a file without a build ID is judged anew for each report, by that report's frames.
#pragma once

#include "pipeline/processes.h"
#include "read/logs/log.h"

// All of it is borrowed for the life of the placer.
struct tsym_placer_config {
	struct tsym_processes *processes; // their only address space holds the bare addresses
	struct tsym_paths files;	  // binaries that the user vouches for
	bool places_jit_code;
};

struct tsym_placer;

TSYM_CHECK struct tsym_error *tsym_placer_create(const struct tsym_placer_config *config,
						 struct tsym_placer **ret);
void tsym_placer_destroy(struct tsym_placer *placer);
TSYM_DEFINE_AUTO(tsym_placer);

// Starts on an input. The frames' strings must be those of the processes' profile.
struct tsym_log_placing tsym_placer_begin(struct tsym_placer *placer,
					  const struct tsym_provenance *provenance);
