// The text of `simpleperf report-sample`: blocks of "KEY: VALUE" lines. Its frames are spelled as
// in the text of perf script that simpleperf's scripts write, so they go the same way.
#include "read/perf_script/messages.h"
#include "read/perf_script/sample.h"
#include "read/text_frame.h"

#define MOST_PROBED_LINES 2000

struct report {
	struct tsym_text_reader *text;
	struct tsym_script_sample sample;
	struct tsym_script_messages messages;
	enum { OUTSIDE, IN_HEADER, IN_FRAMES, IN_OTHER_BLOCK } state;

	struct tsym_script_header header;
	struct tsym_buffer event, thread_name;
	// Of the frame at hand.
	uint64_t address;
	struct tsym_buffer file, symbol;
};

static struct tsym_error *keep(struct tsym_buffer *buffer, struct tsym_span value)
{
	buffer->size = 0;
	tsym_put_span(buffer, value);
	return tsym_buffer_check(buffer);
}

static struct tsym_error *end_block(struct report *report)
{
	if (report->state == IN_HEADER)
		return tsym_text_skip_line(report->text, "the sample above has no frame",
					   TSYM_SPAN(""));
	return report->state == IN_FRAMES ? tsym_script_sample_emit(&report->sample) : NULL;
}

static struct tsym_error *add_frame(struct report *report, struct tsym_span name)
{
	if (report->state == IN_HEADER) {
		report->header.event = tsym_buffer_span(&report->event);
		report->header.name = tsym_buffer_span(&report->thread_name);
		TSYM_TRY(tsym_script_sample_begin(&report->sample, &report->header));
		report->state = IN_FRAMES;
	}
	TSYM_TRY(keep(&report->symbol,
		      tsym_span_is(name, "unknown") ? TSYM_SPAN(TSYM_UNKNOWN_NAME) : name));
	tsym_put_format(&report->symbol, " (%.*s)",
			TSYM_SPAN_ARGS(tsym_buffer_span(&report->file)));
	TSYM_TRY(tsym_buffer_check(&report->symbol));
	struct tsym_script_line line = { report->address, tsym_buffer_span(&report->symbol), true };
	report->file.size = report->address = 0;
	return tsym_script_frame_add_line(&report->sample.frame, report->text, &line);
}

// Returns whether it is a number that a sample has.
static bool take_number(struct report *report, struct tsym_span key, struct tsym_span value)
{
	struct tsym_script_header *header = &report->header;
	uint64_t number;
	if (tsym_span_is(key, "vaddr_in_file") || tsym_span_is(key, "ip"))
		return tsym_parse_hex(value, &report->address);
	if (!tsym_parse_decimal(value, &number))
		return false;
	if (tsym_span_is(key, "time")) {
		header->time = number;
	} else if (tsym_span_is(key, "event_count")) {
		header->period = number;
		header->columns |= TSYM_SCRIPT_PERIOD;
	} else if (tsym_span_is(key, "thread_id") && number <= INT32_MAX) {
		header->tid = (int32_t)number;
	} else {
		return false;
	}
	return true;
}

static struct tsym_error *take_sample_field(struct report *report, struct tsym_span line,
					    struct tsym_span key, struct tsym_span value)
{
	if (tsym_span_is(key, "symbol"))
		return add_frame(report, value);
	if (tsym_span_is(key, "file") || tsym_span_is(key, "dso"))
		return keep(&report->file, value);
	if (tsym_span_is(key, "event_type"))
		return keep(&report->event, value);
	if (tsym_span_is(key, "thread_name"))
		return keep(&report->thread_name, value);
	if (take_number(report, key, value) || tsym_span_is(key, "callchain") ||
	    tsym_span_is(key, "execution_type"))
		return NULL;
	return tsym_text_skip_line(report->text, "expected a field of a sample", line);
}

static bool begins_block(struct tsym_span line)
{
	return tsym_span_is(line, "sample:") || tsym_span_is(line, "lost_situation:") ||
	       tsym_span_is(line, "meta_info:") || tsym_span_is(line, "context_switch:");
}

static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct report *report = context;
	line = tsym_span_trim(line);
	if (begins_block(line)) {
		TSYM_TRY(end_block(report));
		report->state = tsym_span_is(line, "sample:") ? IN_HEADER : IN_OTHER_BLOCK;
		tsym_script_header_parse(TSYM_SPAN(""), 0, &report->header);
		report->event.size = report->thread_name.size = 0;
		return NULL;
	}
	struct tsym_span value = line, key = tsym_span_take_until(&value, ':');
	value = tsym_span_trim_start(value);
	bool is_field = key.size < line.size && !memchr(key.data, ' ', key.size);
	if (line.size == 0 || (!is_field && tsym_script_take_message(&report->messages, line)))
		return NULL;
	if (report->state == IN_HEADER || report->state == IN_FRAMES) {
		if (!tsym_text_line_may_be_cut(report->text) || !tsym_span_is(key, "symbol"))
			return take_sample_field(report, line, key, value);
		report->sample.record.sample.truncation = TSYM_TRUNCATION_IN_INPUT;
		return tsym_text_skip_line(report->text, "the last frame may be cut off", line);
	}
	uint64_t lost;
	if (tsym_span_is(key, "lost_count") && tsym_parse_decimal(value, &lost))
		tsym_script_note_lost_samples(&report->messages.losses, lost);
	return NULL;
}

static struct tsym_error *read_report(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(reading);
	struct report report = { .text = &text, .sample = tsym_script_sample_for(&text) };
	struct tsym_error *err = tsym_text_each_line(&text, take_line, &report);
	err = err ?: end_block(&report);
	err = err ?: tsym_script_emit_losses(&report.messages.losses, reading);
	tsym_text_finish(&text);
	tsym_script_sample_deinit(&report.sample);
	tsym_buffer_deinit(&report.event);
	tsym_buffer_deinit(&report.thread_name);
	tsym_buffer_deinit(&report.file);
	tsym_buffer_deinit(&report.symbol);
	return err;
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	struct tsym_span text = head->text;
	bool after_start = false;
	for (size_t lines = 0; text.size && lines < MOST_PROBED_LINES; lines++) {
		struct tsym_span line = tsym_span_trim(tsym_span_take_until(&text, '\n'));
		if (after_start && (tsym_span_starts_with(line, "event_type: ") ||
				    tsym_span_starts_with(line, "time: ")))
			return TSYM_MATCH_LIKELY;
		if (line.size)
			after_start = tsym_span_is(line, "sample:");
	}
	return TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_simpleperf = {
	.name = "simpleperf",
	.summary = "the text of simpleperf report-sample",
	.probe = probe,
	.read = read_report,
};
