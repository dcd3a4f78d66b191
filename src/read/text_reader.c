#include "read/text_reader.h"

#include <inttypes.h>

// perf begins each line of a call chain with one tab.
static bool find_indent_by_tab(struct tsym_span line, size_t *ret)
{
	struct tsym_span rest = tsym_span_trim_start(line);
	size_t indent = line.size - rest.size;
	const char *tab = indent ? memrchr(line.data, '\t', indent) : NULL;
	uint64_t address;
	if (!tab || !tsym_parse_hex(tsym_span_take_word(&rest), &address))
		return false;
	*ret = (size_t)(tab - line.data);
	return true;
}

struct tsym_text_reader tsym_text_reader_over(const struct tsym_reading *reading)
{
	return (struct tsym_text_reader){
		.reading = reading,
		.lines = tsym_lines_of_tool(reading->inputs[0], find_indent_by_tab),
		.bad = { reading->reporter, reading->inputs[0]->name },
	};
}

void tsym_text_reader_deinit(struct tsym_text_reader *text)
{
	tsym_lines_deinit(&text->lines);
	tsym_location_cache_deinit(&text->cache);
	TSYM_VECTOR_DEINIT(&text->frames);
}

struct tsym_error *tsym_text_skip_line(struct tsym_text_reader *text, const char *reason,
				       struct tsym_span line)
{
	tsym_bad_lines_add(&text->bad, text->lines.number, reason, line);
	return NULL;
}

struct tsym_error *tsym_text_refuse(const struct tsym_text_reader *text, const char *reason)
{
	return tsym_error_input("%s: line %" PRIu64 ": %s", text->bad.input_name,
				text->lines.number, reason);
}

void tsym_text_finish(const struct tsym_text_reader *text)
{
	tsym_bad_lines_finish(&text->bad);
	if (text->idle_samples)
		tsym_report(text->reading->reporter, TSYM_NOTE,
			    "%s: %s left out %" PRIu64 " samples", text->bad.input_name,
			    tsym_choice_name(text->reading->reporter, TSYM_CHOICE_NO_IDLE),
			    text->idle_samples);
}

struct tsym_error *tsym_text_emit(struct tsym_text_reader *text, struct tsym_record *record)
{
	record->sample.frames = text->frames.items;
	record->sample.frame_count = text->frames.count;
	text->frames.count = 0;
	struct tsym_error *err = tsym_emit(&text->reading->sink, record);
	if (err && err->code == TSYM_ERROR_INPUT)
		return tsym_error_wrap(err, "%s: line %" PRIu64, text->bad.input_name,
				       text->lines.number);
	return err;
}

struct tsym_error *tsym_text_add_plain_event(struct tsym_text_reader *text, uint32_t *ret)
{
	struct tsym_event event = { .name = "samples", .unit = "samples" };
	return tsym_profile_add_event(text->reading->profile, &event, ret);
}
