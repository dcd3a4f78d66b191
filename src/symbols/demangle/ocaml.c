#include "symbols/demangle/ocaml.h"

#include "base/number.h"

// An operator's characters are "$2b", or "$$2b" where "$" is the separator. Their codes begin with
// a digit, which no identifier does.
static bool take_escape(struct tsym_span *text, char *ret)
{
	struct tsym_span rest = *text;
	uint64_t code;
	if (!tsym_span_take_prefix(&rest, "$$") && !tsym_span_take_prefix(&rest, "$"))
		return false;
	if (rest.size < 2 || !tsym_parse_hex(tsym_span_head(rest, 2), &code) || code <= ' ' ||
	    code > '~')
		return false;
	*text = tsym_span_skip(rest, 2);
	*ret = (char)code;
	return true;
}

static bool is_ocaml_name(struct tsym_span name)
{
	if (!name.size || name.data[0] < 'A' || name.data[0] > 'Z' || tsym_span_find(name, "::") ||
	    tsym_span_find(name, " "))
		return false;
	if (tsym_span_find(name, "__") || tsym_span_find(name, "$"))
		return true;
	// After a dot, only a stamp or a known word tells it from a C function's ".cold".
	struct tsym_span unstamped = name;
	while (tsym_is_digit(unstamped.data[unstamped.size - 1]))
		unstamped.size--;
	return tsym_span_find(name, ".") &&
	       (tsym_span_ends_with(unstamped, "_") || tsym_span_ends_with(name, ".entry"));
}

// The number at the end stays, since nothing else tells one "fun" from another.
bool tsym_put_ocaml_name(struct tsym_buffer *out, struct tsym_span name)
{
	tsym_span_take_prefix(&name, "_"); // Mach-O adds it
	if (!tsym_span_take_prefix(&name, "caml") || !is_ocaml_name(name))
		return false;
	while (name.size) {
		char c = name.data[0];
		if (take_escape(&name, &c))
			tsym_put_char(out, c);
		else if (tsym_span_take_prefix(&name, "__") || tsym_span_take_prefix(&name, "$"))
			tsym_put_char(out, '.');
		else {
			tsym_put_char(out, c);
			name = tsym_span_skip(name, 1);
		}
	}
	return true;
}
