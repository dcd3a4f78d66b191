#include "symbols/snapshot/format.h"

void tsym_put_safe_file_name(struct tsym_buffer *out, const char *path)
{
	const size_t longest = 100;
	struct tsym_span name = tsym_span_head(tsym_span_basename(tsym_span_of(path)), longest);
	for (size_t i = 0; i < name.size; i++) {
		char c = name.data[i];
		bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
		tsym_put_char(out, is_letter || tsym_is_digit(c) || strchr(".+-", c) ? c : '_');
	}
}

static int put_json(const char *bytes, size_t size, void *buffer)
{
	tsym_put_span(buffer, (struct tsym_span){ bytes, size });
	return 0;
}

struct tsym_error *tsym_put_index(struct tsym_buffer *out, const json_t *index)
{
	// json_dumps() would not notice every failed allocation.
	TSYM_TRY_ALLOC(json_dump_callback(index, put_json, out, JSON_INDENT(2)) == 0);
	tsym_put_char(out, '\n');
	return tsym_buffer_check(out);
}
