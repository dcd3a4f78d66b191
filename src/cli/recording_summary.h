// The lines that end a recording: the verdict, the hottest functions, and what to run next.
#pragma once

#include "cli/cli.h"

// They go to standard error. `*is_empty_ret` says that the recording has no samples.
TSYM_CHECK struct tsym_error *tsym_cli_summarize_recording(struct tsym_cli *cli, const char *path,
							   bool *is_empty_ret);
