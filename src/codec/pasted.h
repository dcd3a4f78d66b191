// Text out of a ticket, a mail or a log: what those put around a tool's lines, and its removal.
// That is a prefix on most lines, such as a time or "> "; indentation; colour codes; no-break
// spaces; and the fences of a block of code.
#pragma once

#include "base/buffer.h"
#include "base/cleanup.h"

// How much of the text's start shows what was added.
#define TSYM_PASTED_HEAD ((size_t)256 << 10)

struct tsym_pasted;

// If the tool prints this line at a known column, gives the number of blanks that were put before
// it. A format that heeds indentation needs one.
typedef bool tsym_indent_finder(struct tsym_span line, size_t *ret);

// Gives NULL if nothing was added to these lines. `find_indent` may be NULL.
TSYM_CHECK struct tsym_error *tsym_pasted_create(struct tsym_span head,
						 tsym_indent_finder *find_indent,
						 struct tsym_pasted **ret);
void tsym_pasted_destroy(struct tsym_pasted *pasted);
TSYM_DEFINE_AUTO(tsym_pasted);

// Gives the lines as the tool printed them, one for one, until the next call.
TSYM_CHECK struct tsym_error *tsym_pasted_restore(struct tsym_pasted *pasted,
						  struct tsym_span lines, struct tsym_span *ret);

// Whether it reads as a message to people, and not as the name of a function.
bool tsym_is_sentence(struct tsym_span text);
// Whether it has the likes of "9:41:07" in it.
bool tsym_has_time_of_day(struct tsym_span text);
