#include "write/flame/label.h"

#include "codec/text.h"
#include "write/table.h"

#define ELLIPSIS "…"
#define SHORTEST_QUALIFIER 10 // a shorter part of one says too little
#define FEWEST_COLUMNS 4

static const bool may_be_special[UINT8_MAX + 1] = {
	['&'] = true, ['<'] = true, ['>'] = true, [0xef] = true
};

// Removes what needs an entity, or one of the two printable characters that XML forbids.
static const char *take_special(struct tsym_span *text)
{
	if (tsym_span_take_prefix(text, "&"))
		return "&amp;";
	if (tsym_span_take_prefix(text, "<"))
		return "&lt;";
	if (tsym_span_take_prefix(text, ">"))
		return "&gt;";
	if (tsym_span_take_prefix(text, "\xef\xbf\xbe") ||
	    tsym_span_take_prefix(text, "\xef\xbf\xbf"))
		return "\xef\xbf\xbd";
	return NULL;
}

void tsym_put_markup_text(struct tsym_buffer *out, struct tsym_span text)
{
	size_t plain = 0;
	while (plain < text.size) {
		struct tsym_span rest = tsym_span_skip(text, plain);
		const char *replacement =
			may_be_special[(uint8_t)*rest.data] ? take_special(&rest) : NULL;
		if (!replacement) {
			plain++;
			continue;
		}
		tsym_put_printable(out, tsym_span_head(text, plain));
		tsym_put_text(out, replacement);
		text = rest;
		plain = 0;
	}
	tsym_put_printable(out, text);
}

static bool is_right_to_left(uint32_t c)
{
	return (c >= 0x590 && c <= 0x8ff) || (c >= 0xfb1d && c <= 0xfdff) ||
	       (c >= 0xfe70 && c <= 0xfefc) || (c >= 0x10800 && c <= 0x10fff) ||
	       (c >= 0x1e800 && c <= 0x1efff);
}

void tsym_put_end_of_direction(struct tsym_buffer *out, struct tsym_span name)
{
	while (name.size) {
		if ((uint8_t)*name.data < 0x80) {
			name = tsym_span_skip(name, 1);
		} else if (is_right_to_left(tsym_take_utf8(&name))) {
			tsym_put_text(out, "&#x200e;");
			return;
		}
	}
}

static struct tsym_span head(struct tsym_span text, size_t columns)
{
	struct tsym_span rest = text;
	tsym_take_columns(&rest, columns);
	return tsym_span_head(text, text.size - rest.size);
}

static bool fits(struct tsym_span text, size_t columns)
{
	return head(text, columns).size == text.size;
}

void tsym_put_cut_text(struct tsym_buffer *out, struct tsym_span text, size_t columns)
{
	if (fits(text, columns)) {
		tsym_put_markup_text(out, text);
		return;
	}
	tsym_put_markup_text(out, head(text, columns - 1));
	tsym_put_text(out, ELLIPSIS);
}

// Removes the first namespace, class or package, if anything follows it. In the JVM's names a
// semicolon ends the class.
static bool drop_qualifier(struct tsym_span *name)
{
	ptrdiff_t depth = 0;
	for (size_t i = 0; i + 1 < name->size && name->data[i] != ';'; i++) {
		char c = name->data[i], next = name->data[i + 1];
		depth += c == '<' || c == '(' || c == '[' || c == '{';
		depth -= c == '>' || c == ')' || c == ']' || c == '}';
		bool ends_scope = c == ':' && next == ':' && i + 2 < name->size;
		bool ends_package = c == '/' && (next | 0x20) >= 'a' && (next | 0x20) <= 'z';
		if (depth == 0 && (ends_scope || ends_package)) {
			*name = tsym_span_skip(*name, i + (ends_scope ? 2 : 1));
			return true;
		}
	}
	return false;
}

void tsym_put_label(struct tsym_buffer *out, struct tsym_span name, size_t columns)
{
	if (fits(name, columns)) {
		tsym_put_markup_text(out, name);
		return;
	}
	if (columns < FEWEST_COLUMNS)
		return;

	bool has_dropped = false;
	for (struct tsym_span rest = name; drop_qualifier(&rest); name = rest) {
		struct tsym_span excess = rest;
		size_t spare = columns - 1 - tsym_take_columns(&excess, columns - 1);
		has_dropped = true;
		if (excess.size)
			continue;
		if (spare >= SHORTEST_QUALIFIER)
			tsym_put_markup_text(out, head(name, spare));
		name = rest;
		break;
	}
	if (has_dropped)
		tsym_put_text(out, ELLIPSIS);
	tsym_put_cut_text(out, name, columns - has_dropped);
}
