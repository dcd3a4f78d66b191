// Finds and reads the file that describes one process's JIT code.
#pragma once

#include "symbols/jit/clock.h"
#include "symbols/search/search.h"

// A zeroed one has no file.
struct tsym_jit_file {
	struct tsym_jit_code *code;
	struct tsym_jit_clock clock;
	char *path;
	bool has_own_dates;		   // it is the file that the process wrote, and no copy
	struct tsym_intern files;	   // of the lines that were handed out
	struct tsym_jit_code *passed_over; // a snapshot saves that file too
};

// With `findings`, the file counts as used, and they say why there is none. Without, nothing is
// reported.
TSYM_CHECK struct tsym_error *tsym_jit_file_open(struct tsym_jit_file *file,
						 struct tsym_finder *finder,
						 const struct tsym_module_spec *spec,
						 struct tsym_findings *findings);
void tsym_jit_file_deinit(struct tsym_jit_file *file);
