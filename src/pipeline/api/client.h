// A session that is set up from the public options, and holds its own copy of them.
#pragma once

#include <tracesym/tracesym.h>

#include "pipeline/session.h"

// It points into itself, so it must not move.
struct tsym_client {
	struct tsym_opts opts;
	struct tsym_intern strings;
	struct tsym_reporter reporter;
	struct tsym_error *damage; // the first, under TSYM_STRICT
	struct tsym_session *session;
};

// `client` is zeroed. `snapshot`, unless NULL, takes the place of that in `opts`.
TSYM_CHECK struct tsym_error *tsym_client_init(struct tsym_client *client,
					       const struct tsym_opts *opts, const char *snapshot);
void tsym_client_deinit(struct tsym_client *client);

// Hands over the error that TSYM_STRICT has made of damage since the last call, if any.
TSYM_CHECK struct tsym_error *tsym_client_take_damage(struct tsym_client *client);
