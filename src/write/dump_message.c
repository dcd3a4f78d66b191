// The schemas bound the recursion here.
#include "codec/json.h"
#include "codec/message.h"
#include "write/dump.h"

#define INDENT 2

static bool is_shown(const struct tsym_message *message, unsigned number, bool no_secrets)
{
	return tsym_message_has(message, number) &&
	       !(no_secrets && message->schema->fields[number].is_secret);
}

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\'' && c != '\\';
}

static void put_escape(struct tsym_buffer *out, unsigned char c)
{
	static const char specials[] = "\n\r\t\"'\\", letters[] = "nrt\"'\\";
	const char *special = memchr(specials, c, sizeof(specials) - 1);
	tsym_put_char(out, '\\');
	if (special) {
		tsym_put_char(out, letters[special - specials]);
		return;
	}
	for (int shift = 6; shift >= 0; shift -= 3)
		tsym_put_char(out, (char)('0' + (c >> shift & 7)));
}

static void put_name(struct tsym_buffer *out, size_t depth, const char *name, const char *after)
{
	tsym_put_repeated(out, ' ', depth * INDENT);
	tsym_put_text(out, name);
	tsym_put_text(out, after);
}

static void put_string(struct tsym_buffer *out, size_t depth, const char *name,
		       struct tsym_span text)
{
	put_name(out, depth, name, ": \"");
	while (text.size) {
		size_t plain = 0;
		while (plain < text.size && is_plain(text.data[plain]))
			plain++;
		tsym_put_span(out, tsym_span_head(text, plain));
		if (plain < text.size)
			put_escape(out, (unsigned char)text.data[plain]);
		text = tsym_span_skip(text, plain + 1);
	}
	tsym_put_text(out, "\"\n");
}

static void put_number(struct tsym_buffer *out, size_t depth, const char *name, int64_t number)
{
	put_name(out, depth, name, number < 0 ? ": -" : ": ");
	tsym_put_decimal(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
	tsym_put_char(out, '\n');
}

static void put_text(struct tsym_buffer *out, size_t depth, const char *name,
		     const struct tsym_message *message, bool no_secrets)
{
	put_name(out, depth, name, " {\n");
	for (unsigned number = 1; number < TSYM_FIELD_LIMIT; number++) {
		const struct tsym_schema_field *field = &message->schema->fields[number];
		if (!is_shown(message, number, no_secrets))
			continue;
		if (field->schema) {
			put_text(out, depth + 1, field->name, message->values[number].message,
				 no_secrets);
		} else if (field->type == TSYM_FIELD_REPEATED_STRING) {
			struct tsym_message_strings strings =
				tsym_message_strings_of(message, number);
			for (struct tsym_span text; tsym_message_next_string(&strings, &text);)
				put_string(out, depth + 1, field->name, text);
		} else if (field->type == TSYM_FIELD_STRING) {
			put_string(out, depth + 1, field->name,
				   tsym_message_string(message, number));
		} else {
			put_number(out, depth + 1, field->name,
				   tsym_message_number(message, number));
		}
	}
	put_name(out, depth, "}", "\n");
}

// A string list and a repeated string get the same shape.
static void put_json(struct tsym_json *json, const char *key, const struct tsym_message *message,
		     bool no_secrets)
{
	tsym_json_begin_object(json, key);
	for (unsigned number = 1; number < TSYM_FIELD_LIMIT; number++) {
		const struct tsym_schema_field *field = &message->schema->fields[number];
		const char *name = field->json_name ? field->json_name : field->name;
		if (!is_shown(message, number, no_secrets))
			continue;
		if (field->type == TSYM_FIELD_MESSAGE) {
			put_json(json, name, message->values[number].message, no_secrets);
		} else if (field->type == TSYM_FIELD_REPEATED_STRING ||
			   field->type == TSYM_FIELD_STRING_LIST) {
			struct tsym_message_strings strings =
				tsym_message_strings_of(message, number);
			tsym_json_begin_array(json, name);
			for (struct tsym_span text; tsym_message_next_string(&strings, &text);)
				tsym_json_span(json, NULL, text);
			tsym_json_end_array(json);
		} else if (field->type == TSYM_FIELD_STRING) {
			tsym_json_span(json, name, tsym_message_string(message, number));
		} else {
			tsym_json_int(json, name, tsym_message_number(message, number));
		}
	}
	tsym_json_end_object(json);
}

void tsym_dump_message_text(struct tsym_buffer *out, const struct tsym_message *message,
			    bool no_secrets)
{
	put_text(out, 0, "event", message, no_secrets);
}

void tsym_dump_message_json(struct tsym_buffer *out, const struct tsym_message *message,
			    bool no_secrets)
{
	struct tsym_json json = { out };
	put_json(&json, NULL, message, no_secrets);
	tsym_json_end_line(&json);
}
