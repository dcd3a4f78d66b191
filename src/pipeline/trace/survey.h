// A quick second reading of an input's mappings, for files that must be judged before the first
// reading has ended: to unwind with them, or to print their names at once.
#pragma once

#include "read/reader.h"

// Completes the provenance and the paths' histories of `reading`, which is under way. Does nothing
// for an input that cannot be read twice.
TSYM_CHECK struct tsym_error *tsym_survey(const struct tsym_reader_format *format,
					  const struct tsym_reading *reading);
