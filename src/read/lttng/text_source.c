#include "read/lttng/text_source.h"

#include "codec/lines.h"
#include "read/bad_lines.h"
#include "read/lttng/text_fields.h"
#include "read/lttng/text_header.h"

#define PROBED_LINES 2000
#define MOST_LINES_IN_EVENT 1000

struct text_source {
	struct tsym_lttng_source base;
	bool describe;
	bool saw_event;
	struct tsym_lines lines;
	struct tsym_span held_line; // read, and not yet used; `data` is NULL if there is none
	struct tsym_lttng_text_clock clock;
	struct tsym_buffer joined, strings;
	struct tsym_bad_lines bad_lines;
};

static struct tsym_error *next_line(struct text_source *text, struct tsym_span *ret)
{
	if (!text->held_line.data)
		return tsym_lines_next(&text->lines, ret);
	*ret = text->held_line;
	text->held_line = (struct tsym_span){ 0 };
	return NULL;
}

static enum tsym_lttng_syntax parse_event(struct text_source *text, struct tsym_span line)
{
	struct tsym_lttng_event *event = &text->base.event;
	struct tsym_lttng_header header;
	if (!tsym_lttng_parse_header(line, &text->clock, &header))
		return TSYM_LTTNG_MALFORMED;
	enum tsym_lttng_syntax syntax =
		tsym_lttng_parse_fields(header.fields, text->describe, &text->strings, event);
	event->time = header.time;
	event->name = header.name;
	event->host_name = header.host_name;
	tsym_lttng_complete_context(header.trace, &event->context);
	return syntax;
}

static bool begins_event(struct tsym_span line, struct tsym_lttng_header *ret)
{
	struct tsym_lttng_text_clock clock = { 0 };
	return tsym_lttng_parse_header(line, &clock, ret);
}

static bool find_indent(struct tsym_span line, size_t *ret)
{
	struct tsym_span text = tsym_span_trim_start(line);
	struct tsym_lttng_header header;
	if (!tsym_span_find(text, "{ ") || !begins_event(text, &header) ||
	    !tsym_span_find(header.fields, "{ "))
		return false;
	*ret = line.size - text.size;
	return true;
}

// Babeltrace 1 prints the newlines of a string, so an event can take several lines.
static struct tsym_error *join_lines(struct text_source *text, struct tsym_span *line,
				     enum tsym_lttng_syntax *syntax)
{
	text->joined.size = 0;
	tsym_put_span(&text->joined, *line);
	for (int count = 1; *syntax == TSYM_LTTNG_OPEN_STRING && count < MOST_LINES_IN_EVENT &&
			    text->joined.size < TSYM_LONGEST_LINE;
	     count++) {
		struct tsym_span more;
		struct tsym_lttng_header header;
		TSYM_TRY(next_line(text, &more));
		if (!more.data || begins_event(more, &header)) {
			text->held_line = more;
			break;
		}
		tsym_put_char(&text->joined, '\n');
		tsym_put_span(&text->joined, more);
		TSYM_TRY(tsym_buffer_check(&text->joined));
		if (tsym_span_ends_with(tsym_span_trim_end(more), "}"))
			*syntax = parse_event(text, tsym_buffer_span(&text->joined));
	}
	*line = tsym_buffer_span(&text->joined);
	return tsym_buffer_check(&text->joined);
}

static void reject_line(struct text_source *text, uint64_t number, struct tsym_span line)
{
	bool is_title = !text->saw_event && !tsym_span_find(line, " = ");
	if (!is_title && tsym_span_trim(line).size)
		tsym_bad_lines_add(&text->bad_lines, number, "not a whole Babeltrace event", line);
}

static struct tsym_error *finish(struct text_source *text)
{
	text->base.has_ended = true;
	tsym_bad_lines_finish(&text->bad_lines);
	if (!text->saw_event)
		return tsym_error_input("%s: no line is an event as Babeltrace prints it",
					text->lines.input->name);
	return NULL;
}

static struct tsym_error *advance(struct tsym_lttng_source *source)
{
	struct text_source *text = TSYM_CONTAINER_OF(source, struct text_source, base);
	for (;;) {
		struct tsym_span line;
		TSYM_TRY(next_line(text, &line));
		if (!line.data)
			return finish(text);

		uint64_t number = text->lines.number;
		enum tsym_lttng_syntax syntax = parse_event(text, line);
		if (syntax == TSYM_LTTNG_OPEN_STRING)
			TSYM_TRY(join_lines(text, &line, &syntax));
		TSYM_TRY_ALLOC(syntax != TSYM_LTTNG_NO_MEMORY);
		if (syntax == TSYM_LTTNG_WELL_FORMED) {
			text->saw_event = true;
			source->has_time_of_day = text->clock.has_time_of_day;
			return NULL;
		}
		source->event.is_gap = tsym_lttng_parse_gap(line, text->clock, &source->event.gap);
		if (source->event.is_gap)
			return NULL;
		reject_line(text, number, line);
	}
}

static void destroy(struct tsym_lttng_source *source)
{
	struct text_source *text = TSYM_CONTAINER_OF(source, struct text_source, base);
	tsym_lttng_event_deinit(&source->event);
	tsym_lines_deinit(&text->lines);
	tsym_buffer_deinit(&text->joined);
	tsym_buffer_deinit(&text->strings);
	free(text);
}

struct tsym_error *tsym_lttng_open_text(const struct tsym_reading *reading,
					struct tsym_input *input,
					struct tsym_lttng_sources *sources)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(sources, 1));
	struct text_source *text = malloc(sizeof(*text));
	TSYM_TRY_ALLOC(text);
	*text = (struct text_source){
		.base = { .advance = advance, .destroy = destroy },
		.describe = reading->options.describe || reading->options.gives_fields,
		.lines = tsym_lines_of_tool(input, find_indent),
		.bad_lines = { reading->reporter, input->name },
	};
	sources->items[sources->count++] = &text->base;
	return NULL;
}

enum tsym_match tsym_lttng_probe_text(const struct tsym_probe *head)
{
	struct tsym_span text = head->text;
	for (int count = 0; count < PROBED_LINES && text.size; count++) {
		size_t indent;
		if (find_indent(tsym_span_take_until(&text, '\n'), &indent))
			return TSYM_MATCH_CERTAIN;
	}
	return TSYM_MATCH_NONE;
}
