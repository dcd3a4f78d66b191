#include "codec/json_load.h"

#include <errno.h>

#include "codec/lines.h"

struct json_source {
	struct tsym_span rest;
	bool lacked_memory;
};

// If an allocation fails, Jansson may drop a character and go on. The only sign is errno, which
// the next number clears, so it is looked at after every byte.
static size_t feed_byte(void *byte, size_t room, void *context)
{
	struct json_source *source = context;
	source->lacked_memory |= errno == ENOMEM;
	if (source->lacked_memory || source->rest.size == 0)
		return 0;
	*(char *)byte = source->rest.data[0];
	source->rest = tsym_span_skip(source->rest, 1);
	return 1;
}

struct tsym_error *tsym_json_load(struct tsym_span bytes, size_t flags, json_t **ret)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	struct json_source source = { 0 };
	TSYM_TRY(tsym_lines_decode(bytes, &text, &source.rest));

	json_error_t fault;
	errno = 0;
	json_auto_t *value = json_load_callback(feed_byte, &source, flags, &fault);
	TSYM_TRY_ALLOC(!source.lacked_memory && errno != ENOMEM);
	if (!value)
		return tsym_error_input("line %d: column %d: %s", fault.line, fault.column,
					fault.text);
	*ret = TSYM_MOVE(value);
	return NULL;
}
