// The sets of tags that rows refer to.
#include "model/profile_index.h"

#define MOST_TAG_SETS ((1 << 24) - 1) // as a row's key can hold

static struct tsym_error *keep_tag(struct tsym_profile *profile, const struct tsym_tag *tag)
{
	struct tsym_buffer *value = &profile->index->tag_value;
	struct tsym_kept_tag kept = { .kind = tag->kind, .number = tag->number };
	value->size = 0;
	tsym_put_tag_value(value, tag);
	TSYM_TRY(tsym_buffer_check(value));
	TSYM_TRY(tsym_profile_add_string(profile, tag->key, &kept.key));
	TSYM_TRY(tsym_profile_add_string(profile, tsym_buffer_span(value), &kept.value));
	if (tsym_tag_is_number(tag))
		TSYM_TRY(tsym_profile_add_string(profile, tag->text, &kept.unit));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->index->tags, kept));
	return NULL;
}

static int compare_tags(const void *left, const void *right)
{
	const struct tsym_kept_tag *a = left, *b = right;
	return TSYM_COMPARE(a->key, b->key) ?: TSYM_COMPARE(a->value, b->value) ?: TSYM_COMPARE(a->unit, b->unit) ?: TSYM_COMPARE(a->kind, b->kind);
}

struct tsym_error *tsym_profile_add_tags(struct tsym_profile *profile, const struct tsym_tags *tags,
					 const char *key, uint32_t *ret)
{
	__auto_type kept = &profile->index->tags;
	const struct tsym_tag *wanted = key ? tsym_tags_find(tags, key) : NULL;
	kept->count = *ret = 0;
	for (size_t i = 0; tags && i < tags->count; i++) {
		if (key ? &tags->items[i] == wanted : !tags->items[i].names_task)
			TSYM_TRY(keep_tag(profile, &tags->items[i]));
	}
	if (kept->count == 0)
		return NULL;

	TSYM_VECTOR_SORT(kept, compare_tags); // Go writes them in any order
	TSYM_TRY_ALLOC(tsym_intern_add(&profile->tag_sets,
				       TSYM_BYTES_OF_ARRAY(kept->items, kept->count), ret));
	return ++*ret <= MOST_TAG_SETS
		       ? NULL
		       : tsym_error_input("past the limit of %d different sets of tags",
					  MOST_TAG_SETS);
}
