// The options of the commands that show source code.
#pragma once

#include "cli/cli.h"
#include "pipeline/trace/sources.h"

extern const struct tsym_option_group tsym_source_options; // --source-map, --source-dir...

TSYM_CHECK struct tsym_error *tsym_cli_source_config(struct tsym_source_config *ret);
// Warns of the files that were looked for in vain: once for each remedy.
TSYM_CHECK struct tsym_error *tsym_cli_warn_of_sources(struct tsym_cli *cli,
						       const struct tsym_source_files *files);
