#include "codec/markdown.h"

#include "codec/text.h"

// Renderers give up on longer fences, and would then read the name as markup.
#define LONGEST_FENCE 8

static size_t longest_run_of_backticks(struct tsym_span text)
{
	size_t longest = 0;
	for (size_t i = 0, run = 0; i < text.size; i++) {
		run = text.data[i] == '`' ? run + 1 : 0;
		longest = TSYM_MAX(longest, run);
	}
	return longest;
}

static void put_code(struct tsym_buffer *out, struct tsym_span raw, bool is_cell)
{
	TSYM_SCOPED(tsym_buffer) printable = { 0 };
	tsym_put_printable(&printable, raw.size ? raw : TSYM_SPAN(" "));
	out->failure = out->failure ?: printable.failure;
	struct tsym_span text = tsym_buffer_span(&printable);

	size_t run = longest_run_of_backticks(text), fence = run < LONGEST_FENCE ? run + 1 : 1;
	tsym_put_repeated(out, '`', fence);
	tsym_put_text(out, fence > 1 ? " " : "");
	for (size_t i = 0; i < text.size; i++) {
		char c = text.data[i];
		// Renderers differ on whether a backslash before "\|" undoes it.
		bool precedes_bar = is_cell && i + 1 < text.size && text.data[i + 1] == '|';
		if ((c == '`' && fence == 1) || (c == '\\' && precedes_bar))
			tsym_put_format(out, "\\x%02x", c);
		else if (c == '|' && is_cell)
			tsym_put_text(out, "\\|");
		else
			tsym_put_char(out, c);
	}
	tsym_put_text(out, fence > 1 ? " " : "");
	tsym_put_repeated(out, '`', fence);
}

void tsym_put_markdown_code(struct tsym_buffer *out, struct tsym_span text)
{
	put_code(out, text, false);
}

void tsym_put_markdown_cell(struct tsym_buffer *out, struct tsym_span text)
{
	put_code(out, text, true);
}
