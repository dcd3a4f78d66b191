#include "read/macos/frame.h"

#define MODULE_MARK " (in "

// A name may hold any bracket, so nothing in it is matched. `sample` puts two blanks before the
// module; a symbolicator leaves one.
static const char *find_module_mark(struct tsym_span text)
{
	const char *mark = tsym_span_find(text, " " MODULE_MARK);
	if (mark)
		return mark + 1;
	const char *end = text.data + text.size;
	for (const char *next; (next = tsym_span_find(text, MODULE_MARK));) {
		mark = next;
		text = tsym_span_between(next + 1, end);
	}
	return mark;
}

// Brackets may nest, as in the module "Browser Helper (Renderer)".
static struct tsym_span take_to_closing_bracket(struct tsym_span *text)
{
	size_t size = 0;
	for (size_t depth = 1; size < text->size; size++) {
		depth += text->data[size] == '(';
		if (text->data[size] == ')' && --depth == 0)
			break;
	}
	struct tsym_span module = tsym_span_head(*text, size);
	*text = tsym_span_trim(tsym_span_skip(*text, size + 1));
	return module;
}

// "load address 0x10cd17000 + 0x3e30  [0x10cd1ae30]", or only the address.
static void parse_place(struct tsym_span details, struct tsym_text_frame *frame)
{
	if (tsym_span_take_prefix(&details, "load address")) {
		tsym_span_take_until(&details, '+');
		details = tsym_span_trim_start(details);
		if (tsym_take_hex(&details, &frame->place))
			frame->place_kind = TSYM_PLACE_OFFSET;
		return;
	}
	tsym_span_take_until(&details, '[');
	if (tsym_take_hex(&details, &frame->place))
		frame->place_kind = TSYM_PLACE_ADDRESS;
}

// "+ 910  [0x1000017be]  main.cpp:353", or "(main.m:39) [0x10cd1ae30]"
static void parse_source(struct tsym_span details, struct tsym_named_line *line)
{
	if (tsym_span_take_prefix(&details, "("))
		details = take_to_closing_bracket(&details);
	else
		tsym_span_take_until(&details, ']');
	tsym_parse_source_line(tsym_span_trim(details), line);
}

// "+ 46,0,...  [0x10000202e,0x100002000,...]"
static void parse_address(struct tsym_span details, struct tsym_macos_frame *frame)
{
	struct tsym_span offset = details;
	frame->has_symbol_offset = tsym_span_take_prefix(&offset, "+ ") &&
				   tsym_take_decimal(&offset, &frame->symbol_offset);
	const char *bracket = tsym_span_find(details, "[0x");
	if (!bracket)
		return;
	details = tsym_span_skip(details, (size_t)(bracket - details.data) + 1);
	bool is_number = tsym_take_hex(&details, &frame->address);
	frame->has_more_addresses = tsym_span_starts_with(details, ",");
	frame->has_address =
		is_number && (frame->has_more_addresses || tsym_span_starts_with(details, "]"));
}

bool tsym_macos_take_offset(struct tsym_span *text, uint64_t *ret)
{
	struct tsym_span rest = *text;
	uint64_t offset;
	if (!tsym_parse_decimal(tsym_take_last_word(&rest), &offset) ||
	    !tsym_span_take_suffix(&rest, " +"))
		return false;
	*text = tsym_span_trim_end(rest);
	*ret = offset;
	return true;
}

struct tsym_macos_frame tsym_macos_frame_parse(struct tsym_span text)
{
	struct tsym_text_frame frame = { .line.name = text };
	struct tsym_span details = { 0 };
	const char *mark = find_module_mark(text);
	if (mark) {
		frame.line.name = tsym_span_trim_end(tsym_span_between(text.data, mark));
		details = tsym_span_between(mark + strlen(MODULE_MARK), text.data + text.size);
		frame.module = take_to_closing_bracket(&details);
		if (tsym_span_is(frame.module, "<unknown binary>"))
			frame.module.size = 0;
	} else if (tsym_span_starts_with(text, "???")) {
		frame.line.name = tsym_span_take_word(&text);
		details = text;
	}

	if (tsym_span_is(frame.line.name, "???")) {
		frame.line.name.size = 0;
		parse_place(details, &frame);
	} else {
		parse_source(details, &frame.line);
	}
	struct tsym_macos_frame whole = { frame };
	parse_address(details, &whole);
	return whole;
}

static bool is_waiting_call(const struct tsym_text_frame *frame)
{
	static const char *const calls[] = {
		"__accept",
		"__psynch_cvwait",
		"__psynch_mutexwait",
		"__psynch_rw_rdlock",
		"__psynch_rw_wrlock",
		"__pselect",
		"__select",
		"__semwait_signal",
		"__sigsuspend",
		"__sigwait",
		"__ulock_wait",
		"__ulock_wait2",
		"__wait4",
		"__workq_kernreturn",
		"kevent",
		"kevent64",
		"kevent_id",
		"kevent_qos",
		"mach_msg2_trap",
		"mach_msg_trap",
		"mach_wait_until",
		"poll",
		"read",
		"semaphore_timedwait_trap",
		"semaphore_wait_signal_trap",
		"semaphore_wait_trap",
	};
	// A program may have a `read` or a `poll` of its own.
	if (frame->module.size && !tsym_span_starts_with(frame->module, "libsystem_kernel") &&
	    !tsym_span_starts_with(frame->module, "libSystem"))
		return false;

	struct tsym_span name = frame->line.name;
	tsym_span_take_suffix(&name, "_nocancel");
	for (size_t i = 0; i < TSYM_COUNT_OF(calls); i++) {
		if (tsym_span_is(name, calls[i]))
			return true;
	}
	return false;
}

bool tsym_macos_frame_waits(const struct tsym_macos_frame *frame)
{
	if (frame->state == TSYM_MACOS_RUNS || frame->state == TSYM_MACOS_WAITS)
		return frame->state == TSYM_MACOS_WAITS;
	if (frame->text.flags & TSYM_LOCATION_KERNEL)
		return frame->state == TSYM_MACOS_WAITS_IF_IN_KERNEL;
	return is_waiting_call(&frame->text);
}
