#include "analyze/short_paths.h"

#include "base/buffer.h"

#define MOST_PARTS 64 // of a path; the rest count as one

struct tsym_path_end {
	uint32_t shorter;  // the same without its first part, or TSYM_NO_ID
	uint32_t files[2]; // in each profile, how many end so
	bool is_file[2];
};

// Units in different folders reach one header as "a/../x.h" and "b/../x.h".
static void put_normalized(struct tsym_buffer *out, struct tsym_span path)
{
	tsym_put_text(out, tsym_span_starts_with(path, "/") ? "/" : "");
	size_t root = out->size, removable = 0;
	while (path.size && !out->failure) {
		struct tsym_span part = tsym_span_take_until(&path, '/');
		bool goes_up = tsym_span_is(part, "..");
		if (goes_up && removable) {
			const char *slash = memrchr(out->data + root, '/', out->size - root);
			out->size = slash ? (size_t)(slash - out->data) : root;
			removable--;
		} else if (part.size && !tsym_span_is(part, ".")) {
			tsym_put_text(out, out->size > root ? "/" : "");
			tsym_put_span(out, part);
			removable += !goes_up;
		}
	}
}

// Adds the path's ends, from its last part to the whole, which is `*ret`.
static struct tsym_error *add_ends(struct tsym_short_paths *paths, struct tsym_span path,
				   uint32_t *ret)
{
	*ret = TSYM_NO_ID;
	for (size_t start = path.size, parts = 1; start > 0 || *ret == TSYM_NO_ID; parts++) {
		const char *slash =
			start > 1 && parts < MOST_PARTS ? memrchr(path.data, '/', start - 1) : NULL;
		start = slash ? (size_t)(slash - path.data) + 1 : 0;
		struct tsym_path_end end = { .shorter = *ret };
		TSYM_TRY_ALLOC(tsym_intern_add(&paths->ends, tsym_span_skip(path, start), ret));
		if (*ret == paths->uses.count)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&paths->uses, end));
	}
	return NULL;
}

static struct tsym_error *add_files(struct tsym_short_paths *paths,
				    const struct tsym_profile *profile, size_t side,
				    struct tsym_map *path_of_file)
{
	TSYM_SCOPED(tsym_buffer) path = { 0 };
	TSYM_FOR_EACH (line, &profile->lines) {
		if (line->file == TSYM_EMPTY_STRING ||
		    tsym_map_get(path_of_file, line->file) != TSYM_NO_ID)
			continue;
		path.size = 0;
		put_normalized(&path, tsym_profile_string(profile, line->file));
		TSYM_TRY_ALLOC(tsym_buffer_text(&path));
		uint32_t whole;
		TSYM_TRY(add_ends(paths, tsym_buffer_span(&path), &whole));
		TSYM_TRY_ALLOC(tsym_map_put(path_of_file, line->file, whole));

		struct tsym_path_end *uses = paths->uses.items;
		for (uint32_t id = whole; id != TSYM_NO_ID; id = uses[id].shorter)
			uses[id].files[side] += !uses[whole].is_file[side];
		uses[whole].is_file[side] = true;
	}
	return NULL;
}

struct tsym_error *tsym_short_paths_init(struct tsym_short_paths *paths,
					 const struct tsym_profile *profile,
					 const struct tsym_profile *other)
{
	TSYM_SCOPED(tsym_map) of_other = { 0 };
	TSYM_TRY(add_files(paths, profile, 0, &paths->path_of_file));
	return other ? add_files(paths, other, 1, &of_other) : NULL;
}

struct tsym_error *tsym_short_paths_add_peer(struct tsym_short_paths *paths,
					     const struct tsym_profile *peer)
{
	TSYM_SCOPED(tsym_map) of_peer = { 0 };
	return add_files(paths, peer, 0, &of_peer);
}

struct tsym_span tsym_short_path(const struct tsym_short_paths *paths, uint32_t file)
{
	const struct tsym_path_end *uses = paths->uses.items;
	uint32_t id = tsym_map_get(&paths->path_of_file, file);
	for (uint32_t next; (next = uses[id].shorter) != TSYM_NO_ID; id = next) {
		if (uses[next].files[0] > 1 || uses[next].files[1] > 1)
			break;
	}
	return tsym_intern_get(&paths->ends, id);
}

void tsym_short_paths_deinit(struct tsym_short_paths *paths)
{
	tsym_intern_deinit(&paths->ends);
	TSYM_VECTOR_DEINIT(&paths->uses);
	tsym_map_deinit(&paths->path_of_file);
}
