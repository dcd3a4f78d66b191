#include "read/proctrace/framing.h"

#include <inttypes.h>

#define MAGIC_SIZE 4
#define HEADER_SIZE 8
// Linux limits arguments and environment to 6 MiB. Under this limit a length begins with a zero
// byte, which no argument holds, so that a magic inside one is never taken for a header.
#define LONGEST_MESSAGE ((1 << 24) - 1)
#define MOST_REPORTED_GAPS 5

// Sets the size of the message if `bytes` begin with a header.
static const struct tsym_schema *parse_header(struct tsym_span bytes, size_t *ret)
{
	struct tsym_cursor header = tsym_cursor_over(bytes, true);
	struct tsym_span magic = tsym_cursor_span(&header, MAGIC_SIZE);
	*ret = tsym_cursor_u32(&header);
	return *ret && *ret <= LONGEST_MESSAGE ? tsym_proc_schema_of_magic(magic) : NULL;
}

// The offset of the first whole header, or the size of `bytes`.
static size_t find_header(struct tsym_span bytes)
{
	for (size_t offset = 0, size; bytes.data && offset + HEADER_SIZE <= bytes.size; offset++) {
		if (bytes.data[offset + MAGIC_SIZE] == 0 &&
		    parse_header(tsym_span_skip(bytes, offset), &size))
			return offset;
	}
	return bytes.size;
}

static const struct tsym_message *decode_record(struct tsym_span record,
						const struct tsym_schema *schema, size_t size,
						struct tsym_messages *room)
{
	struct tsym_span message = tsym_span_head(tsym_span_skip(record, HEADER_SIZE), size);
	return message.size == size ? tsym_message_decode(schema, message, room) : NULL;
}

enum tsym_match tsym_proc_probe(const struct tsym_probe *head)
{
	size_t offset = find_header(head->bytes), size;
	struct tsym_span record = tsym_span_skip(head->bytes, offset);
	const struct tsym_schema *schema = parse_header(record, &size);
	if (!schema)
		return TSYM_MATCH_NONE;
	if (offset == 0)
		return TSYM_MATCH_CERTAIN;
	struct tsym_messages room;
	return decode_record(record, schema, size, &room) ? TSYM_MATCH_LIKELY : TSYM_MATCH_POSSIBLE;
}

// Steps over at least one byte, to the next header or to the end.
static struct tsym_error *skip_to_header(struct tsym_input *input)
{
	for (size_t skipped = 1;;) {
		tsym_input_consume(input, skipped);
		TSYM_TRY(tsym_input_fill(input, HEADER_SIZE));
		size_t size = input->window.size, offset = find_header(input->window);
		if (offset < size || size < HEADER_SIZE) {
			tsym_input_consume(input, offset);
			return NULL;
		}
		skipped = size - (HEADER_SIZE - 1); // a header may straddle the end of the window
	}
}

static struct tsym_error *skip_gap(struct tsym_proc_framing *framing, const char *cause)
{
	struct tsym_input *input = framing->input;
	uint64_t start = input->offset;
	TSYM_TRY(skip_to_header(input));
	framing->skipped_bytes += input->offset - start;
	if (++framing->gap_count <= MOST_REPORTED_GAPS)
		tsym_report(framing->reporter, TSYM_DAMAGE,
			    "%s: offset 0x%" PRIx64 ": skipped %" PRIu64 " bytes: %s", input->name,
			    start, input->offset - start, cause);
	return NULL;
}

// Why the record at the start of `window` cannot be used, or NULL.
static const char *find_fault(struct tsym_span window, size_t size, bool is_valid)
{
	struct tsym_span rest = tsym_span_skip(window, HEADER_SIZE);
	struct tsym_span after = tsym_span_skip(rest, size);
	// One that was cut inside a string can look whole, with its successors as the string's end.
	if (is_valid && (after.size == 0 || tsym_proc_schema_of_magic(after)))
		return NULL;
	if (find_header(tsym_span_head(rest, size + HEADER_SIZE - 1)) < TSYM_MIN(size, rest.size))
		return "the record is cut short by the next one";
	if (rest.size < size)
		return "the last record is cut off";
	return is_valid ? NULL : "the record is malformed";
}

static const char *describe_bad_header(struct tsym_span window)
{
	if (!tsym_proc_schema_of_magic(window))
		return "they are not a record";
	return window.size < HEADER_SIZE ? "the last record is cut off"
					 : "the record has an impossible length";
}

static struct tsym_error *finish(const struct tsym_proc_framing *framing)
{
	if (framing->gap_count > MOST_REPORTED_GAPS)
		tsym_report(framing->reporter, TSYM_DAMAGE,
			    "%s: skipped %" PRIu64 " bytes in all, in %" PRIu64 " places",
			    framing->input->name, framing->skipped_bytes, framing->gap_count);
	if (framing->gap_count && framing->event_count == 0)
		return tsym_error_input("%s: holds no whole record of a process trace",
					framing->input->name);
	return NULL;
}

struct tsym_error *tsym_proc_next_event(struct tsym_proc_framing *framing,
					const struct tsym_message **ret)
{
	struct tsym_input *input = framing->input;
	for (;;) {
		TSYM_TRY(tsym_input_fill(input, HEADER_SIZE));
		if (input->window.size == 0) {
			*ret = NULL;
			return finish(framing);
		}
		size_t size;
		const struct tsym_schema *schema = parse_header(input->window, &size);
		if (!schema) {
			TSYM_TRY(skip_gap(framing, describe_bad_header(input->window)));
			continue;
		}

		TSYM_TRY(tsym_input_fill(input, HEADER_SIZE + size + HEADER_SIZE));
		const struct tsym_message *event =
			decode_record(input->window, schema, size, &framing->room);
		const char *fault = find_fault(input->window, size, event);
		if (!fault) {
			tsym_input_consume(input, HEADER_SIZE + size);
			framing->event_count++;
			*ret = event;
			return NULL;
		}
		TSYM_TRY(skip_gap(framing, fault));
	}
}
