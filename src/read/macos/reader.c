// The report of the macOS `sample` tool.
#include "read/macos/call_graph.h"

struct report {
	struct tsym_text_reader *text;
	uint32_t event;
};

static struct tsym_error *emit_path(void *context, const struct tsym_macos_path *path)
{
	struct report *report = context;
	struct tsym_text_reader *text = report->text;
	uint64_t self = path->nodes[path->count - 1].self;
	if (self == 0)
		return NULL;
	if (path->waits && text->reading->options.no_idle) {
		text->idle_samples += self;
		return NULL;
	}

	for (size_t i = path->count - 1; i > 0; i--)
		TSYM_TRY(tsym_text_push_frame(text, path->nodes[i].location));
	struct tsym_record record = tsym_text_sample(report->event, self);
	record.pid = path->pid;
	record.tid = path->tid;
	record.sample.thread_name = path->thread_name;
	return tsym_text_emit(text, &record);
}

static struct tsym_error *read_report(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(reading);
	struct report report = { .text = &text };
	TSYM_TRY(tsym_text_add_plain_event(&text, &report.event));
	bool found;
	TSYM_TRY(tsym_macos_walk(&text, emit_path, &report, &found));
	return found ? NULL : tsym_text_refuse(&text, "the report ends with no \"Call graph:\"");
}

// A report of spindump is claimed too, so that it is refused by name.
static enum tsym_match probe(const struct tsym_probe *head)
{
	bool has_heading = false, after_graph_title = false;
	for (struct tsym_span text = head->text; text.size;) {
		struct tsym_span line = tsym_span_trim(tsym_span_take_until(&text, '\n'));
		if (line.size == 0)
			continue;
		if (after_graph_title && tsym_is_digit(line.data[0]) &&
		    tsym_span_find(line, "Thread"))
			return TSYM_MATCH_CERTAIN;
		after_graph_title = tsym_macos_line_opens_graph(line) ||
				    (after_graph_title && !tsym_is_digit(line.data[0]));
		has_heading |= tsym_macos_line_shows_spindump(line) ||
			       (tsym_span_starts_with(line, "Analysis of sampling ") &&
				tsym_span_find(line, "(pid "));
	}
	return has_heading ? TSYM_MATCH_LIKELY : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_macos_sample = {
	.name = "sample",
	.summary = "the report of the macOS sample tool",
	.probe = probe,
	.read = read_report,
};
