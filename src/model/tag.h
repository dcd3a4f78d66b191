// What a sample says besides its stack: a label of pprof's, or a field of a tracepoint.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum tsym_tag_kind {
	TSYM_TAG_TEXT,
	TSYM_TAG_BYTES,
	TSYM_TAG_UNSIGNED,
	TSYM_TAG_SIGNED,
	TSYM_TAG_ADDRESS
};

struct tsym_tag {
	struct tsym_span key;
	enum tsym_tag_kind kind;
	struct tsym_span text; // of a number, its unit; may be empty
	uint64_t number;
	bool names_task; // the sample's thread has it too
};

// A key may repeat.
struct tsym_tags {
	struct tsym_tag *items;
	size_t count, capacity;
};

static inline bool tsym_tag_is_number(const struct tsym_tag *tag)
{
	return tag->kind >= TSYM_TAG_UNSIGNED;
}

// The first with this key, or NULL. `tags` may be NULL.
const struct tsym_tag *tsym_tags_find(const struct tsym_tags *tags, const char *key);
// Copies all that the tags point to as well. NULL means out of memory.
TSYM_CHECK const struct tsym_tags *tsym_tags_copy(const struct tsym_tags *tags,
						  struct tsym_arena *arena);

// Without its unit. Text is not escaped.
void tsym_put_tag_value(struct tsym_buffer *out, const struct tsym_tag *tag);
// Appends "KEY=VALUE" for each, with blanks between them and before the first if `out` has text.
void tsym_put_tags(struct tsym_buffer *out, const struct tsym_tags *tags);
// Decimal, or hex after "0x", with or without a minus sign. Sets the tag's kind and number.
bool tsym_tag_parse_number(struct tsym_span text, struct tsym_tag *tag);
