// What the image command shares with the adapter for perf-read-image.
#pragma once

#include "cli/engine.h"
#include "write/ptxed.h"

struct tsym_ptxed_request {
	int32_t pid;	 // or TSYM_NO_PID
	uint64_t number; // of the process's images, from 1; or 0
	bool raw;
	bool local; // give the paths at which the files were found, not the recorded ones
	enum tsym_ptxed_form form;
};

TSYM_CHECK struct tsym_error *tsym_cli_print_image(struct tsym_cli *cli, struct tsym_paths inputs,
						   struct tsym_ptxed_request request);
