// The runs on the two sides of `diff`, from their files to a comparison.
#pragma once

#include "analyze/comparison.h"
#include "analyze/mean_profile.h"
#include "cli/engine.h"

struct tsym_side {
	struct tsym_paths inputs; // set this in a zeroed one
	char *name;
	TSYM_VECTOR(struct tsym_loader *) loaders;
	TSYM_VECTOR(struct tsym_run) runs;
	TSYM_VECTOR(struct tsym_view) views; // of each run
	struct tsym_profile *mean;	     // NULL for a single run
	struct tsym_view mean_view;
};

void tsym_side_deinit(struct tsym_side *side);

// Loads each run by itself, and fills in all of `ret` but `is_normalized` and `scale`.
TSYM_CHECK struct tsym_error *tsym_cli_load_sides(struct tsym_cli *cli,
						  struct tsym_loader_config config,
						  struct tsym_side *before, struct tsym_side *after,
						  struct tsym_comparison *ret);
