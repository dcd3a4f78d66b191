#include "cli/replaceable.h"

#include "base/number.h"
#include "base/reads.h"
#include "read/reader.h"
#include "write/export/export.h"

#define HEAD_SIZE 4096
#define SHORTEST_ADDRESS 8 // in hex digits

// The two results that are not text: pprof, and what `image --null` prints.
static bool is_binary_result(struct tsym_span head)
{
	struct tsym_span rest = head, word = tsym_span_take_until(&rest, '\0');
	return tsym_pprof_is_exported(head) || tsym_span_is(word, "--elf") ||
	       tsym_span_is(word, "--raw");
}

static bool take_id(struct tsym_span *text)
{
	uint64_t id;
	return tsym_span_take_prefix(text, "-") || tsym_take_decimal(text, &id);
}

// A dump passes for the text of perf script, but has its time before "PID/TID".
static bool is_dump(struct tsym_span head)
{
	struct tsym_span line = tsym_span_take_until(&head, '\n'),
			 time = tsym_span_take_word(&line);
	bool has_time =
		tsym_span_is(time, "-") || (take_id(&time) && tsym_span_take_prefix(&time, ".") &&
					    time.size == strlen("123456789"));
	while (has_time && line.size) {
		struct tsym_span word = tsym_span_take_word(&line);
		if (take_id(&word) && tsym_span_take_prefix(&word, "/") && take_id(&word) &&
		    !word.size)
			return true;
	}
	return false;
}

// "ADDRESS TYPE NAME" of kallsyms, or "ADDRESS SIZE NAME" of a JIT map.
static bool is_symbol_list(struct tsym_span head)
{
	struct tsym_span line = tsym_span_take_until(&head, '\n');
	struct tsym_span address = tsym_span_take_until(&line, ' ');
	struct tsym_span second = tsym_span_take_until(&line, ' ');
	uint64_t number;
	return address.size >= SHORTEST_ADDRESS && tsym_parse_hex(address, &number) &&
	       (second.size == 1 || tsym_parse_hex(second, &number)) && line.size;
}

// Folded text and logs are results too, and a mere possibility is not enough to refuse one.
static struct tsym_error *is_recording(struct tsym_input *input, bool *ret)
{
	const struct tsym_reader_format *format = NULL;
	struct tsym_error *err = tsym_reader_format_detect(input, &format);
	if (err && err->code != TSYM_ERROR_INPUT)
		return err;
	struct tsym_probe head = { .bytes = input->window, .text = input->window };
	*ret = !err && strcmp(format->name, "folded") != 0 && strcmp(format->name, "log") != 0 &&
	       format->probe(&head) != TSYM_MATCH_POSSIBLE;
	tsym_error_destroy(err);
	return NULL;
}

// Sets `*ret` to what the file is, or to NULL if it may go.
static struct tsym_error *find_objection(const char *path, const char **ret)
{
	TSYM_AUTO(tsym_input) input = NULL;
	bool is_trace = false;
	TSYM_TRY(tsym_input_open(path, &input));
	TSYM_TRY(is_recording(input, &is_trace));
	struct tsym_span head = tsym_span_head(input->window, HEAD_SIZE);
	bool is_packed = !input->is_seekable;

	if (is_binary_result(head) || is_dump(head) ||
	    tsym_span_find(head, "\"exporter\":\"tracesym@"))
		*ret = NULL;
	else if (is_trace || tsym_span_starts_with(head, "/* CTF"))
		*ret = "a recording";
	else if (is_packed || memchr(head.data, '\0', head.size))
		*ret = "a binary file";
	else if (tsym_span_starts_with(head, "#!"))
		*ret = "a program";
	else
		*ret = is_symbol_list(head) ? "a list of symbols" : NULL;
	return NULL;
}

struct tsym_error *tsym_check_replaceable(const char *path, const struct stat *status)
{
	const char *objection = NULL;
	struct tsym_error *err = find_objection(path, &objection);
	tsym_reads_forget(status);
	if (err)
		return tsym_error_wrap(err, "cannot tell whether the output may be replaced");
	return objection ? tsym_error_usage("%s is %s, and would be overwritten; choose another "
					    "name, or remove it first",
					    path, objection)
			 : NULL;
}
