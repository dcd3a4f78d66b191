// Process traces from lwproctrace and UProcTrace: an event for each program that begins or ends.
#include "read/proctrace/framing.h"
#include "read/proctrace/processes.h"

#define SECOND INT64_C(1000000000)
#define KIBIBYTE 1024

// Returns false for a time that is absent, negative or too large.
static bool get_time(const struct tsym_message *message, unsigned number, uint64_t *ret)
{
	const struct tsym_message *timespec = tsym_message_inner(message, number);
	int64_t time;
	if (!timespec ||
	    __builtin_mul_overflow(tsym_message_number(timespec, TSYM_PROC_TIME_SEC), SECOND,
				   &time) ||
	    __builtin_add_overflow(time, tsym_message_number(timespec, TSYM_PROC_TIME_NSEC),
				   &time) ||
	    time < 0)
		return false;
	*ret = (uint64_t)time;
	return true;
}

static struct tsym_proc_event summarize(const struct tsym_message *event)
{
	struct tsym_proc_event summary = { TSYM_NO_TIME, TSYM_NO_PID };
	const struct tsym_message *begin = tsym_message_inner(event, TSYM_PROC_EVENT_BEGIN);
	const struct tsym_message *end = tsym_message_inner(event, TSYM_PROC_EVENT_END);
	get_time(event, TSYM_PROC_EVENT_TIME, &summary.time);
	if (begin) {
		summary.pid = (int32_t)tsym_message_number(begin, TSYM_PROC_BEGIN_PID);
		summary.parent_pid = (int32_t)tsym_message_number(begin, TSYM_PROC_BEGIN_PPID);
	} else if (end) {
		summary.pid = (int32_t)tsym_message_number(end, TSYM_PROC_END_PID);
		summary.parent_pid = (int32_t)tsym_message_number(end, TSYM_PROC_END_PPID);
	}
	return summary;
}

static struct tsym_error *follow_begin(struct tsym_proc_table *table,
				       struct tsym_proc_event summary,
				       const struct tsym_message *begin,
				       struct tsym_buffer *command_line)
{
	command_line->size = 0;
	struct tsym_message_strings arguments =
		tsym_message_strings_of(begin, TSYM_PROC_BEGIN_CMDLINE);
	for (struct tsym_span argument; tsym_message_next_string(&arguments, &argument);) {
		tsym_put_span(command_line, argument);
		tsym_put_char(command_line, '\0');
	}
	TSYM_TRY(tsym_buffer_check(command_line));

	// People know "cc" better than the file behind it, "x86_64-linux-gnu-gcc-12".
	struct tsym_span words = tsym_buffer_span(command_line);
	struct tsym_span name = tsym_span_basename(tsym_span_take_until(&words, '\0'));
	if (name.size == 0)
		name = tsym_span_basename(tsym_message_string(begin, TSYM_PROC_BEGIN_EXE));
	return tsym_proc_table_begin(table, summary, name.size ? name : TSYM_SPAN("[unknown]"),
				     tsym_buffer_span(command_line));
}

static struct tsym_error *follow_end(struct tsym_proc_table *table, struct tsym_proc_event summary,
				     const struct tsym_message *end)
{
	struct tsym_exit usage = { .parent_pid = summary.parent_pid };
	usage.has_cpu_time = get_time(end, TSYM_PROC_END_CPU_TIME, &usage.cpu_time);
	if (__builtin_mul_overflow(tsym_message_number(end, TSYM_PROC_END_MAX_RSS_KB), KIBIBYTE,
				   &usage.peak_memory))
		usage.peak_memory = 0;
	return tsym_proc_table_end(table, summary, usage);
}

static struct tsym_error *emit_message(const struct tsym_reading *reading,
				       struct tsym_proc_event summary,
				       const struct tsym_message *event)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_MESSAGE);
	record.time = summary.time;
	record.pid = record.tid = summary.pid;
	record.message = event;
	return tsym_emit(&reading->sink, &record);
}

static struct tsym_error *follow_event(struct tsym_proc_table *table,
				       const struct tsym_message *event,
				       struct tsym_buffer *scratch)
{
	const struct tsym_reading *reading = table->reading;
	struct tsym_proc_event summary = summarize(event);
	if (!reading->profile->wall_time)
		reading->profile->wall_time = summary.time;
	if (reading->options.describe)
		return emit_message(reading, summary, event);

	const struct tsym_message *begin = tsym_message_inner(event, TSYM_PROC_EVENT_BEGIN);
	const struct tsym_message *end = tsym_message_inner(event, TSYM_PROC_EVENT_END);
	if (begin)
		return follow_begin(table, summary, begin, scratch);
	return end ? follow_end(table, summary, end) : NULL;
}

static struct tsym_error *read_events(const struct tsym_reading *reading)
{
	struct tsym_proc_framing framing = { reading->inputs[0], reading->reporter };
	TSYM_SCOPED(tsym_buffer) scratch = { 0 };
	TSYM_SCOPED(tsym_proc_table) table;
	TSYM_TRY(tsym_proc_table_init(&table, reading));
	for (;;) {
		const struct tsym_message *event = NULL;
		TSYM_TRY(tsym_proc_next_event(&framing, &event));
		if (!event)
			return tsym_proc_table_finish(&table);
		TSYM_TRY(follow_event(&table, event, &scratch));
	}
}

const struct tsym_reader_format tsym_reader_proctrace = {
	.name = "proctrace",
	.summary = "process starts and exits from lwproctrace or UProcTrace",
	.probe = tsym_proc_probe,
	.read = read_events,
};
