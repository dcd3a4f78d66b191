// An event's fields as tags, from their description, which CTF and text both give.
#pragma once

#include "model/tag.h"

// Replaces `tags`. They point into `description` and `strings`.
TSYM_CHECK struct tsym_error *tsym_lttng_parse_tags(struct tsym_span description,
						    struct tsym_buffer *strings,
						    struct tsym_tags *tags);
