// Downloads by build ID. libdebuginfod is loaded on first use, since it brings curl and TLS.
#pragma once

#include "symbols/file_store.h"
#include "symbols/warnings.h"

struct tsym_debuginfod {
	struct tsym_warnings *warnings;
	const struct tsym_reporter *reporter;
	pthread_mutex_t lock; // one download at a time
	struct tsym_debuginfod_session *session;
	bool given_up; // so that a dead server costs one timeout, not one for each file
};

void tsym_debuginfod_init(struct tsym_debuginfod *debuginfod, struct tsym_warnings *warnings,
			  const struct tsym_reporter *reporter);
void tsym_debuginfod_deinit(struct tsym_debuginfod *debuginfod);

// The folder of the cache that all clients share, which the caller frees. NULL when out of memory.
char *tsym_debuginfod_cache_folder(void);

// Fetches a binary, a debug file or a source file, and gives its path in the local cache, which the
// caller frees.
TSYM_CHECK struct tsym_error *tsym_debuginfod_fetch(struct tsym_debuginfod *debuginfod,
						    const struct tsym_file_key *key, char **ret);
