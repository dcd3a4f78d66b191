#include "read/lttng/tags.h"

#include "base/vector.h"
#include "read/lttng/text_fields.h"

// Takes a value of any shape, and the comma after it.
static struct tsym_span take_value(struct tsym_span *rest)
{
	size_t size = 0, depth = 0;
	for (bool in_string = false; size < rest->size; size++) {
		char c = rest->data[size];
		if (c == '"')
			in_string = !in_string;
		else if (in_string)
			size += c == '\\';
		else if (c == '{' || c == '[' || c == '(')
			depth++;
		else if (c == '}' || c == ']' || c == ')')
			depth -= depth > 0;
		else if (c == ',' && depth == 0)
			break;
	}
	struct tsym_span value = tsym_span_head(*rest, size);
	*rest = tsym_span_skip(*rest, size + 1);
	return value;
}

// Text has an enumeration as `( "NAME" : container = 1 )`, where CTF gives the number.
static struct tsym_span without_enumeration(struct tsym_span value)
{
	static const char mark[] = " : container = ";
	const char *found = tsym_span_starts_with(value, "(") ? tsym_span_find(value, mark) : NULL;
	struct tsym_span number =
		found ? tsym_span_skip(value, (size_t)(found - value.data) + strlen(mark)) : value;
	return found && tsym_span_take_suffix(&number, " )") ? number : value;
}

struct tsym_error *tsym_lttng_parse_tags(struct tsym_span description, struct tsym_buffer *strings,
					 struct tsym_tags *tags)
{
	tags->count = strings->size = 0;
	TSYM_TRY_ALLOC(tsym_buffer_reserve(strings, description.size + 1));
	for (;;) {
		struct tsym_tag tag = { tsym_span_take_word(&description), TSYM_TAG_TEXT };
		if (!tsym_span_take_prefix(&description, " = "))
			return NULL;
		struct tsym_span value = take_value(&description), inside = value;
		if (tsym_span_take_prefix(&inside, "\"") && tsym_span_take_suffix(&inside, "\""))
			tag.text = tsym_lttng_unescape(inside, strings);
		else if (!tsym_tag_parse_number(without_enumeration(value), &tag))
			tag.text = value;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(tags, tag));
	}
}
