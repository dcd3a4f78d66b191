// The sanitizers of gcc and clang. They have stepped each return address back.
//     #1 0x55d0c3a4140e  (/src/app+0x140e) (BuildId: ece6af72)
//     #1 0x55d0c3a4140e in main /src/app.c:12:3
//     #1 <null> <null> (app+0x140e)                  ThreadSanitizer
#include "read/logs/fields.h"
#include "read/logs/layout.h"

#define UNKNOWN "<null>"

struct report {
	bool is_from_call; // and not from a signal, after which the first address is exact
};

static void parse_heading(struct tsym_log *log, struct report *report, struct tsym_span line)
{
	if (!tsym_span_find(line, "Sanitizer") && !tsym_span_find(line, "runtime error:"))
		return;
	tsym_log_end_report(log);
	report->is_from_call = tsym_span_find(line, " at pc 0x");
}

// "(PATH+0xOFFSET)"
static bool take_module(struct tsym_span *text, struct tsym_span *path, uint64_t *offset)
{
	struct tsym_span rest = *text;
	if (!tsym_take_last_group(&rest, path) || !tsym_take_last_hex(path, "+0x", offset) ||
	    !path->size)
		return false;
	*text = rest;
	return true;
}

// "FILE:LINE:COLUMN", of which the numbers may be missing.
static bool take_source(struct tsym_span *text, struct tsym_span *file, uint32_t *line)
{
	struct tsym_span rest = *text, word = tsym_take_last_word(&rest);
	uint64_t number = 0;
	*file = tsym_span_take_until(&word, ':');
	bool has_line = tsym_take_decimal(&word, &number);
	if (!rest.size || (!has_line && (word.size || !tsym_span_find(*file, "."))))
		return false;
	*line = (uint32_t)number;
	*text = rest;
	return true;
}

static struct tsym_error *keep_name(struct tsym_log *log, struct tsym_span text,
				    struct tsym_log_frame *frame)
{
	struct tsym_span file;
	tsym_span_take_suffix(&text, " (inlined)");
	if (tsym_span_take_suffix(&text, " " UNKNOWN) || tsym_span_take_suffix(&text, " ??:?") ||
	    !take_source(&text, &file, &frame->source_line))
		file = TSYM_SPAN("");
	TSYM_TRY(tsym_log_keep(log, file, &frame->file));
	return tsym_log_keep(log, tsym_span_is(text, UNKNOWN) ? TSYM_SPAN("") : text,
			     &frame->function);
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct tsym_log_frame frame = { .address.kind = TSYM_LOGGED_STEPPED_BACK,
					.address_kind = TSYM_ADDRESS_LINKED };
	struct tsym_span rest, path = { 0 };
	if (!tsym_find_frame_number(line, &frame.number, &rest)) {
		parse_heading(log, state, line);
		return NULL;
	}
	bool has_pc =
		tsym_span_starts_with(rest, "0x") && tsym_take_hex(&rest, &frame.address.runtime);
	tsym_take_build_id(&rest, &frame.build_id);
	bool has_module = take_module(&rest, &path, &frame.address.value);
	struct tsym_span replaced = rest, name = tsym_span_trim_start(rest);
	if (has_pc && tsym_span_take_suffix(&name, "(<unknown module>)"))
		name = TSYM_SPAN("");
	else if (has_pc ? !tsym_span_take_prefix(&name, "in ") && (name.size || !has_module)
			: !has_module)
		return NULL;
	if (tsym_span_starts_with(name, "?? (")) // gdb's
		return NULL;

	TSYM_TRY(keep_name(log, name, &frame));
	TSYM_TRY(tsym_log_keep(log, path, &frame.path));
	frame.has_address = has_module && !frame.file;
	frame.starts_stack = frame.number == 0;
	frame.address.may_follow_no_call =
		frame.starts_stack && !((struct report *)state)->is_from_call;
	if (has_pc && !name.size &&
	    tsym_span_starts_with(tsym_span_between(rest.data, line.data + line.size), "  "))
		replaced.size = 1;
	return tsym_log_add_frame(log, frame, replaced);
}

static void put_name(struct tsym_buffer *out, const struct tsym_log_frame *frame,
		     struct tsym_span name)
{
	if (frame->address.runtime)
		tsym_put_text(out, " in ");
	tsym_put_span(out, name);
}

const struct tsym_log_layout tsym_layout_sanitizer = {
	.name = "sanitizer",
	.marks = { "0x" },
	.state_size = sizeof(struct report),
	.parse = parse,
	.put_name = put_name,
	.joins_stacks = true,
};
