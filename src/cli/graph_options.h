// The options of the commands that draw flame graphs.
#pragma once

#include "cli/cli.h"
#include "write/flame/flame.h"

extern const struct tsym_option_group tsym_graph_options; // --title, --width, --inverted...

// The format comes from --to, else from the end of `path`, which may be NULL.
TSYM_CHECK struct tsym_error *tsym_cli_graph_plan(const char *path, bool chart,
						  struct tsym_graph_plan *ret);
// Whether --width or --min-width was given.
bool tsym_cli_graph_is_sized(void);
