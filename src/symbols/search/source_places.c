#include "symbols/search/source_places.h"

#include "base/format.h"

#define FOLDERS_ABOVE_BINARY 3

// Takes `path`, which is NULL if memory ran out.
static struct tsym_error *add(struct tsym_source_places *places, char *path,
			      enum tsym_origin origin)
{
	if (path && TSYM_VECTOR_PUSH(&places->list, (struct tsym_place){ path, origin }))
		return NULL;
	free(path);
	return tsym_error_no_memory();
}

// Without "." and "..", so that the build folder in "build/../src/a.c" need not exist.
static void put_plain_path(struct tsym_buffer *out, struct tsym_span path)
{
	size_t fixed = 0; // no ".." removes what comes before
	if (tsym_span_starts_with(path, "/")) {
		tsym_put_char(out, '/');
		fixed = 1;
	}
	while (path.size) {
		struct tsym_span part = tsym_span_take_until(&path, '/');
		bool goes_up = tsym_span_is(part, "..");
		if (goes_up && out->size > fixed) {
			while (--out->size > fixed && out->data[out->size - 1] != '/')
				continue;
		} else if (part.size && !tsym_span_is(part, ".")) {
			tsym_put_span(out, part);
			tsym_put_char(out, '/');
			fixed = goes_up ? out->size : fixed;
		}
	}
}

// `plain` ends in a slash, as does any prefix that is not empty.
static struct tsym_error *add_mapped(struct tsym_source_places *places, const char *map,
				     struct tsym_span plain)
{
	struct tsym_span target = tsym_span_of(map);
	TSYM_SCOPED(tsym_buffer) prefix = { 0 };
	put_plain_path(&prefix, tsym_span_take_until(&target, '='));
	TSYM_TRY_ALLOC(tsym_buffer_text(&prefix));
	if ((prefix.size == 0 && tsym_span_starts_with(plain, "/")) ||
	    !tsym_span_take_prefix(&plain, prefix.data))
		return NULL;
	tsym_span_take_suffix(&plain, "/");
	return add(places,
		   tsym_format("%.*s%s%.*s", TSYM_SPAN_ARGS(target), plain.size ? "/" : "",
			       TSYM_SPAN_ARGS(plain)),
		   TSYM_ORIGIN_GIVEN);
}

// A reproducible build leaves out the folder that it ran in.
static struct tsym_error *add_relative(struct tsym_source_places *places,
				       const struct tsym_source_config *config, const char *binary,
				       const char *path)
{
	for (size_t i = 0; i < config->dir_count; i++)
		TSYM_TRY(add(places, tsym_format("%s/%s", config->dirs[i], path),
			     TSYM_ORIGIN_GIVEN));
	struct tsym_span folder = tsym_span_of(binary);
	for (int i = 0; i < FOLDERS_ABOVE_BINARY && folder.size; i++) {
		folder.size -= tsym_span_basename(folder).size + 1;
		TSYM_TRY(add(places, tsym_format("%.*s/%s", TSYM_SPAN_ARGS(folder), path),
			     TSYM_ORIGIN_PATH));
	}
	return add(places, strdup(path), TSYM_ORIGIN_GUESS);
}

struct tsym_error *tsym_source_places_list(const struct tsym_source_config *config,
					   const char *sysroot, const char *binary,
					   const char *path, struct tsym_source_places *places)
{
	TSYM_SCOPED(tsym_buffer) plain = { 0 };
	put_plain_path(&plain, tsym_span_of(path));
	TSYM_TRY(tsym_buffer_check(&plain));
	for (size_t i = 0; i < config->map_count; i++)
		TSYM_TRY(add_mapped(places, config->maps[i], tsym_buffer_span(&plain)));
	if (path[0] != '/')
		return add_relative(places, config, binary, path);

	if (sysroot && strcmp(sysroot, "/") != 0)
		TSYM_TRY(add(places, tsym_path_in_root(sysroot, path), TSYM_ORIGIN_VOUCHED));
	bool is_there = access(path, F_OK) == 0;
	return add(places, is_there ? strdup(path) : strndup(plain.data, plain.size - 1),
		   TSYM_ORIGIN_PATH);
}

void tsym_source_places_deinit(struct tsym_source_places *places)
{
	TSYM_FOR_EACH (place, &places->list)
		free(place->path);
	TSYM_VECTOR_DEINIT(&places->list);
}
