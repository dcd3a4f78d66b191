// The reports of macOS's `sample` and spindump.
#include "read/macos/locations.h"

struct report {
	struct tsym_text_reader text;
	struct tsym_macos_graph graph;
	struct tsym_macos_locations *locations;
	uint32_t event;
	TSYM_VECTOR(uint32_t) path; // the thread, and then the frames down to the node at hand
};

static void report_deinit(struct report *report)
{
	tsym_macos_locations_destroy(report->locations);
	tsym_macos_graph_deinit(&report->graph);
	tsym_text_reader_deinit(&report->text);
	TSYM_VECTOR_DEINIT(&report->path);
}

static struct tsym_error *emit_path(struct report *report, uint64_t count)
{
	struct tsym_text_reader *text = &report->text;
	const struct tsym_macos_frame *frames = report->graph.frames.items;
	const uint32_t *path = report->path.items;
	size_t depth = report->path.count - 1;
	if (depth && text->reading->options.no_idle &&
	    tsym_macos_frame_waits(&frames[path[depth]])) {
		text->idle_samples += count;
		return NULL;
	}

	struct tsym_record record = tsym_text_sample(report->event, count);
	for (size_t i = depth; i > 0; i--) {
		if (i == 1 && frames[path[i]].is_truncation) {
			record.sample.truncation = TSYM_TRUNCATION_IN_INPUT;
			break;
		}
		uint32_t location;
		TSYM_TRY(tsym_macos_locate(report->locations, path[i],
					   i < depth ? path[i + 1] : TSYM_NO_ID, &location));
		TSYM_TRY(tsym_text_push_frame(text, location));
	}
	const struct tsym_macos_thread *thread = &report->graph.threads.items[path[0]];
	record.pid = thread->pid;
	record.tid = thread->tid;
	record.sample.thread_name = thread->name;
	return tsym_text_emit(text, &record);
}

static struct tsym_error *emit_all(struct report *report, const char *without_graph)
{
	TSYM_TRY(tsym_text_add_plain_event(&report->text, &report->event));
	TSYM_TRY(tsym_macos_graph_read(&report->text, &report->graph));
	if (!report->graph.was_found)
		return tsym_text_refuse(&report->text, without_graph);
	TSYM_TRY(tsym_macos_locations_create(&report->graph, report->text.reading->profile,
					     &report->locations));
	TSYM_FOR_EACH (node, &report->graph.nodes) {
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&report->path, node->depth + 1));
		report->path.items[node->depth] = node->id;
		if (node->self)
			TSYM_TRY(emit_path(report, node->self));
	}
	return NULL;
}

static struct tsym_error *read_report(const struct tsym_reading *reading, const char *without_graph)
{
	TSYM_SCOPED(report) report = { tsym_text_reader_over(reading) };
	struct tsym_error *err = emit_all(&report, without_graph);
	tsym_text_finish(&report.text);
	return err;
}

static struct tsym_error *read_sample(const struct tsym_reading *reading)
{
	return read_report(reading, "the report ends with no \"Call graph:\"");
}

static struct tsym_error *read_spindump(const struct tsym_reading *reading)
{
	return read_report(reading, "the spindump report ends with no thread's call tree");
}

static enum tsym_match probe_spindump(const struct tsym_probe *head)
{
	for (struct tsym_span text = head->text; text.size;) {
		if (tsym_macos_line_shows_spindump(tsym_span_take_until(&text, '\n')))
			return TSYM_MATCH_CERTAIN;
	}
	return TSYM_MATCH_NONE;
}

static enum tsym_match probe_sample(const struct tsym_probe *head)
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
		has_heading |= tsym_span_starts_with(line, "Analysis of sampling ") &&
			       tsym_span_find(line, "(pid ");
	}
	return has_heading ? TSYM_MATCH_LIKELY : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_macos_sample = {
	.name = "sample",
	.summary = "the report of the macOS sample tool",
	.probe = probe_sample,
	.read = read_sample,
};

const struct tsym_reader_format tsym_reader_spindump = {
	.name = "spindump",
	.summary = "a report of macOS's spindump, or of a hang",
	.probe = probe_spindump,
	.read = read_spindump,
};
