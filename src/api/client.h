// The public options, copied, and the symbolizer that they give or describe.
#pragma once

#include <tracesym/tracesym.h>

#include "base/intern.h"
#include "pipeline/context.h"
#include "symbols/demangle/demangle.h"

// It points into itself, so it must not move. A zeroed one is empty.
struct tsym_client {
	struct tsym_opts opts;
	struct tsym_intern strings;
	struct tsym_reporter reporter;
	struct tsym_error *damage; // the first, under TSYM_STRICT
};

struct tsym_symbolizer {
	struct tsym_client client;
	struct tsym_context *context;
};

// `snapshot`, unless NULL, takes the place of that in `opts`.
TSYM_CHECK struct tsym_error *tsym_client_init(struct tsym_client *client,
					       const struct tsym_opts *opts, const char *snapshot);
void tsym_client_deinit(struct tsym_client *client);

// It borrows from the client.
struct tsym_context_config tsym_client_context_config(const struct tsym_client *client);
size_t tsym_count_of_list(const char *const *list);
enum tsym_name_style tsym_client_name_style(const struct tsym_client *client);

// Copies a struct that begins with its size into a zeroed one of ours. A caller that was built
// against another version has one of another size.
TSYM_CHECK struct tsym_error *tsym_copy_sized(const char *type, const void *given, void *own,
					      size_t own_size);

// Hands over the error that TSYM_STRICT has made of damage since the last call, if any.
TSYM_CHECK struct tsym_error *tsym_client_take_damage(struct tsym_client *client);
