// Tells an earlier result, which -o may replace, from a file that cannot be made again.
#pragma once

#include <sys/stat.h>

#include "base/error.h"

// Fails unless the regular file at `path` could be a result of ours: so for a recording, a list of
// symbols, a program, any other binary data, and a file that may not be read.
TSYM_CHECK struct tsym_error *tsym_check_replaceable(const char *path, const struct stat *status);
