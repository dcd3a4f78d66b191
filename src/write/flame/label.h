// Text inside XML and HTML.
#pragma once

#include "base/buffer.h"

// Any bytes as the content of an element.
void tsym_put_markup_text(struct tsym_buffer *out, struct tsym_span text);
// After a name with right-to-left letters: a mark that keeps the figures after it in their order.
void tsym_put_end_of_direction(struct tsym_buffer *out, struct tsym_span name);
// Text as above, cut to `columns` of a fixed-width font, which must be 1 or more.
void tsym_put_cut_text(struct tsym_buffer *out, struct tsym_span text, size_t columns);
// A function's name, cut likewise, or nothing if there is too little room. Its qualifiers go
// first, since the end of a name says the most. viewer/common/label.js has the same rules.
void tsym_put_label(struct tsym_buffer *out, struct tsym_span name, size_t columns);
