// Demangles and shortens each distinct name once.
#include "pipeline/parts.h"
#include "symbols/merged_name.h"

#define NAMES_PER_CHUNK 256
#define QUEUED TSYM_NO_ID

struct styling {
	struct tsym_session *session;
	TSYM_VECTOR(uint32_t) raw_names;
	TSYM_VECTOR(struct tsym_buffer) chunks; // the styled names, each ending in NUL
};

static void styling_deinit(struct styling *styling)
{
	TSYM_FOR_EACH (chunk, &styling->chunks)
		tsym_buffer_deinit(chunk);
	TSYM_VECTOR_DEINIT(&styling->chunks);
	TSYM_VECTOR_DEINIT(&styling->raw_names);
}

static bool needs_style(const struct tsym_location *location)
{
	unsigned flags = location->flags & (TSYM_LOCATION_UNSTYLED | TSYM_LOCATION_VERBATIM);
	return flags == TSYM_LOCATION_UNSTYLED && location->miss == TSYM_MISS_NONE;
}

static struct tsym_error *queue_names(struct styling *styling, const struct tsym_location *location)
{
	const struct tsym_line *lines = styling->session->profile->lines.items;
	uint32_t *styled_names = styling->session->parts->styled_names.items;
	for (uint32_t i = 0; i < location->line_count; i++) {
		uint32_t raw_name = lines[location->first_line + i].raw_name;
		if (styled_names[raw_name] == TSYM_EMPTY_STRING) {
			styled_names[raw_name] = QUEUED;
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&styling->raw_names, raw_name));
		}
	}
	return NULL;
}

static struct tsym_error *style_chunk(void *context, size_t index)
{
	const struct styling *styling = context;
	const struct tsym_session *session = styling->session;
	struct tsym_buffer *chunk = &styling->chunks.items[index];
	size_t end = TSYM_MIN((index + 1) * NAMES_PER_CHUNK, styling->raw_names.count);
	for (size_t i = index * NAMES_PER_CHUNK; i < end; i++) {
		struct tsym_span raw =
			tsym_profile_string(session->profile, styling->raw_names.items[i]);
		if (strlen(raw.data) == raw.size) // a name with a NUL in it stays as it is
			tsym_put_frame_name(chunk, raw.data, session->config.name_style);
		tsym_put_char(chunk, '\0');
	}
	return tsym_buffer_check(chunk);
}

static struct tsym_error *keep_styled_names(const struct styling *styling)
{
	struct tsym_session *session = styling->session;
	const uint32_t *raw_name = styling->raw_names.items;
	TSYM_FOR_EACH (chunk, &styling->chunks) {
		for (struct tsym_span rest = tsym_buffer_span(chunk); rest.size; raw_name++) {
			struct tsym_span name = tsym_span_take_until(&rest, '\0');
			uint32_t *styled = &session->parts->styled_names.items[*raw_name];
			*styled = *raw_name;
			if (name.size)
				TSYM_TRY(tsym_profile_add_string(session->profile, name, styled));
		}
	}
	return NULL;
}

static void apply_style(struct tsym_session *session, struct tsym_location *location)
{
	struct tsym_line *lines = &session->profile->lines.items[location->first_line];
	for (uint32_t i = 0; needs_style(location) && i < location->line_count; i++)
		lines[i].name = session->parts->styled_names.items[lines[i].raw_name];
	location->flags &= ~TSYM_LOCATION_UNSTYLED;
}

struct tsym_error *tsym_session_style(struct tsym_session *session, const uint32_t *locations,
				      size_t count)
{
	struct tsym_profile *profile = session->profile;
	TSYM_SCOPED(styling) styling = { .session = session };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&session->parts->styled_names,
					  tsym_intern_count(&profile->strings)));
	for (size_t i = 0; i < count; i++) {
		if (needs_style(&profile->locations.items[locations[i]]))
			TSYM_TRY(queue_names(&styling, &profile->locations.items[locations[i]]));
	}

	size_t chunk_count = (styling.raw_names.count + NAMES_PER_CHUNK - 1) / NAMES_PER_CHUNK;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&styling.chunks, chunk_count));
	TSYM_TRY(tsym_pool_for(&session->pool, chunk_count, style_chunk, &styling));
	TSYM_TRY(keep_styled_names(&styling));
	for (size_t i = 0; i < count; i++)
		apply_style(session, &profile->locations.items[locations[i]]);
	return NULL;
}
