// The fields of an event as Babeltrace prints them: "{ a = 1 }, { b = "x", c = [ [0] = 0x1 ] }".
#pragma once

#include "read/lttng/event.h"

enum tsym_lttng_syntax {
	TSYM_LTTNG_WELL_FORMED,
	TSYM_LTTNG_MALFORMED,
	TSYM_LTTNG_OPEN_STRING, // the text ends inside a string, which may go on in the next line
	TSYM_LTTNG_NO_MEMORY,
};

// Replaces the fields of `event`. The last group is the payload, and the others are contexts.
// Strings point into `text` or, if they had escapes, into `strings`.
enum tsym_lttng_syntax tsym_lttng_parse_fields(struct tsym_span text, bool describe,
					       struct tsym_buffer *strings,
					       struct tsym_lttng_event *event);

// Undoes the escapes of a string. `strings` must have room for it, so that earlier results do not
// move.
struct tsym_span tsym_lttng_unescape(struct tsym_span text, struct tsym_buffer *strings);
