#include "model/tag.h"

const struct tsym_tag *tsym_tags_find(const struct tsym_tags *tags, const char *key)
{
	for (size_t i = 0; tags && i < tags->count; i++) {
		if (tsym_span_is(tags->items[i].key, key))
			return &tags->items[i];
	}
	return NULL;
}

const struct tsym_tags *tsym_tags_copy(const struct tsym_tags *tags, struct tsym_arena *arena)
{
	struct tsym_tags *copy =
		tsym_arena_alloc(arena, sizeof(*copy) + tags->count * sizeof(*tags->items));
	if (!copy)
		return NULL;
	*copy = (struct tsym_tags){ (struct tsym_tag *)(copy + 1), tags->count };
	for (size_t i = 0; i < tags->count; i++) {
		struct tsym_tag *tag = &copy->items[i];
		*tag = tags->items[i];
		tag->key.data = tsym_arena_copy(arena, tag->key);
		tag->text.data = tsym_arena_copy(arena, tag->text);
		if (!tag->key.data || !tag->text.data)
			return NULL;
	}
	return copy;
}

void tsym_put_tag_value(struct tsym_buffer *out, const struct tsym_tag *tag)
{
	bool is_negative = tag->kind == TSYM_TAG_SIGNED && (int64_t)tag->number < 0;
	if (tag->kind == TSYM_TAG_TEXT) {
		tsym_put_span(out, tag->text);
	} else if (tag->kind == TSYM_TAG_BYTES) {
		for (size_t i = 0; i < tag->text.size; i++)
			tsym_put_hex(out, (uint8_t)tag->text.data[i], 2);
	} else if (tag->kind == TSYM_TAG_ADDRESS) {
		tsym_put_text(out, "0x");
		tsym_put_hex(out, tag->number, 1);
	} else {
		tsym_put_text(out, is_negative ? "-" : "");
		tsym_put_decimal(out, is_negative ? -tag->number : tag->number);
	}
}

void tsym_put_tags(struct tsym_buffer *out, const struct tsym_tags *tags)
{
	for (size_t i = 0; i < tags->count; i++) {
		tsym_put_text(out, out->size ? " " : "");
		tsym_put_span(out, tags->items[i].key);
		tsym_put_char(out, '=');
		tsym_put_tag_value(out, &tags->items[i]);
	}
}

bool tsym_tag_parse_number(struct tsym_span text, struct tsym_tag *tag)
{
	bool is_negative = tsym_span_take_prefix(&text, "-"),
	     is_hex = tsym_span_starts_with(text, "0x");
	uint64_t number;
	if (!(is_hex ? tsym_parse_hex(text, &number) : tsym_parse_decimal(text, &number)) ||
	    (is_negative && number > (uint64_t)INT64_MIN))
		return false;
	tag->kind = is_negative ? TSYM_TAG_SIGNED : is_hex ? TSYM_TAG_ADDRESS : TSYM_TAG_UNSIGNED;
	tag->number = is_negative ? -number : number;
	return true;
}
