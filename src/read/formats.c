// The table of input formats, and detection.
#include "base/buffer.h"
#include "codec/lines.h"
#include "codec/tar.h"
#include "read/reader.h"

#define PROBE_SIZE TSYM_PASTED_HEAD

extern const struct tsym_reader_format tsym_reader_perf_data, tsym_reader_core, tsym_reader_ctf,
	tsym_reader_proctrace, tsym_reader_macos_sample, tsym_reader_spindump,
	tsym_reader_babeltrace, tsym_reader_perf_script, tsym_reader_simpleperf, tsym_reader_pprof,
	tsym_reader_bpftrace, tsym_reader_bcc, tsym_reader_dtrace, tsym_reader_log,
	tsym_reader_maps, tsym_reader_folded, tsym_reader_cpuprofile, tsym_reader_speedscope;

// The stricter grammars come first, since the earliest wins a tie.
static const struct tsym_reader_format *const formats[] = {
	&tsym_reader_perf_data,	   &tsym_reader_ctf,	    &tsym_reader_proctrace,
	&tsym_reader_core,	   &tsym_reader_speedscope, &tsym_reader_cpuprofile,
	&tsym_reader_macos_sample, &tsym_reader_spindump,   &tsym_reader_babeltrace,
	&tsym_reader_perf_script,  &tsym_reader_simpleperf, &tsym_reader_pprof,
	&tsym_reader_bpftrace,	   &tsym_reader_bcc,	    &tsym_reader_dtrace,
	&tsym_reader_log,	   &tsym_reader_maps,	    &tsym_reader_folded,
};

const struct tsym_reader_format *tsym_reader_format_at(size_t index)
{
	return index < TSYM_COUNT_OF(formats) ? formats[index] : NULL;
}

// "perf, ctf, ...", or NULL when out of memory.
static const char *list_formats(struct tsym_buffer *list)
{
	const struct tsym_reader_format *format;
	for (size_t i = 0; (format = tsym_reader_format_at(i)); i++)
		tsym_put_format(list, "%s%s", i ? ", " : "", format->name);
	return tsym_buffer_text(list);
}

struct tsym_error *tsym_reader_format_named(const char *name, const struct tsym_reader_format **ret)
{
	const struct tsym_reader_format *format;
	for (size_t i = 0; (format = tsym_reader_format_at(i)); i++) {
		if (strcmp(format->name, name) == 0) {
			*ret = format;
			return NULL;
		}
	}
	TSYM_SCOPED(tsym_buffer) list = { 0 };
	TSYM_TRY_ALLOC(list_formats(&list));
	return tsym_error_usage("no input format is called '%s'; there are %s", name, list.data);
}

static const char *advise_on_text(struct tsym_span text)
{
	if (tsym_span_find(text, "--- Execution profile ---"))
		return "async-profiler's stacks are read as `-o collapsed` writes them";
	if (tsym_span_find(text, "{\"type\": \"map\"") ||
	    tsym_span_find(text, "{\"type\": \"attached_probes\""))
		return "bpftrace's maps are read as text, not as `-f json` writes them";
	size_t lines = 0, timed = 0;
	for (; text.size; lines++)
		timed += tsym_has_time_of_day(tsym_span_take_until(&text, '\n'));
	if (2 * timed > lines)
		return "if a log has put a prefix before each line, remove that";
	return NULL;
}

static struct tsym_error *not_a_trace(const struct tsym_input *input, struct tsym_span text,
				      const struct tsym_error *not_text)
{
	const char *cause = NULL;
	if (input->is_directory)
		cause = "a directory that holds no perf recording and no CTF trace";
	else if (input->window.size == 0)
		cause = input->is_cut_off ? "the compressed data is cut off or damaged"
					  : "the input is empty";
	else if (tsym_is_tar(input->window))
		cause = "an archive; a packed snapshot is read from a file, and not from a pipe or "
			"another archive";
	else if (tsym_span_starts_with(input->window, "\177ELF"))
		return tsym_error_advise(
			TSYM_REMEDY_NAME_ADDRESSES,
			tsym_error_input("%s: an ELF file, not a trace", input->name));
	else if (tsym_span_starts_with(input->window, "\xcf\xfa\xed\xfe"))
		return tsym_error_advise(
			TSYM_REMEDY_NAME_ADDRESSES,
			tsym_error_input("%s: a Mach-O file, not a trace", input->name));
	if (cause)
		return tsym_error_input("%s: %s", input->name, cause);

	TSYM_SCOPED(tsym_buffer) list = { 0 };
	TSYM_TRY_ALLOC(list_formats(&list));
	const char *hint = not_text ? not_text->message : advise_on_text(text);
	return tsym_error_advise(hint ? TSYM_REMEDY_NONE : TSYM_REMEDY_CHOOSE_FORMAT,
				 tsym_error_input("%s: not a trace: its first %zu bytes match no "
						  "format that is read (%s)%s%s",
						  input->name,
						  TSYM_MIN(input->window.size, PROBE_SIZE),
						  list.data, hint ? "; " : "", hint ?: ""));
}

// Appends the lines as a text reader will get them.
static struct tsym_error *put_text(struct tsym_buffer *out, struct tsym_span bytes)
{
	TSYM_SCOPED(tsym_buffer) converted = { 0 };
	TSYM_AUTO(tsym_pasted) pasted = NULL;
	struct tsym_span text;
	TSYM_TRY(tsym_lines_decode(bytes, &converted, &text));
	TSYM_TRY(tsym_pasted_create(text, NULL, &pasted));
	if (pasted)
		TSYM_TRY(tsym_pasted_restore(pasted, text, &text));
	while (text.size) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		bool is_whole = line.data + line.size < text.data;
		while (tsym_span_take_suffix(&line, "\r"))
			continue;
		tsym_put_span(out, line);
		if (is_whole)
			tsym_put_char(out, '\n');
	}
	TSYM_TRY_ALLOC(tsym_buffer_text(out));
	return NULL;
}

static bool find_best(const struct tsym_probe *head, const struct tsym_reader_format **ret)
{
	enum tsym_match best = TSYM_MATCH_NONE;
	const struct tsym_reader_format *format;
	for (size_t i = 0; best < TSYM_MATCH_CERTAIN && (format = tsym_reader_format_at(i)); i++) {
		enum tsym_match match = format->probe(head);
		if (match > best) {
			best = match;
			*ret = format;
		}
	}
	return best != TSYM_MATCH_NONE;
}

struct tsym_error *tsym_reader_format_detect(struct tsym_input *input,
					     const struct tsym_reader_format **ret)
{
	TSYM_TRY(tsym_input_fill(input, PROBE_SIZE));
	struct tsym_probe head = { .bytes = tsym_span_head(input->window, PROBE_SIZE),
				   .directory = input->is_directory ? input->path : NULL };
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	struct tsym_error *not_text = put_text(&text, head.bytes);
	if (not_text && not_text->code != TSYM_ERROR_INPUT)
		return not_text;
	head.text = not_text ? TSYM_SPAN("") : tsym_buffer_span(&text);

	struct tsym_error *err =
		find_best(&head, ret) ? NULL : not_a_trace(input, head.text, not_text);
	tsym_error_destroy(not_text);
	return err;
}
