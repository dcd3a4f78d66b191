// Android's tombstones and logcat. The unwinder has stepped each return address back.
//     #01 pc 000000000004f0a4  /system/lib64/libc.so (abort+164) (BuildId: 058e3ec9)
//     #02 pc 0000000000001234  /data/app/base.apk!libgame.so (offset 0x2000)
#include "read/logs/fields.h"
#include "read/logs/layout.h"

// "(NAME+OFFSET)", where the offset is decimal.
static struct tsym_span take_function(struct tsym_span *text)
{
	struct tsym_span rest = *text, name;
	if (!tsym_take_last_group(&rest, &name) || tsym_span_starts_with(name, "offset 0x") ||
	    tsym_span_is(name, "deleted"))
		return TSYM_SPAN("");
	*text = rest;
	uint64_t offset;
	tsym_take_last_hex(&name, "+", &offset);
	return name;
}

static struct tsym_error *parse_frame(struct tsym_log *log, struct tsym_span line)
{
	struct tsym_log_frame frame = { .address_kind = TSYM_ADDRESS_LINKED };
	struct tsym_span rest, group, library;
	if (!tsym_find_frame_number(line, &frame.number, &rest) ||
	    !tsym_span_is(tsym_span_take_word(&rest), "pc") ||
	    !tsym_parse_hex(tsym_span_take_word(&rest), &frame.address.value))
		return NULL;
	if (tsym_span_find(rest, " in ")) // it has been named
		return NULL;
	rest = tsym_span_trim_start(rest);
	tsym_take_build_id(&rest, &frame.build_id);
	struct tsym_span function = take_function(&rest);
	while (tsym_take_last_group(&rest, &group))
		frame.is_deleted |= tsym_span_is(group, "deleted");
	if (tsym_find_after(rest, "!", &library))
		rest = library;

	TSYM_TRY(tsym_log_keep(log, rest, &frame.path));
	TSYM_TRY(tsym_log_keep(log, function, &frame.function));
	frame.has_address = rest.size && rest.data[0] != '<'; // "<unknown>", "<anonymous:...>"
	frame.starts_stack = frame.number == 0;
	frame.address.kind = frame.starts_stack ? TSYM_LOGGED_EXACT : TSYM_LOGGED_STEPPED_BACK;
	return tsym_log_add_frame(log, frame, tsym_span_end(line));
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	if (tsym_log_is_in_report(log) &&
	    (tsym_span_find(line, "*** *** ***") || tsym_span_find(line, "----- pid ")))
		tsym_log_end_report(log);
	return parse_frame(log, line);
}

const struct tsym_log_layout tsym_layout_android = {
	.name = "android",
	.marks = { "pc 0" },
	.parse = parse,
	.joins_stacks = true,
};
