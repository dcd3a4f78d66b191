#include "read/logs/fields.h"

bool tsym_find_frame_number(struct tsym_span line, uint64_t *number_ret, struct tsym_span *ret)
{
	while (line.size) {
		tsym_span_take_until(&line, '#');
		if (tsym_take_decimal(&line, number_ret) && line.size &&
		    tsym_is_blank(line.data[0])) {
			*ret = tsym_span_trim_start(line);
			return true;
		}
	}
	return false;
}

bool tsym_take_last_group(struct tsym_span *text, struct tsym_span *ret)
{
	if (!tsym_span_ends_with(*text, ")"))
		return false;
	size_t depth = 0;
	for (size_t i = text->size; i-- > 0;) {
		depth += text->data[i] == ')';
		if (text->data[i] == '(' && --depth == 0) {
			*ret = tsym_span_between(text->data + i + 1, text->data + text->size - 1);
			*text = tsym_span_trim_end(tsym_span_head(*text, i));
			return true;
		}
	}
	return false;
}

bool tsym_take_build_id(struct tsym_span *text, struct tsym_build_id *ret)
{
	struct tsym_span rest = *text, group;
	if (!tsym_take_last_group(&rest, &group) || !tsym_span_take_prefix(&group, "BuildId: ") ||
	    !tsym_build_id_parse(group, ret))
		return false;
	*text = rest;
	return true;
}

bool tsym_take_last_hex(struct tsym_span *text, const char *separator, uint64_t *ret)
{
	struct tsym_span rest = *text;
	while (rest.size && tsym_hex_digit(rest.data[rest.size - 1]) >= 0)
		rest.size--;
	struct tsym_span digits = tsym_span_skip(*text, rest.size);
	if (!tsym_span_take_suffix(&rest, separator) || !tsym_parse_hex(digits, ret))
		return false;
	*text = tsym_span_trim_end(rest);
	return true;
}

bool tsym_find_after(struct tsym_span line, const char *text, struct tsym_span *ret)
{
	const char *found = tsym_span_find(line, text);
	if (found)
		*ret = tsym_span_between(found + strlen(text), line.data + line.size);
	return found != NULL;
}
