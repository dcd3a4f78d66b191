#include "cli/live.h"

struct tsym_error *tsym_cli_add_live_processes(const struct tsym_strings *pids,
					       struct tsym_processes *processes)
{
	TSYM_FOR_EACH (text, pids) {
		uint64_t pid;
		if (!tsym_parse_decimal(tsym_span_of(*text), &pid) || pid > INT32_MAX)
			return tsym_error_usage("--pid takes a process ID, not '%s'", *text);
		TSYM_TRY(tsym_processes_add_live(processes, (int32_t)pid));
	}
	return NULL;
}
