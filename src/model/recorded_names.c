#include "model/recorded_names.h"

#include "base/search.h"
#include "base/sort.h"
#include "model/profile_index.h"

const struct tsym_recorded_range *tsym_recorded_names_find(const struct tsym_recorded_names *names,
							   uint64_t address)
{
	size_t after = TSYM_PARTITION_POINT(i, names->count, names->ranges[i].start <= address);
	const struct tsym_recorded_range *range = after ? &names->ranges[after - 1] : NULL;
	return range && address - range->start < range->size ? range : NULL;
}

const struct tsym_recorded_range *tsym_recorded_names_find_at(
	const struct tsym_recorded_names *names, uint64_t address, uint64_t time)
{
	const struct tsym_recorded_range *ranges = names->ranges;
	size_t after =
		TSYM_PARTITION_POINT(i, names->count,
				     ranges[i].start < address || (ranges[i].start == address &&
								   ranges[i].first_time <= time));
	const struct tsym_recorded_range *range = after ? &ranges[after - 1] : NULL;
	return range && range->start == address && time <= range->last_time ? range : NULL;
}

void tsym_recorded_names_builder_deinit(struct tsym_recorded_names_builder *builder)
{
	TSYM_VECTOR_DEINIT(&builder->ranges);
	TSYM_VECTOR_DEINIT(&builder->frames);
}

static struct tsym_error *keep(struct tsym_profile *profile, struct tsym_span text,
			       const char **ret)
{
	uint32_t id;
	TSYM_TRY(tsym_profile_add_string(profile, text, &id));
	*ret = text.size ? tsym_profile_string(profile, id).data : NULL;
	return NULL;
}

struct tsym_error *tsym_recorded_names_add(struct tsym_recorded_names_builder *builder,
					   struct tsym_profile *profile,
					   struct tsym_recorded_range range,
					   const struct tsym_named_line *lines)
{
	bool is_named = range.frame_count && lines[range.frame_count - 1].name.size;
	if (range.size == 0 || !(is_named || range.miss))
		return NULL;
	TSYM_TRY_ALLOC(builder->frames.count < UINT32_MAX - range.frame_count);
	range.first_frame = (uint32_t)builder->frames.count;
	for (uint32_t i = 0; i < range.frame_count; i++) {
		struct tsym_recorded_frame frame = { .line = lines[i].number };
		TSYM_TRY(keep(profile, lines[i].name, &frame.function));
		TSYM_TRY(keep(profile, lines[i].file, &frame.file));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->frames, frame));
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->ranges, range));
	return NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct tsym_recorded_range *a = left, *b = right;
	return TSYM_COMPARE(a->start, b->start) ?: TSYM_COMPARE(a->first_time, b->first_time) ?: TSYM_COMPARE(a->first_frame, b->first_frame);
}

struct tsym_error *tsym_recorded_names_build(struct tsym_recorded_names_builder *builder,
					     struct tsym_profile *profile, bool is_late,
					     const struct tsym_recorded_names **ret)
{
	*ret = NULL;
	if (builder->ranges.count == 0)
		return NULL;
	TSYM_VECTOR_SORT(&builder->ranges, compare_ranges);
	size_t range_bytes = builder->ranges.count * sizeof(*builder->ranges.items);
	size_t frame_bytes = builder->frames.count * sizeof(*builder->frames.items);
	struct tsym_arena *arena = &profile->index->arena;
	struct tsym_recorded_names *names = tsym_arena_alloc(arena, sizeof(*names));
	void *ranges = tsym_arena_alloc(arena, range_bytes),
	     *frames = tsym_arena_alloc(arena, frame_bytes + 1);
	TSYM_TRY_ALLOC(names && ranges && frames);
	*names = (struct tsym_recorded_names){
		memcpy(ranges, builder->ranges.items, range_bytes), builder->ranges.count,
		frame_bytes ? memcpy(frames, builder->frames.items, frame_bytes) : frames, is_late,
		builder->is_complete
	};
	builder->ranges.count = builder->frames.count = 0;
	*ret = names;
	return NULL;
}
