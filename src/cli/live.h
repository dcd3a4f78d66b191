// --pid, in the commands where it means a process that is running now.
#pragma once

#include "cli/cli.h"
#include "pipeline/processes.h"

TSYM_CHECK struct tsym_error *tsym_cli_add_live_processes(const struct tsym_strings *pids,
							  struct tsym_processes *processes);
