// What the fuzz targets share.
#pragma once

#include "base/cleanup.h"
#include "base/file.h"
#include "base/reporter.h"

#define FUZZ_RECORDED FUZZ_SOURCE_ROOT "/tests/data/recorded"
#define FUZZ_PROGRAMS FUZZ_RECORDED "/root/tmp/demo/app"

// For a step that no input should make fail. Aborts on an error.
void fuzz_require(struct tsym_error *err);
// Reads each byte, so that the sanitizer checks them all.
void fuzz_touch(struct tsym_span bytes);
// Touches its messages.
extern const struct tsym_reporter fuzz_reporter;

// An input that stands for several files has this line between them.
#define FUZZ_SEPARATOR "\n--next-file--\n"
struct tsym_span fuzz_take_file(struct tsym_span *input);
