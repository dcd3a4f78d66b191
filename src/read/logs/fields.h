// The parts that several layouts share. A line's prefix is unknown, so most work from its end.
#pragma once

#include "base/build_id.h"
#include "base/number.h"
#include "read/text_frame.h"

// Finds the first word "#N", and gives what follows it and its blanks.
bool tsym_find_frame_number(struct tsym_span line, uint64_t *number_ret, struct tsym_span *ret);

// These remove something from the end of `text`, with the blanks before it, or leave `text` alone.
// "(...)", in which brackets are balanced. Gives the inside.
bool tsym_take_last_group(struct tsym_span *text, struct tsym_span *ret);
// "(BuildId: HEX)".
bool tsym_take_build_id(struct tsym_span *text, struct tsym_build_id *ret);
// `separator` and the hex digits after it.
bool tsym_take_last_hex(struct tsym_span *text, const char *separator, uint64_t *ret);

// Gives what follows the first `text` in `line`.
bool tsym_find_after(struct tsym_span line, const char *text, struct tsym_span *ret);
