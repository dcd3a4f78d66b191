// The source code in a page: only what lies around the lines that were sampled.
#pragma once

#include "analyze/source_files.h"
#include "codec/json.h"

// An array with an object for each file: `lines`, as pairs of number and text, and `problem`.
TSYM_CHECK struct tsym_error *tsym_json_excerpts(struct tsym_json *json, const char *key,
						 const struct tsym_source_files *files);
