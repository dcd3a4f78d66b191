#include "read/maps.h"

#include "codec/lines.h"
#include "codec/maps_line.h"
#include "read/bad_lines.h"
#include "read/reader.h"

#define MOST_TITLE_LINES 8
#define MOST_LOG_LINES 2000
#define LARGEST_MAPS ((size_t)1 << 30)

static enum tsym_match probe(const struct tsym_probe *head)
{
	struct tsym_span text = head->text;
	for (int titles = 0; text.size && titles <= MOST_LOG_LINES;) {
		struct tsym_span line = tsym_span_trim(tsym_span_take_until(&text, '\n'));
		struct tsym_maps_line mapping;
		if (!tsym_maps_line_parse(line, &mapping))
			titles += line.size > 0;
		else if (titles > MOST_TITLE_LINES)
			return TSYM_MATCH_POSSIBLE;
		else
			return titles ? TSYM_MATCH_LIKELY : TSYM_MATCH_CERTAIN;
	}
	return TSYM_MATCH_NONE;
}

// The kernel escapes a newline in a path, and nothing else.
static void put_path(struct tsym_buffer *out, struct tsym_span path)
{
	while (path.size) {
		if (tsym_span_take_prefix(&path, "\\012")) {
			tsym_put_char(out, '\n');
		} else {
			tsym_put_char(out, path.data[0]);
			path = tsym_span_skip(path, 1);
		}
	}
}

static struct tsym_error *emit_mapping(struct tsym_maps_line line, const struct tsym_sink *sink)
{
	TSYM_SCOPED(tsym_buffer) path = { 0 };
	put_path(&path, line.path);
	TSYM_TRY_ALLOC(tsym_buffer_text(&path));

	struct tsym_module_spec spec = tsym_module_spec_from_path(path.data);
	spec.pid = TSYM_NO_PID;
	spec.start = line.start;
	spec.size = line.end - line.start;
	spec.offset = line.offset;
	spec.inode = (struct tsym_inode){ line.device, line.inode };

	struct tsym_record record = tsym_record_of(TSYM_RECORD_MAP);
	record.label = TSYM_SPAN("map");
	record.mapping = (struct tsym_mapping){ spec, line.executable };
	return tsym_emit(sink, &record);
}

// A blank line, or one such as "Rss:  4 kB", which smaps puts below each mapping.
static bool is_filler(struct tsym_span line)
{
	struct tsym_span word = tsym_span_take_word(&line);
	return word.size == 0 || tsym_span_ends_with(word, ":");
}

struct tsym_error *tsym_maps_emit(const char *name, struct tsym_span text,
				  const struct tsym_sink *sink,
				  const struct tsym_reporter *reporter)
{
	struct tsym_bad_lines bad = { reporter, name };
	bool past_title = false;
	for (uint64_t number = 1; text.data && text.size; number++) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		struct tsym_maps_line mapping;
		if (tsym_maps_line_parse(line, &mapping)) {
			past_title = true;
			TSYM_TRY(emit_mapping(mapping, sink));
		} else if (past_title && !is_filler(line)) {
			tsym_bad_lines_add(&bad, number, "not a mapping", line);
		}
	}
	tsym_bad_lines_finish(&bad);
	if (!past_title)
		return tsym_error_input("%s: no line has the form of /proc/PID/maps", name);
	return NULL;
}

struct tsym_error *tsym_maps_load(struct tsym_input *input, struct tsym_buffer *text)
{
	TSYM_SCOPED(tsym_lines) lines = tsym_lines_of_tool(input, NULL);
	while (text->size <= LARGEST_MAPS && !text->failure) {
		struct tsym_span line;
		TSYM_TRY(tsym_lines_next(&lines, &line));
		if (!line.data)
			return NULL;
		tsym_put_span(text, line);
		tsym_put_char(text, '\n');
	}
	TSYM_TRY_ALLOC(!text->failure);
	return tsym_error_input("%s: too large to be a maps file", input->name);
}

static struct tsym_error *read_maps(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(tsym_maps_load(reading->inputs[0], &text));
	return tsym_maps_emit(reading->inputs[0]->name, tsym_buffer_span(&text), &reading->sink,
			      reading->reporter);
}

const struct tsym_reader_format tsym_reader_maps = {
	.name = "maps",
	.summary = "the mappings of a process, from /proc/PID/maps",
	.probe = probe,
	.read = read_maps,
};
