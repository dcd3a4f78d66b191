#include "write/flame/excerpts.h"

#include "base/sort.h"
#include "codec/text.h"

#define LONGEST_LINE 1000 // bytes; generated code can have megabytes

// Tabs stay, since the page lays them out.
static struct tsym_error *put_line(struct tsym_json *json, uint32_t number, struct tsym_span line)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	for (struct tsym_span rest = tsym_span_trim_end(tsym_span_head(line, LONGEST_LINE));
	     rest.size;) {
		tsym_put_printable(&text, tsym_span_take_until(&rest, '\t'));
		tsym_put_text(&text, rest.size ? "\t" : "");
	}
	tsym_put_text(&text, line.size > LONGEST_LINE ? "…" : "");
	tsym_json_begin_array(json, NULL);
	tsym_json_uint(json, NULL, number);
	tsym_json_span(json, NULL, tsym_buffer_span(&text));
	tsym_json_end_array(json);
	return tsym_buffer_check(&text);
}

// `sampled` has the numbers of the file's lines as its values, in order.
static struct tsym_error *put_file(struct tsym_json *json, const struct tsym_source_file *file,
				   const struct tsym_keyed *sampled, size_t count)
{
	tsym_json_begin_object(json, NULL);
	tsym_json_string(json, "problem", file->problem);
	tsym_json_begin_array(json, "lines");
	uint32_t shown = 0;
	for (size_t i = 0; i < count; i++) {
		struct tsym_line_range around = tsym_excerpt_around(
			file, (uint32_t)sampled[i].value, shown, TSYM_USUAL_CONTEXT);
		for (uint32_t line = around.first; line <= around.last; shown = line++)
			TSYM_TRY(put_line(json, line, file->lines.items[line - 1]));
	}
	tsym_json_end_array(json);
	tsym_json_end_object(json);
	return NULL;
}

struct tsym_error *tsym_json_excerpts(struct tsym_json *json, const char *key,
				      const struct tsym_source_files *files)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) sampled = { 0 };
	for (size_t i = 0; i < files->file_of_frame.count; i++) {
		uint64_t file = files->file_of_frame.items[i],
			 line = files->view->frames.items[i].line;
		TSYM_TRY_ALLOC(
			TSYM_VECTOR_PUSH(&sampled, (struct tsym_keyed){ file << 32 | line, line }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(sampled.items, sampled.count));

	tsym_json_begin_array(json, key);
	for (size_t file = 0, end = 0; file < files->list.count; file++) {
		size_t first = end;
		while (end < sampled.count && sampled.items[end].key >> 32 == file)
			end++;
		TSYM_TRY(put_file(json, &files->list.items[file], &sampled.items[first],
				  end - first));
	}
	tsym_json_end_array(json);
	return NULL;
}
