#include "read/perf/tracepoints.h"

#include "read/perf/tracepoint_format.h"

#define TYPE_TRACEPOINT 2
#define TRACING_MAGIC "\027\010\104tracing"
#define LOWEST_ADDRESS ((uint64_t)1 << 46) // no count is so large

struct tsym_tracepoint_format {
	size_t offset, size; // of its text in the data
	bool is_parsed;
	size_t first_field, field_count;
};

void tsym_perf_tracepoints_deinit(struct tsym_perf_tracepoints *tracepoints)
{
	tsym_buffer_deinit(&tracepoints->data);
	tsym_map_deinit(&tracepoints->format_of_id);
	TSYM_VECTOR_DEINIT(&tracepoints->formats);
	TSYM_VECTOR_DEINIT(&tracepoints->fields);
	tsym_arena_deinit(&tracepoints->names);
	TSYM_VECTOR_DEINIT(&tracepoints->tags);
}

static struct tsym_error *add_format(struct tsym_perf_tracepoints *tracepoints, uint64_t id,
				     struct tsym_tracepoint_format format)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tracepoints->formats, format) &&
		       tsym_map_put(&tracepoints->format_of_id, id,
				    (uint32_t)tracepoints->formats.count - 1));
	return NULL;
}

// Each begins "name: kmalloc\nID: 502\n".
static struct tsym_error *index_formats(struct tsym_perf_tracepoints *tracepoints,
					struct tsym_cursor *cur)
{
	for (uint32_t left = tsym_cursor_u32(cur); left && !cur->failed; left--) {
		struct tsym_span text = tsym_cursor_span(cur, tsym_cursor_u64(cur)), rest = text;
		uint64_t id;
		tsym_span_take_until(&rest, '\n');
		if (tsym_span_take_prefix(&rest, "ID: ") && tsym_take_decimal(&rest, &id))
			TSYM_TRY(add_format(tracepoints, id,
					    (struct tsym_tracepoint_format){ cur->pos - text.size,
									     text.size }));
	}
	return NULL;
}

// The layout is that of trace-cmd's files, in version 6.
static struct tsym_error *index_data(struct tsym_perf_tracepoints *tracepoints)
{
	tracepoints->is_indexed = true;
	TSYM_TRY(tsym_buffer_check(&tracepoints->data));
	struct tsym_cursor cur = tsym_cursor_over(tsym_buffer_span(&tracepoints->data), false);
	if (!tsym_span_is(tsym_cursor_span(&cur, strlen(TRACING_MAGIC)), TRACING_MAGIC))
		return NULL;
	tsym_cursor_string(&cur); // the version
	cur.big_endian = tsym_cursor_u8(&cur);
	tsym_cursor_u8(&cur);			     // the size of a long
	tsym_cursor_u32(&cur);			     // and of a page
	for (int header = 0; header < 2; header++) { // of the ring buffer's pages and events
		tsym_cursor_string(&cur);
		tsym_cursor_take(&cur, tsym_cursor_u64(&cur));
	}
	TSYM_TRY(index_formats(tracepoints, &cur)); // ftrace's own
	for (uint32_t systems = tsym_cursor_u32(&cur); systems && !cur.failed; systems--) {
		tsym_cursor_string(&cur);
		TSYM_TRY(index_formats(tracepoints, &cur));
	}
	return NULL;
}

static struct tsym_error *keep_field(void *context, struct tsym_tracepoint_field field)
{
	struct tsym_perf_tracepoints *tracepoints = context;
	TSYM_TRY_ALLOC((field.name.data = tsym_arena_copy(&tracepoints->names, field.name)) &&
		       TSYM_VECTOR_PUSH(&tracepoints->fields, field));
	return NULL;
}

static struct tsym_error *parse_format(struct tsym_perf_tracepoints *tracepoints,
				       struct tsym_tracepoint_format *format,
				       const struct tsym_perf_event *event,
				       const struct tsym_reporter *reporter)
{
	struct tsym_span text = tsym_span_head(
		tsym_span_skip(tsym_buffer_span(&tracepoints->data), format->offset), format->size);
	format->is_parsed = true;
	format->first_field = tracepoints->fields.count;
	TSYM_AUTO(tsym_error)
	err = text.size ? tsym_tracepoint_parse(text, keep_field, tracepoints)
			: tsym_error_input("the recording lacks its format");
	format->field_count = tracepoints->fields.count - format->first_field;
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return TSYM_MOVE(err);
	if (err)
		tsym_report(reporter, TSYM_WARNING, "the fields of %s are left out: %s",
			    event->name ?: "a tracepoint", err->message);
	return NULL;
}

// Returns false if the data is too short for the field.
static bool decode_field(const struct tsym_tracepoint_field *field, struct tsym_cursor raw,
			 struct tsym_tag *ret)
{
	*ret = (struct tsym_tag){ field->name, field->kind };
	size_t size = field->size;
	tsym_cursor_seek(&raw, field->offset);
	if (field->is_dynamic) { // it holds the size and the place of the value
		uint32_t locator = tsym_cursor_u32(&raw);
		tsym_cursor_seek(&raw, (locator & UINT16_MAX) + (field->is_relative ? raw.pos : 0));
		size = locator >> 16;
	}
	if (!tsym_tag_is_number(ret)) {
		struct tsym_span bytes = tsym_cursor_span(
			&raw, size || field->is_dynamic ? size : tsym_cursor_left(&raw));
		ret->text =
			field->kind == TSYM_TAG_TEXT ? tsym_span_take_until(&bytes, '\0') : bytes;
		return !raw.failed;
	}

	bool is_short = field->kind == TSYM_TAG_SIGNED && size > 0 && size < sizeof(uint64_t);
	uint64_t sign = is_short ? (uint64_t)1 << (8 * size - 1) : 0;
	ret->number = (tsym_cursor_uint(&raw, size) ^ sign) - sign;
	if (field->kind == TSYM_TAG_UNSIGNED && ret->number >= LOWEST_ADDRESS)
		ret->kind = TSYM_TAG_ADDRESS;
	return !raw.failed;
}

struct tsym_error *tsym_perf_decode_tracepoint(struct tsym_perf_tracepoints *tracepoints,
					       const struct tsym_perf_event *event,
					       struct tsym_cursor raw,
					       const struct tsym_reporter *reporter)
{
	tracepoints->tags.count = 0;
	if (event->type != TYPE_TRACEPOINT || raw.size == 0)
		return NULL;
	if (!tracepoints->is_indexed)
		TSYM_TRY(index_data(tracepoints));
	if (tsym_map_get(&tracepoints->format_of_id, event->config) == TSYM_NO_ID)
		TSYM_TRY(add_format(tracepoints, event->config,
				    (struct tsym_tracepoint_format){ 0 }));

	struct tsym_tracepoint_format *format =
		&tracepoints->formats
			 .items[tsym_map_get(&tracepoints->format_of_id, event->config)];
	if (!format->is_parsed)
		TSYM_TRY(parse_format(tracepoints, format, event, reporter));
	for (size_t i = 0; i < format->field_count; i++) {
		struct tsym_tag tag;
		if (decode_field(&tracepoints->fields.items[format->first_field + i], raw, &tag))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tracepoints->tags, tag));
	}
	return NULL;
}
