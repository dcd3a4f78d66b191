#include "symbols/text_list.h"

#include <inttypes.h>

#include "codec/lines.h"

#define LARGEST_LIST ((size_t)1 << 30)
#define RELEASE_STEP ((size_t)1 << 20)

struct tsym_error *tsym_text_list_open(struct tsym_text_list *list, const char *path,
				       bool may_change)
{
	if (!may_change)
		TSYM_TRY(tsym_file_map(path, &list->mapped));
	list->contents = list->mapped.bytes;
	if (list->contents.size > LARGEST_LIST)
		return tsym_error_input("%s: larger than the limit of %zu bytes", path,
					LARGEST_LIST);
	if (list->contents.size == 0) { // files in /proc claim to be empty
		TSYM_TRY(tsym_file_read(path, LARGEST_LIST, &list->copy));
		list->contents = tsym_buffer_span(&list->copy);
	}
	struct tsym_error *err = tsym_lines_decode(list->contents, &list->converted, &list->text);
	return err ? tsym_error_wrap(err, "%s", path) : NULL;
}

struct tsym_error *tsym_text_list_parse(struct tsym_text_list *list, tsym_line_parser *parse,
					void *context)
{
	struct tsym_span rest = list->text;
	const char *resident = rest.data;
	for (uint64_t number = 1; rest.size; number++) {
		struct tsym_span line = tsym_span_take_until(&rest, '\n');
		while (tsym_span_take_suffix(&line, "\r"))
			continue;
		line = tsym_span_trim(line);
		bool understood = line.size == 0;
		if (!understood)
			TSYM_TRY(parse(context, line, &understood));
		if (!understood && list->bad_lines++ == 0)
			list->first_bad_line = number;
		if ((size_t)(rest.data - resident) >= RELEASE_STEP) {
			tsym_mapped_file_release(&list->mapped,
						 tsym_span_between(resident, rest.data));
			resident = rest.data;
		}
	}
	return NULL;
}

void tsym_text_list_warn(const struct tsym_text_list *list, const char *path,
			 struct tsym_warnings *warnings)
{
	if (list->bad_lines)
		tsym_warn(warnings, TSYM_TOPIC_DAMAGE,
			  "%s: line %" PRIu64 ": not a symbol; lines left out: %" PRIu64, path,
			  list->first_bad_line, list->bad_lines);
}

void tsym_text_list_deinit(struct tsym_text_list *list)
{
	tsym_mapped_file_deinit(&list->mapped);
	tsym_buffer_deinit(&list->copy);
	tsym_buffer_deinit(&list->converted);
}
