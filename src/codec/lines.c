#include "codec/lines.h"

#include <inttypes.h>

#include "codec/text.h"

// A CR at the very end may be half of a CRLF.
static bool has_only_cr_endings(struct tsym_span text)
{
	while (tsym_span_take_suffix(&text, "\r"))
		continue;
	return !tsym_span_find(text, "\n") && tsym_span_find(text, "\r");
}

static void turn_cr_to_lf(struct tsym_buffer *text, size_t start)
{
	for (size_t i = start; i < text->size; i++)
		text->data[i] = (char)(text->data[i] == '\r' ? '\n' : text->data[i]);
}

// Moves the whole characters of `bytes` to `text`.
static struct tsym_error *convert(const struct tsym_encoding *encoding, struct tsym_span *bytes,
				  struct tsym_buffer *text)
{
	if (encoding->name)
		return tsym_encoding_convert(encoding, bytes, text);
	tsym_put_span(text, *bytes);
	*bytes = tsym_span_skip(*bytes, bytes->size);
	return tsym_buffer_check(text);
}

static struct tsym_error *begin(struct tsym_lines *lines)
{
	// Unless the head is needed, wait for no more than a line, since the writer of a pipe may
	// be waiting for its answer.
	struct tsym_input *input = lines->input;
	TSYM_TRY(tsym_input_fill(input, lines->may_be_pasted ? TSYM_PASTED_HEAD : 1));
	if (!tsym_span_find(input->window, "\n"))
		TSYM_TRY(tsym_input_fill(input, 2));
	if (tsym_bom_is_undecided(input->window))
		TSYM_TRY(tsym_input_fill(input, TSYM_LONGEST_BOM));

	struct tsym_span rest = input->window;
	struct tsym_error *err = tsym_encoding_init(&lines->encoding, &rest);
	if (err)
		return tsym_error_wrap(err, "%s", input->name);
	tsym_input_consume(input, input->window.size - rest.size);
	lines->ends_lines_with_cr = !lines->encoding.name && has_only_cr_endings(rest);
	lines->has_begun = true;
	return NULL;
}

// The size of `text` up to and with its last newline. There is none in the first `searched` bytes.
static size_t whole_lines_size(struct tsym_span text, size_t searched)
{
	struct tsym_span fresh = tsym_span_skip(text, searched);
	const char *newline = fresh.size ? memrchr(fresh.data, '\n', fresh.size) : NULL;
	return newline ? (size_t)(newline + 1 - text.data) : 0;
}

static struct tsym_error *check_length(const struct tsym_lines *lines, size_t size)
{
	if (size <= TSYM_LONGEST_LINE)
		return NULL;
	return tsym_error_input("%s:%" PRIu64 ": the line is longer than the limit of %zu MiB",
				lines->input->name, lines->number + 1, TSYM_LONGEST_LINE >> 20);
}

// UTF-8 is handed out in place, except for a last line that needs its newline.
static struct tsym_error *refill_utf8(struct tsym_lines *lines)
{
	struct tsym_input *input = lines->input;
	size_t searched = 0, size;
	while ((size = whole_lines_size(input->window, searched)) == 0) {
		searched = input->window.size;
		TSYM_TRY(check_length(lines, searched));
		TSYM_TRY(tsym_input_fill(input, searched + 1));
		if (input->window.size == searched)
			break;
	}
	lines->text = tsym_span_head(input->window, size);
	if (size == 0 && searched > 0) {
		lines->converted.size = 0;
		tsym_put_span(&lines->converted, input->window);
		tsym_put_char(&lines->converted, '\n');
		TSYM_TRY(tsym_buffer_check(&lines->converted));
		lines->text = tsym_buffer_span(&lines->converted);
		lines->last_was_cut = true;
		size = searched;
	}
	tsym_input_consume(input, size);
	return NULL;
}

static struct tsym_error *convert_window(struct tsym_lines *lines)
{
	struct tsym_input *input = lines->input;
	struct tsym_buffer *converted = &lines->converted;
	struct tsym_span rest = input->window;
	size_t start = converted->size;
	struct tsym_error *err = convert(&lines->encoding, &rest, converted);
	if (err)
		return tsym_error_wrap(err, "%s: line %" PRIu64, input->name, lines->number + 1);
	tsym_input_consume(input, input->window.size - rest.size);
	if (lines->number == 0)
		lines->ends_lines_with_cr |=
			start == 0 && has_only_cr_endings(tsym_buffer_span(converted));
	if (lines->ends_lines_with_cr)
		turn_cr_to_lf(converted, start);
	return NULL;
}

// Appends what the input has ready, or the missing newline at its end.
static struct tsym_error *convert_more(struct tsym_lines *lines)
{
	struct tsym_input *input = lines->input;
	size_t start = lines->converted.size, stray;
	do {
		TSYM_TRY(convert_window(lines));
		if (lines->converted.size > start)
			return NULL;
		stray = input->window.size;
		TSYM_TRY(tsym_input_fill(input, stray + 1));
	} while (input->window.size > stray);

	if (stray > 0)
		tsym_put_utf8(&lines->converted, TSYM_REPLACEMENT_CHARACTER);
	if (lines->converted.size > 0) {
		tsym_put_char(&lines->converted, '\n');
		lines->last_was_cut = true;
	}
	tsym_input_consume(input, stray);
	return tsym_buffer_check(&lines->converted);
}

static struct tsym_error *refill_converted(struct tsym_lines *lines)
{
	struct tsym_buffer *converted = &lines->converted;
	size_t size = whole_lines_size(tsym_buffer_span(converted), 0);
	if (size > 0) { // these were handed out the last time
		converted->size -= size;
		memmove(converted->data, converted->data + size, converted->size);
	}
	do {
		size_t searched = converted->size;
		TSYM_TRY(check_length(lines, searched));
		TSYM_TRY(convert_more(lines));
		size = whole_lines_size(tsym_buffer_span(converted), searched);
	} while (size == 0 && converted->size > 0);
	lines->text = (struct tsym_span){ converted->data, size };
	return NULL;
}

struct tsym_error *tsym_lines_refill(struct tsym_lines *lines)
{
	bool is_head = !lines->has_begun;
	if (is_head)
		TSYM_TRY(begin(lines));
	bool converts = lines->encoding.name || lines->ends_lines_with_cr;
	TSYM_TRY(converts ? refill_converted(lines) : refill_utf8(lines));
	if (is_head && lines->may_be_pasted)
		TSYM_TRY(tsym_pasted_create(lines->text, lines->find_indent, &lines->pasted));
	return lines->pasted ? tsym_pasted_restore(lines->pasted, lines->text, &lines->text) : NULL;
}

void tsym_lines_deinit(struct tsym_lines *lines)
{
	tsym_encoding_deinit(&lines->encoding);
	tsym_buffer_deinit(&lines->converted);
	tsym_pasted_destroy(TSYM_MOVE(lines->pasted));
}

struct tsym_error *tsym_lines_decode(struct tsym_span bytes, struct tsym_buffer *converted,
				     struct tsym_span *ret)
{
	TSYM_SCOPED(tsym_encoding) encoding = { 0 };
	TSYM_TRY(tsym_encoding_init(&encoding, &bytes));
	if (!encoding.name && !has_only_cr_endings(bytes)) {
		*ret = bytes;
		return NULL;
	}
	TSYM_TRY(convert(&encoding, &bytes, converted));
	TSYM_TRY(convert(&encoding, &bytes, converted)); // fails if the first met invalid bytes
	if (has_only_cr_endings(tsym_buffer_span(converted)))
		turn_cr_to_lf(converted, 0);
	*ret = tsym_buffer_span(converted);
	return NULL;
}
