// The formats that pprof had before protobuf, and its own reports. They are not read, only told
// apart, so that the error can say how to convert them.
#pragma once

#include "base/span.h"

// What the file that begins with these bytes is and what to do about it, or NULL.
const char *tsym_pprof_legacy_advice(struct tsym_span start);
