#include "codec/json.h"

#include <math.h>

#include "codec/text.h"

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<';
}

static void put_character(struct tsym_buffer *buffer, uint32_t character)
{
	if (character == '"' || character == '\\') {
		tsym_put_char(buffer, '\\');
		tsym_put_char(buffer, (char)character);
	} else if (character == '<' || tsym_is_control(character)) {
		tsym_put_text(buffer, "\\u");
		tsym_put_hex(buffer, character, 4);
	} else {
		tsym_put_utf8(buffer, character);
	}
}

void tsym_put_json_string(struct tsym_buffer *buffer, struct tsym_span value)
{
	tsym_put_char(buffer, '"');
	while (value.size) {
		size_t plain = 0;
		while (plain < value.size && is_plain(value.data[plain]))
			plain++;
		tsym_put_span(buffer, tsym_span_head(value, plain));
		value = tsym_span_skip(value, plain);
		if (value.size)
			put_character(buffer, tsym_take_utf8(&value));
	}
	tsym_put_char(buffer, '"');
}

void tsym_json_begin_value(struct tsym_json *json, const char *key)
{
	if (json->needs_comma)
		tsym_put_char(json->out, ',');
	json->needs_comma = true;
	if (key) {
		tsym_put_json_string(json->out, tsym_span_of(key));
		tsym_put_char(json->out, ':');
	}
}

static void put_mark(struct tsym_json *json, char mark, bool needs_comma)
{
	tsym_put_char(json->out, mark);
	json->needs_comma = needs_comma;
}

void tsym_json_begin_object(struct tsym_json *json, const char *key)
{
	tsym_json_begin_value(json, key);
	put_mark(json, '{', false);
}

void tsym_json_end_object(struct tsym_json *json)
{
	put_mark(json, '}', true);
}

void tsym_json_begin_array(struct tsym_json *json, const char *key)
{
	tsym_json_begin_value(json, key);
	put_mark(json, '[', false);
}

void tsym_json_end_array(struct tsym_json *json)
{
	put_mark(json, ']', true);
}

void tsym_json_end_line(struct tsym_json *json)
{
	put_mark(json, '\n', false);
}

void tsym_json_span(struct tsym_json *json, const char *key, struct tsym_span value)
{
	tsym_json_begin_value(json, key);
	tsym_put_json_string(json->out, value);
}

void tsym_json_string(struct tsym_json *json, const char *key, const char *value)
{
	tsym_json_begin_value(json, key);
	if (value)
		tsym_put_json_string(json->out, tsym_span_of(value));
	else
		tsym_put_text(json->out, "null");
}

void tsym_json_uint(struct tsym_json *json, const char *key, uint64_t value)
{
	tsym_json_begin_value(json, key);
	tsym_put_decimal(json->out, value);
}

void tsym_json_count(struct tsym_json *json, const char *key, uint64_t value)
{
	if (value)
		tsym_json_uint(json, key, value);
	else
		tsym_json_string(json, key, NULL);
}

void tsym_json_int(struct tsym_json *json, const char *key, int64_t value)
{
	tsym_json_begin_value(json, key);
	if (value < 0)
		tsym_put_char(json->out, '-');
	tsym_put_decimal(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void tsym_json_fixed(struct tsym_json *json, const char *key, uint64_t value, unsigned decimals)
{
	tsym_json_begin_value(json, key);
	tsym_put_fixed(json->out, value, decimals);
}

void tsym_json_double(struct tsym_json *json, const char *key, double value)
{
	tsym_json_begin_value(json, key);
	if (isfinite(value))
		tsym_put_format(json->out, "%.6g", value);
	else
		tsym_put_text(json->out, "null");
}

void tsym_json_bool(struct tsym_json *json, const char *key, bool value)
{
	tsym_json_begin_value(json, key);
	tsym_put_text(json->out, value ? "true" : "false");
}

void tsym_json_hex(struct tsym_json *json, const char *key, uint64_t value)
{
	tsym_json_begin_value(json, key);
	tsym_put_text(json->out, "\"0x");
	tsym_put_hex(json->out, value, 1);
	tsym_put_char(json->out, '"');
}
