#include "read/macos/spindump.h"

#define TRUNCATED "<truncated backtrace>"

static const char *find_last(struct tsym_span text, const char *wanted)
{
	for (size_t i = text.size; i-- > 0;) {
		if (text.data[i] == wanted[0] &&
		    tsym_span_starts_with(tsym_span_skip(text, i), wanted))
			return text.data + i;
	}
	return NULL;
}

static struct tsym_span after(struct tsym_span text, const char *found, size_t size)
{
	return tsym_span_skip(text, (size_t)(found - text.data) + size);
}

bool tsym_spindump_process_parse(struct tsym_span line, struct tsym_span *name_ret,
				 int32_t *pid_ret)
{
	if (!tsym_span_take_prefix(&line, "Process:") &&
	    !tsym_span_take_prefix(&line, "Powerstats for:"))
		return false;
	*name_ret = tsym_span_trim(line);
	*pid_ret = TSYM_NO_PID;
	for (struct tsym_span rest = line; tsym_span_find(rest, "[");) {
		tsym_span_take_until(&rest, '[');
		const char *bracket = rest.data - 1;
		uint64_t pid;
		if (tsym_take_decimal(&rest, &pid) && pid <= INT32_MAX &&
		    tsym_span_starts_with(rest, "]")) {
			*name_ret = tsym_span_trim(tsym_span_between(line.data, bracket));
			*pid_ret = (int32_t)pid;
			break;
		}
	}
	return true;
}

// Fields are parted by runs of blanks, and a name may hold quotes.
static struct tsym_span quoted_after(struct tsym_span line, const char *title)
{
	const char *found = tsym_span_find(line, title);
	if (!found)
		return (struct tsym_span){ 0 };
	struct tsym_span rest = after(line, found, strlen(title));
	const char *gap = tsym_span_find(rest, "  ");
	struct tsym_span field = gap ? tsym_span_between(rest.data, gap) : rest;
	const char *quote = find_last(field, "\"");
	return quote ? tsym_span_between(field.data, quote) : field;
}

bool tsym_spindump_thread_parse(struct tsym_span line, struct tsym_spindump_thread *ret)
{
	struct tsym_span rest = line;
	if (!tsym_span_starts_with(line, "Thread 0x") &&
	    !tsym_span_starts_with(line, "Thread <multiple>"))
		return false;
	tsym_span_take_word(&rest);
	uint64_t tid;
	bool has_tid = tsym_parse_hex(tsym_span_take_word(&rest), &tid) && tid <= INT32_MAX;
	struct tsym_spindump_thread thread = { has_tid ? (int32_t)tid : TSYM_NO_PID };
	const char *unit = find_last(rest, " sample");
	struct tsym_span before = unit ? tsym_span_between(rest.data, unit) : TSYM_SPAN("");
	if (!tsym_parse_decimal(tsym_take_last_word(&before), &thread.count) &&
	    !tsym_span_find(rest, " priority "))
		return false;

	thread.name = quoted_after(rest, "Thread name \"");
	if (!thread.name.size)
		thread.name = quoted_after(rest, "DispatchQueue \"");
	if (!thread.name.size)
		thread.name = tsym_span_between(line.data, rest.data);
	*ret = thread;
	return true;
}

bool tsym_spindump_is_frame(struct tsym_span text)
{
	return tsym_span_find(text, "[0x") || tsym_span_starts_with(text, TRUNCATED);
}

struct tsym_span tsym_spindump_without_times(struct tsym_span text)
{
	struct tsym_span rest = text, word = tsym_take_last_word(&rest);
	bool is_closed = tsym_span_ends_with(rest, "]") || tsym_span_ends_with(rest, ")") ||
			 tsym_span_ends_with(rest, ">");
	return is_closed && word.size && tsym_is_digit(word.data[0]) ? rest : text;
}

// "main.c:12 in App + 4137", where the line may have a column.
static void parse_image(struct tsym_span text, struct tsym_macos_frame *frame)
{
	if (tsym_macos_take_offset(&text, &frame->text.place))
		frame->text.place_kind = TSYM_PLACE_OFFSET;
	const char *in = tsym_span_find(text, " in ");
	struct tsym_span source = in ? tsym_span_between(text.data, in) : TSYM_SPAN("");
	const char *comma = find_last(source, ",");
	uint64_t column;
	if (comma && tsym_parse_decimal(after(source, comma, 1), &column))
		source = tsym_span_between(source.data, comma);
	frame->text.module = in && tsym_parse_source_line(source, &frame->text.line)
				     ? after(text, in, strlen(" in "))
				     : text;
}

// Brackets may nest, as in the image "Browser Helper (Renderer)".
static bool take_image(struct tsym_span *text, struct tsym_span *ret)
{
	if (!tsym_span_ends_with(*text, ")"))
		return false;
	for (size_t i = text->size, depth = 0; i-- > 1;) {
		depth += text->data[i] == ')';
		if (text->data[i] != '(' || --depth)
			continue;
		if (text->data[i - 1] != ' ')
			return false;
		*ret = tsym_span_between(text->data + i + 1, text->data + text->size - 1);
		*text = tsym_span_trim_end(tsym_span_head(*text, i));
		return true;
	}
	return false;
}

static void parse_state(struct tsym_span state, struct tsym_macos_frame *frame)
{
	if (tsym_span_find(state, "running") || tsym_span_find(state, "runnable") ||
	    tsym_span_find(state, "preempted"))
		frame->state = TSYM_MACOS_RUNS;
	else if (tsym_span_find(state, "blocked") || tsym_span_find(state, "suspended"))
		frame->state = TSYM_MACOS_WAITS;
	else
		frame->state = TSYM_MACOS_WAITS_IF_IN_KERNEL;
}

struct tsym_macos_frame tsym_spindump_frame_parse(struct tsym_span text)
{
	struct tsym_macos_frame frame = { .is_truncation = tsym_span_starts_with(text, TRUNCATED) };
	if (frame.is_truncation)
		return frame;
	const char *bracket = find_last(text, "[0x");
	if (bracket) {
		struct tsym_span rest = after(text, bracket, 1);
		frame.has_address = tsym_take_hex(&rest, &frame.address);
		parse_state(rest, &frame);
		text = tsym_span_trim_end(tsym_span_between(text.data, bracket));
	}
	struct tsym_span image;
	if (take_image(&text, &image))
		parse_image(image, &frame);
	if (frame.has_address && frame.text.place_kind == TSYM_PLACE_UNKNOWN) {
		frame.text.place_kind = TSYM_PLACE_ADDRESS;
		frame.text.place = frame.address;
	}
	frame.has_symbol_offset = tsym_macos_take_offset(&text, &frame.symbol_offset);
	if (!tsym_span_is(text, "???"))
		frame.text.line.name = text;
	return frame;
}
