// The last source of a module's names: those that its recording carries. It replaces the answers
// that have no name, and those that lack the inlined calls or the lines that the recording has.
#pragma once

#include "symbols/source.h"

// Its state is the module's spec.
extern const struct tsym_source_methods tsym_recorded_source;
