// Names in GitHub's Markdown. In a code span, none can become markup, a link or a mention.
#pragma once

#include "base/buffer.h"

void tsym_put_markdown_code(struct tsym_buffer *out, struct tsym_span text);
// The same for a cell of a table, which "|" would end.
void tsym_put_markdown_cell(struct tsym_buffer *out, struct tsym_span text);
