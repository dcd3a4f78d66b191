#include "base/stamp.h"
#include "codec/lines.h"
#include "read/logs/layout.h"

#define MOST_QUIET_LINES 64 // between the frames of one report
#define LONGEST_PARSED_LINE ((size_t)1 << 20)
#define MOST_FRAMES ((size_t)1 << 16) // in one passage
// A report is written in a moment, though seldom in one piece.
#define PATIENCE (200 * TSYM_MILLISECOND)
#define MOST_LAYOUTS 32

struct scanner {
	struct tsym_log log;
	void *states[MOST_LAYOUTS];
	bool *starts_mark; // by two bytes

	struct tsym_buffer held; // the passage so far
	bool is_open;
	uint64_t last_busy_line;
	int64_t deadline;

	struct tsym_span line; // with its ending
	const struct tsym_log_layout *parsing;
	struct {
		const struct tsym_log_layout *layout;
		uint64_t line_number, stack, report, first_stack;
		bool has_ended;
	} last; // frame
};

static struct scanner *scanner_of(const struct tsym_log *log)
{
	return TSYM_CONTAINER_OF(log, struct scanner, log);
}

static unsigned pair_at(const char *text)
{
	return (unsigned char)text[0] | (unsigned)(unsigned char)text[1] << 8;
}

static void scanner_deinit(struct scanner *scanner)
{
	const struct tsym_log_layout *layout;
	for (size_t i = 0; (layout = tsym_log_layout_at(i)); i++) {
		if (layout->deinit && scanner->states[i])
			layout->deinit(scanner->states[i]);
		free(scanner->states[i]);
	}
	free(scanner->starts_mark);
	tsym_buffer_deinit(&scanner->held);
	TSYM_VECTOR_DEINIT(&scanner->log.frames);
}

static struct tsym_error *start(struct scanner *scanner)
{
	TSYM_TRY_ALLOC(scanner->starts_mark = calloc(UINT16_MAX + 1, sizeof(bool)));
	const struct tsym_log_layout *layout;
	for (size_t i = 0; (layout = tsym_log_layout_at(i)); i++) {
		TSYM_TRY_ALLOC(scanner->states[i] = calloc(1, layout->state_size + 1));
		for (size_t j = 0; j < TSYM_MOST_MARKS && layout->marks[j]; j++)
			scanner->starts_mark[pair_at(layout->marks[j])] = true;
	}
	return NULL;
}

struct tsym_error *tsym_log_keep(struct tsym_log *log, struct tsym_span text, const char **ret)
{
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(log->scan->strings, text, &id));
	*ret = text.size ? tsym_intern_get(log->scan->strings, id).data : NULL;
	return NULL;
}

void tsym_log_keep_open(struct tsym_log *log)
{
	struct scanner *scanner = scanner_of(log);
	if (!scanner->is_open)
		scanner->deadline = 0;
	scanner->is_open = true;
	scanner->last_busy_line = log->line_number;
}

void tsym_log_end_report(struct tsym_log *log)
{
	struct scanner *scanner = scanner_of(log);
	scanner->last.has_ended |= scanner->last.layout == scanner->parsing;
}

bool tsym_log_is_in_report(const struct tsym_log *log)
{
	const struct scanner *scanner = scanner_of(log);
	return scanner->is_open && scanner->last.layout == scanner->parsing;
}

bool tsym_log_follows_frame(const struct tsym_log *log)
{
	const struct scanner *scanner = scanner_of(log);
	return scanner->last.layout == scanner->parsing &&
	       scanner->last.line_number + 1 == log->line_number;
}

// Another thread's line may fall into a stack, so a mere number does not break one.
static void number_frame(struct scanner *scanner, struct tsym_log_frame *frame)
{
	bool is_near = frame->line_number - scanner->last.line_number <= MOST_QUIET_LINES ||
		       scanner->log.holds_passage;
	bool goes_on = scanner->last.layout == frame->layout && !scanner->last.has_ended && is_near;
	if (frame->is_tentative && scanner->last.layout != frame->layout && scanner->last.layout &&
	    !scanner->last.has_ended && is_near && scanner->last.layout->joins_stacks) {
		frame->is_aside = true;
		frame->report = scanner->last.report;
		return;
	}
	frame->starts_stack |= !goes_on;
	if (!goes_on || (frame->starts_stack && !frame->layout->joins_stacks)) {
		scanner->last.report++;
		scanner->last.first_stack = 0;
	}
	scanner->last.stack += frame->starts_stack;
	if (!scanner->last.first_stack && !frame->is_aside)
		scanner->last.first_stack = scanner->last.stack;
	scanner->last.layout = frame->layout;
	scanner->last.line_number = frame->line_number;
	scanner->last.has_ended = false;
	frame->stack = scanner->last.stack;
	frame->report = scanner->last.report;
	frame->in_first_stack = frame->stack == scanner->last.first_stack;
}

struct tsym_error *tsym_log_add_frame(struct tsym_log *log, struct tsym_log_frame frame,
				      struct tsym_span replaced)
{
	struct scanner *scanner = scanner_of(log);
	frame.layout = scanner->parsing;
	frame.line_number = log->line_number;
	frame.line_start = scanner->held.size;
	frame.line_end = frame.line_start + scanner->line.size;
	frame.from = frame.line_start + (size_t)(replaced.data - scanner->line.data);
	frame.to = frame.from + replaced.size;
	number_frame(scanner, &frame);
	tsym_log_keep_open(log);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&log->frames, frame));
	return NULL;
}

struct tsym_error *tsym_log_add_held_frame(struct tsym_log *log, struct tsym_log_frame frame,
					   struct tsym_span replaced)
{
	struct scanner *scanner = scanner_of(log);
	frame.layout = scanner->parsing;
	frame.line_start = frame.from = (size_t)(replaced.data - scanner->held.data);
	frame.line_end = frame.to = frame.from + replaced.size;
	number_frame(scanner, &frame);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&log->frames, frame));
	return NULL;
}

size_t tsym_log_held_size(const struct tsym_log *log)
{
	return scanner_of(log)->held.size;
}

static struct tsym_error *pass_on(const struct scanner *scanner, struct tsym_span text,
				  size_t frame_count)
{
	const struct tsym_log_scan *scan = scanner->log.scan;
	struct tsym_log_passage passage = { text, scanner->log.frames.items, frame_count };
	return text.size ? scan->accept(scan->context, &passage) : NULL;
}

// Hands on the held text with its `count` frames. Any others are of the line at hand.
static struct tsym_error *release(struct scanner *scanner, size_t count)
{
	struct tsym_log *log = &scanner->log;
	TSYM_TRY(tsym_buffer_check(&scanner->held));
	TSYM_TRY(pass_on(scanner, tsym_buffer_span(&scanner->held), count));
	for (size_t i = count; i < log->frames.count; i++) {
		struct tsym_log_frame *frame = &log->frames.items[i - count];
		*frame = log->frames.items[i];
		frame->line_start -= scanner->held.size;
		frame->line_end -= scanner->held.size;
		frame->from -= scanner->held.size;
		frame->to -= scanner->held.size;
	}
	log->frames.count -= count;
	scanner->held.size = 0;
	scanner->deadline = 0;
	return NULL;
}

static struct tsym_error *close_passage(struct scanner *scanner)
{
	TSYM_TRY(tsym_buffer_check(&scanner->held));
	for (size_t i = 0; (scanner->parsing = tsym_log_layout_at(i)); i++) {
		if (scanner->parsing->finish)
			TSYM_TRY(scanner->parsing->finish(&scanner->log, scanner->states[i],
							  tsym_buffer_span(&scanner->held)));
	}
	scanner->is_open = scanner->log.holds_passage = false;
	return release(scanner, scanner->log.frames.count);
}

// Without its ending, and without blanks and colour codes before that.
static struct tsym_span content_of(struct tsym_span line)
{
	for (;;) {
		while (line.size && strchr(" \t\r\n", line.data[line.size - 1]))
			line.size--;
		struct tsym_span rest = line;
		if (!tsym_span_take_suffix(&rest, "m"))
			return line;
		while (rest.size &&
		       (tsym_is_digit(rest.data[rest.size - 1]) || rest.data[rest.size - 1] == ';'))
			rest.size--;
		if (!tsym_span_take_suffix(&rest, "\033["))
			return line;
		line = rest;
	}
}

// Bare addresses wait together for the maps that may follow them.
static bool starts_passage(const struct tsym_log *log, size_t index)
{
	const struct tsym_log_frame *frames = log->frames.items;
	return index > 0 && index < log->frames.count && !log->holds_passage &&
	       frames[index].report != frames[index - 1].report &&
	       !(frames[index].is_tentative && frames[index - 1].is_tentative);
}

static struct tsym_error *hold_line(struct scanner *scanner, struct tsym_span line)
{
	const struct tsym_log *log = &scanner->log;
	tsym_put_span(&scanner->held, line);
	bool is_over = !log->holds_passage &&
		       log->line_number - scanner->last_busy_line > MOST_QUIET_LINES;
	if (is_over || scanner->held.size > TSYM_LARGEST_PASSAGE || log->frames.count > MOST_FRAMES)
		return close_passage(scanner);
	return NULL;
}

static struct tsym_error *take_line(struct scanner *scanner, struct tsym_span line)
{
	struct tsym_log *log = &scanner->log;
	size_t before = log->frames.count;
	struct tsym_span content = content_of(line);
	log->line_number++;
	scanner->line = line;
	log->ends_passage = log->has_taken_line = false;
	for (size_t i = 0; line.size <= LONGEST_PARSED_LINE && log->frames.count == before &&
			   !log->has_taken_line && (scanner->parsing = tsym_log_layout_at(i));
	     i++)
		TSYM_TRY(scanner->parsing->parse(log, scanner->states[i], content));
	scanner->is_open |= log->holds_passage;
	if (!scanner->is_open)
		return pass_on(scanner, line, 0);

	if (starts_passage(log, before))
		TSYM_TRY(release(scanner, before));
	TSYM_TRY(hold_line(scanner, line));
	return log->ends_passage && scanner->is_open ? close_passage(scanner) : NULL;
}

static bool starts_with_mark(struct tsym_span text)
{
	const struct tsym_log_layout *layout;
	for (size_t i = 0; (layout = tsym_log_layout_at(i)); i++) {
		for (size_t j = 0; j < TSYM_MOST_MARKS && layout->marks[j]; j++) {
			if (layout->marks[j][0] == text.data[0] &&
			    tsym_span_starts_with(text, layout->marks[j]))
				return true;
		}
	}
	return false;
}

// The lines before the first that has a mark.
static struct tsym_span unmarked_lines(const struct scanner *scanner, struct tsym_span text)
{
	const bool *starts_mark = scanner->starts_mark;
	for (size_t i = 0; i + 1 < text.size; i++) {
		if (TSYM_LIKELY(!starts_mark[pair_at(text.data + i)]) ||
		    !starts_with_mark(tsym_span_skip(text, i)))
			continue;
		const char *newline = memrchr(text.data, '\n', i);
		return tsym_span_between(text.data, newline ? newline + 1 : text.data);
	}
	return text;
}

static struct tsym_span take_whole_line(struct tsym_span *text)
{
	const char *first = text->data;
	tsym_span_take_until(text, '\n');
	return tsym_span_between(first, text->data);
}

// A lone CR ends a line too, as after a progress bar. It is looked for only in lines that are
// parsed.
static struct tsym_error *take_parts(struct scanner *scanner, struct tsym_span line)
{
	while (line.size) {
		struct tsym_span rest = line;
		tsym_span_take_until(&rest, '\r');
		while (tsym_span_take_prefix(&rest, "\r"))
			continue;
		tsym_span_take_prefix(&rest, "\n");
		TSYM_TRY(take_line(scanner, tsym_span_between(line.data, rest.data)));
		line = rest;
	}
	return NULL;
}

// Only some layouts have headings, or anything else that has no mark.
static bool parses_every_line(const struct scanner *scanner)
{
	bool follows_heading =
		scanner->is_open && scanner->last_busy_line == scanner->log.line_number;
	return scanner->log.scan->has_address_space || scanner->log.holds_passage ||
	       follows_heading ||
	       (scanner->is_open && scanner->last.layout && scanner->last.layout->joins_stacks);
}

static struct tsym_error *take_plain_lines(struct scanner *scanner, struct tsym_span text)
{
	while (text.size && scanner->is_open) {
		scanner->log.line_number++;
		TSYM_TRY(hold_line(scanner, take_whole_line(&text)));
	}
	TSYM_TRY(pass_on(scanner, text, 0));
	for (; text.size; scanner->log.line_number++)
		take_whole_line(&text);
	return NULL;
}

static struct tsym_error *take_lines(struct scanner *scanner, struct tsym_span text)
{
	while (text.size) {
		if (!parses_every_line(scanner)) {
			struct tsym_span plain = unmarked_lines(scanner, text);
			text = tsym_span_skip(text, plain.size);
			TSYM_TRY(take_plain_lines(scanner, plain));
		}
		if (text.size)
			TSYM_TRY(take_parts(scanner, take_whole_line(&text)));
	}
	return NULL;
}

struct tsym_error *tsym_log_scan_text(const struct tsym_log_scan *scan, struct tsym_span text)
{
	TSYM_SCOPED(scanner) scanner = { { scan } };
	TSYM_TRY(start(&scanner));
	TSYM_TRY(take_lines(&scanner, text));
	return close_passage(&scanner);
}

static struct tsym_error *prepare_to_wait(struct scanner *scanner, const struct tsym_input *input)
{
	const struct tsym_log_scan *scan = scanner->log.scan;
	if (tsym_input_is_ready(input, 0))
		return NULL;
	if (scan->is_impatient && scanner->held.size && !scanner->log.holds_passage) {
		int64_t now = tsym_now(CLOCK_MONOTONIC);
		scanner->deadline = scanner->deadline ?: now + PATIENCE;
		if (scan->before_waiting)
			TSYM_TRY(scan->before_waiting(scan->context));
		int64_t left = scanner->log.frames.count ? scanner->deadline - now : 0;
		if (left > 0 && tsym_input_is_ready(input, (int)(left / TSYM_MILLISECOND)))
			return NULL;
		TSYM_TRY(release(scanner, scanner->log.frames.count));
	}
	return scan->before_waiting ? scan->before_waiting(scan->context) : NULL;
}

static struct tsym_error *scan_bytes(struct scanner *scanner, struct tsym_input *input)
{
	for (;;) {
		struct tsym_span text = input->window;
		const char *newline = text.size ? memrchr(text.data, '\n', text.size) : NULL;
		if (newline)
			text = tsym_span_between(text.data, newline + 1);
		if (newline || text.size > LONGEST_PARSED_LINE) {
			TSYM_TRY(take_lines(scanner, text));
			scanner->log.line_number -= !newline; // the same line goes on
			tsym_input_consume(input, text.size);
		}
		size_t size = input->window.size;
		TSYM_TRY(prepare_to_wait(scanner, input));
		TSYM_TRY(tsym_input_fill(input, size + 1));
		if (input->window.size == size)
			return take_lines(scanner, input->window);
	}
}

static struct tsym_error *scan_converted(struct scanner *scanner, struct tsym_input *input)
{
	TSYM_SCOPED(tsym_lines) lines = tsym_lines_over(input);
	for (;;) {
		TSYM_TRY(tsym_lines_refill(&lines));
		if (!lines.text.size)
			return NULL;
		TSYM_TRY(take_lines(scanner, lines.text));
		lines.text.size = 0;
		lines.number = scanner->log.line_number;
		TSYM_TRY(prepare_to_wait(scanner, input));
	}
}

struct tsym_error *tsym_log_scan_input(const struct tsym_log_scan *scan, struct tsym_input *input)
{
	if (input->is_directory)
		return tsym_error_input("%s: a directory, not a log", input->name);
	TSYM_SCOPED(scanner) scanner = { { scan } };
	TSYM_TRY(start(&scanner));
	TSYM_TRY(tsym_input_fill(input, 1));
	if (tsym_bom_is_undecided(input->window))
		TSYM_TRY(tsym_input_fill(input, TSYM_LONGEST_BOM));
	bool is_wide = tsym_span_starts_with(input->window, "\xff\xfe") ||
		       tsym_span_starts_with(input->window, "\xfe\xff") ||
		       tsym_span_equal(tsym_span_head(input->window, 4), TSYM_SPAN("\0\0\xfe\xff"));
	TSYM_TRY(is_wide ? scan_converted(&scanner, input) : scan_bytes(&scanner, input));
	return close_passage(&scanner);
}
