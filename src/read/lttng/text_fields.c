#include "read/lttng/text_fields.h"

struct parser {
	struct tsym_span rest;
	bool describe;
	bool has_escapes; // Babeltrace 2 escapes strings; Babeltrace 1 prints them as they are
	enum tsym_lttng_syntax fault;
	struct tsym_buffer *strings;
	struct tsym_lttng_event *event;
};

static bool fail(struct parser *parser, enum tsym_lttng_syntax fault)
{
	parser->fault = fault;
	return false;
}

static bool closes_nesting(char c)
{
	return c == '}' || c == ']' || c == ')';
}

// Whether a value can end where `rest` begins.
static bool at_value_end(struct tsym_span rest)
{
	if (rest.size < 2)
		return false;
	if (rest.data[0] == ',')
		return rest.data[1] == ' ';
	// The label of an enumeration is followed by " : container".
	return rest.data[0] == ' ' && (closes_nesting(rest.data[1]) || rest.data[1] == ':');
}

// With no escapes, a quote and a comma are likely inside a string unless another field follows.
static bool at_string_end(const struct parser *parser, struct tsym_span rest)
{
	if (parser->has_escapes || !tsym_span_take_prefix(&rest, ", "))
		return at_value_end(rest);
	tsym_span_take_word(&rest);
	return tsym_span_starts_with(rest, " = ");
}

// Takes a string from after its opening quote. `*ret` still has its escapes.
static bool take_string(struct parser *parser, struct tsym_span *ret)
{
	struct tsym_span text = parser->rest;
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] == '\\' && parser->has_escapes) {
			i++;
		} else if (text.data[i] == '"' &&
			   at_string_end(parser, tsym_span_skip(text, i + 1))) {
			*ret = tsym_span_head(text, i);
			parser->rest = tsym_span_skip(text, i + 1);
			return true;
		}
	}
	return fail(parser, TSYM_LTTNG_OPEN_STRING);
}

// Takes what follows a backslash. An unknown escape is left alone, and gives the backslash.
static char take_escape(struct tsym_span *text)
{
	static const char letters[] = "\\'\"?abefnrtv", meanings[] = "\\'\"?\a\b\x1b\f\n\r\t\v";
	const char *letter =
		text->size ? memchr(letters, text->data[0], sizeof(letters) - 1) : NULL;
	if (letter) {
		*text = tsym_span_skip(*text, 1);
		return meanings[letter - letters];
	}
	uint64_t code;
	if (!tsym_span_starts_with(*text, "x") ||
	    !tsym_parse_hex(tsym_span_head(tsym_span_skip(*text, 1), 2), &code))
		return '\\';
	*text = tsym_span_skip(*text, 3);
	return (char)code;
}

struct tsym_span tsym_lttng_unescape(struct tsym_span text, struct tsym_buffer *strings)
{
	if (!memchr(text.data, '\\', text.size))
		return text;

	size_t start = strings->size;
	while (text.size) {
		char c = text.data[0];
		text = tsym_span_skip(text, 1);
		tsym_put_char(strings, c == '\\' ? take_escape(&text) : c);
	}
	return tsym_span_skip(tsym_buffer_span(strings), start);
}

// Steps over a value of any shape.
static bool skip_value(struct parser *parser)
{
	size_t depth = 0;
	while (depth || !at_value_end(parser->rest)) {
		if (parser->rest.size == 0)
			return false;
		char c = parser->rest.data[0];
		parser->rest = tsym_span_skip(parser->rest, 1);
		struct tsym_span string;
		if (c == '"' && !take_string(parser, &string))
			return false;
		if (c == '{' || c == '[' || c == '(')
			depth++;
		else if (closes_nesting(c) && depth-- == 0)
			return false;
	}
	return true;
}

static inline bool take_number(struct tsym_span *text, uint64_t *ret)
{
	if (text->size > 2 && text->data[0] == '0' && (text->data[1] | 0x20) == 'x')
		return tsym_take_hex(text, ret);
	bool negative = tsym_span_take_prefix(text, "-");
	if (!tsym_take_decimal(text, ret))
		return false;
	*ret = negative ? -*ret : *ret;
	return true;
}

static bool take_array(struct parser *parser, struct tsym_lttng_numbers *numbers)
{
	struct tsym_span rest = parser->rest;
	numbers->count = 0;
	if (!tsym_span_take_prefix(&rest, "["))
		return false;
	while (!tsym_span_take_prefix(&rest, " ]")) {
		uint64_t index, number;
		if (numbers->count && !tsym_span_take_prefix(&rest, ","))
			return false;
		if (!tsym_span_take_prefix(&rest, " [") || !tsym_take_decimal(&rest, &index) ||
		    !tsym_span_take_prefix(&rest, "] = ") || !take_number(&rest, &number) ||
		    numbers->count == TSYM_DEEPEST_STACK / 2)
			return false;
		if (!TSYM_VECTOR_PUSH(numbers, number))
			return fail(parser, TSYM_LTTNG_NO_MEMORY);
	}
	parser->rest = rest;
	return true;
}

// CTF 2 has bytes as "{ 0a 1b }".
static bool take_blob(struct parser *parser, struct tsym_lttng_numbers *numbers)
{
	struct tsym_span rest = tsym_span_skip(parser->rest, 1);
	numbers->count = 0;
	for (uint64_t byte; !tsym_span_take_prefix(&rest, " }");) {
		if (!tsym_span_take_prefix(&rest, " ") || !tsym_take_hex(&rest, &byte))
			return false;
		if (!TSYM_VECTOR_PUSH(numbers, byte))
			return fail(parser, TSYM_LTTNG_NO_MEMORY);
	}
	parser->rest = rest;
	return true;
}

static bool take_value(struct parser *parser, enum tsym_lttng_field field)
{
	struct tsym_lttng_value value = { 0 };
	struct tsym_span after_number = parser->rest;
	struct tsym_lttng_numbers *array;
	if (take_number(&after_number, &value.number) && at_value_end(after_number)) {
		parser->rest = after_number;
	} else if (tsym_span_take_prefix(&parser->rest, "\"")) {
		if (!take_string(parser, &value.text))
			return false;
		if (parser->has_escapes)
			value.text = tsym_lttng_unescape(value.text, parser->strings);
	} else if (tsym_span_starts_with(parser->rest, "[") &&
		   (array = tsym_lttng_array_of(parser->event, field))) {
		if (!take_array(parser, array))
			return false;
	} else if (field == TSYM_LTTNG_BUILD_ID && tsym_span_starts_with(parser->rest, "{")) {
		if (!take_blob(parser, &parser->event->build_id))
			return parser->fault != TSYM_LTTNG_NO_MEMORY && skip_value(parser);
	} else {
		return skip_value(parser);
	}
	tsym_lttng_set(&parser->event->payload, field, value);
	return true;
}

static bool take_field(struct parser *parser)
{
	struct tsym_span name = tsym_span_take_until(&parser->rest, ' ');
	if (!tsym_span_take_prefix(&parser->rest, "= "))
		return false;
	const char *value = parser->rest.data;
	enum tsym_lttng_field field = tsym_lttng_field_named(name);
	if (!take_value(parser, field))
		return false;
	if (parser->describe && field >= TSYM_LTTNG_FIRST_PAYLOAD_FIELD) {
		tsym_lttng_describe_field(parser->event, name);
		tsym_put_span(&parser->event->description,
			      tsym_span_between(value, parser->rest.data));
	}
	return true;
}

// Reads a group into the payload, since only its end tells whether it is a context.
static bool take_group(struct parser *parser, struct tsym_span *contents_ret)
{
	if (!tsym_span_starts_with(parser->rest, "{")) { // --names=all: "event.fields = {"
		tsym_span_take_word(&parser->rest);
		tsym_span_take_prefix(&parser->rest, " = ");
	}
	if (!tsym_span_take_prefix(&parser->rest, "{"))
		return false;
	const char *start = parser->rest.data;
	for (bool first = true; !tsym_span_starts_with(parser->rest, " }"); first = false) {
		if (!(first || tsym_span_take_prefix(&parser->rest, ",")) ||
		    !tsym_span_take_prefix(&parser->rest, " ") || !take_field(parser))
			return false;
	}
	*contents_ret = tsym_span_between(start, parser->rest.data);
	return tsym_span_take_prefix(&parser->rest, " }");
}

static void move_payload_to_context(struct tsym_lttng_event *event)
{
	for (uint32_t left = event->payload.present; left; left &= left - 1) {
		int field = __builtin_ctz(left);
		tsym_lttng_set(&event->context, field, event->payload.values[field]);
	}
	event->payload.present = 0;
}

static bool take_groups(struct parser *parser)
{
	struct tsym_buffer *description = &parser->event->description;
	struct tsym_span contents;
	size_t described_contexts;
	for (;;) {
		described_contexts = description->size;
		if (!take_group(parser, &contents))
			return false;
		if (!tsym_span_take_prefix(&parser->rest, ", "))
			break;
		move_payload_to_context(parser->event);
	}
	if (parser->describe && contents.size) {
		description->size = described_contexts;
		tsym_put_text(description, described_contexts ? ", " : "");
		tsym_put_span(description, tsym_span_trim(contents));
	}
	return parser->rest.size == 0;
}

static enum tsym_lttng_syntax parse(struct parser parser)
{
	tsym_lttng_event_clear(parser.event);
	parser.strings->size = 0;
	return parser.rest.size == 0 || take_groups(&parser) ? TSYM_LTTNG_WELL_FORMED
							     : parser.fault;
}

enum tsym_lttng_syntax tsym_lttng_parse_fields(struct tsym_span text, bool describe,
					       struct tsym_buffer *strings,
					       struct tsym_lttng_event *event)
{
	strings->size = 0;
	if (!tsym_buffer_reserve(strings, text.size + 1))
		return TSYM_LTTNG_NO_MEMORY;
	struct parser parser = { text, describe, true, TSYM_LTTNG_MALFORMED, strings, event };
	enum tsym_lttng_syntax syntax = parse(parser);
	if (syntax == TSYM_LTTNG_WELL_FORMED || syntax == TSYM_LTTNG_NO_MEMORY)
		return syntax;
	parser.has_escapes = false;
	return parse(parser);
}
