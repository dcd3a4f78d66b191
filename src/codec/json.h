// Streams compact JSON and places the commas. Strings come out as valid UTF-8 with `<` escaped, so
// the result can stand inside an HTML script element.
#pragma once

#include "base/buffer.h"

struct tsym_json {
	struct tsym_buffer *out;
	bool needs_comma;
};

// `key` names the member inside an object, and is NULL elsewhere.
void tsym_json_begin_object(struct tsym_json *json, const char *key);
void tsym_json_end_object(struct tsym_json *json);
void tsym_json_begin_array(struct tsym_json *json, const char *key);
void tsym_json_end_array(struct tsym_json *json);
// Ends a top-level value with a newline. Another may follow.
void tsym_json_end_line(struct tsym_json *json);

void tsym_json_span(struct tsym_json *json, const char *key, struct tsym_span value);
// NULL gives null.
void tsym_json_string(struct tsym_json *json, const char *key, const char *value);
void tsym_json_uint(struct tsym_json *json, const char *key, uint64_t value);
// 0 gives null.
void tsym_json_count(struct tsym_json *json, const char *key, uint64_t value);
void tsym_json_int(struct tsym_json *json, const char *key, int64_t value);
// `value` / 10^`decimals`.
void tsym_json_fixed(struct tsym_json *json, const char *key, uint64_t value, unsigned decimals);
// Six significant digits; null if not finite.
void tsym_json_double(struct tsym_json *json, const char *key, double value);
void tsym_json_bool(struct tsym_json *json, const char *key, bool value);
// A string such as "0x1f", since JSON numbers lose bits of an address.
void tsym_json_hex(struct tsym_json *json, const char *key, uint64_t value);

// Writes the comma and the key, for a caller that writes the value itself.
void tsym_json_begin_value(struct tsym_json *json, const char *key);
// A string with its quotes.
void tsym_put_json_string(struct tsym_buffer *buffer, struct tsym_span value);
