// What the addr command and the library share in setting up a batch.
#pragma once

#include "pipeline/addresses/batch.h"
#include "pipeline/session.h"

// Code and data, with their lines, named as the session's configuration asks.
static inline struct tsym_name_request tsym_batch_wanted(const struct tsym_session_config *config)
{
	return (struct tsym_name_request){ .inlines = !config->no_inline,
					   .lines = true,
					   .data = true,
					   .tells_merged = true,
					   .plain_names = config->name_style == TSYM_NAME_RAW };
}

// The target for a file that the user named: the snapshot's copy of it, if there is a snapshot.
TSYM_CHECK struct tsym_error *tsym_batch_file_target(struct tsym_batch *batch,
						     struct tsym_session *session, const char *path,
						     uint32_t *ret);
