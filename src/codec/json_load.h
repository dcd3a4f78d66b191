// Parses a whole JSON text with Jansson.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/span.h"

// `bytes` may be in any encoding that a BOM announces. An error gives the line and the column.
TSYM_CHECK struct tsym_error *tsym_json_load(struct tsym_span bytes, size_t flags, json_t **ret);

// A member's text. It is empty if there is no such member, or if that is no string.
static inline struct tsym_span tsym_json_text(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return (struct tsym_span){ json_string_value(value), json_string_length(value) };
}
