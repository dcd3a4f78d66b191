// The encoding of text. A byte order mark selects it, and text without one is UTF-8.
#pragma once

#include <iconv.h>

#include "base/buffer.h"

#define TSYM_LONGEST_BOM 4

// A zeroed one stands for UTF-8, which needs no conversion.
struct tsym_encoding {
	const char *name; // NULL for UTF-8
	iconv_t to_utf8;
};

// Whether more bytes could make these a BOM, or a longer one.
bool tsym_bom_is_undecided(struct tsym_span start);
// Removes the BOM, if there is one. Fails if there is none and the text begins with NUL bytes in
// it.
TSYM_CHECK struct tsym_error *tsym_encoding_init(struct tsym_encoding *encoding,
						 struct tsym_span *start);
// Moves the whole characters at the front of `bytes` to `text`. Invalid bytes are an error once
// they are at the very front, so that the text before them can be used.
TSYM_CHECK struct tsym_error *tsym_encoding_convert(const struct tsym_encoding *encoding,
						    struct tsym_span *bytes,
						    struct tsym_buffer *text);
void tsym_encoding_deinit(struct tsym_encoding *encoding);
