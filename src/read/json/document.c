#include "read/json/document.h"

// Jansson's tree takes up to twenty times the size of the text.
#define LARGEST_DOCUMENT ((size_t)128 << 20)
#define FIRST_READ ((size_t)1 << 20)

static struct tsym_error *parse_and_read(const struct tsym_reading *reading,
					 tsym_document_reader *read)
{
	struct tsym_input *input = reading->inputs[0];
	if (input->window.size > LARGEST_DOCUMENT)
		return tsym_error_input("past the limit of %zu MiB for a JSON profile",
					LARGEST_DOCUMENT >> 20);
	json_auto_t *root = NULL;
	TSYM_TRY(tsym_json_load(input->window, JSON_ALLOW_NUL, &root));
	tsym_input_consume(input, input->window.size);
	return read(reading, root);
}

struct tsym_error *tsym_read_document(const struct tsym_reading *reading,
				      tsym_document_reader *read)
{
	struct tsym_input *input = reading->inputs[0];
	for (size_t wanted = FIRST_READ; wanted <= LARGEST_DOCUMENT; wanted *= 2) {
		TSYM_TRY(tsym_input_fill(input, wanted + 1));
		if (input->window.size <= wanted)
			break;
	}
	struct tsym_error *err = parse_and_read(reading, read);
	return err && err->code == TSYM_ERROR_INPUT ? tsym_error_wrap(err, "%s", input->name) : err;
}

bool tsym_document_has(struct tsym_span text, const char *quoted)
{
	while (text.size && (tsym_is_blank(text.data[0]) || text.data[0] == '\n'))
		text = tsym_span_skip(text, 1);
	return tsym_span_starts_with(text, "{") && tsym_span_find(text, quoted);
}
