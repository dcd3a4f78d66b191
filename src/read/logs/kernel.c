// The kernel's oopses, warnings and /proc/PID/stack. A frame is a return address, unless it is the
// value of the program counter.
//     RIP: 0010:ext4_readdir+0x5a/0x200 [ext4]
//      ? vfs_read+0xcf/0x320
//      [<ffffffff8123abcd>] ksys_read+0x75/0x100
//      [<ffffffff8123abcd>]
#include "read/logs/fields.h"
#include "read/logs/layout.h"

struct oops {
	struct tsym_logged_address pc; // as the registers last gave it
	bool is_between_stacks, has_only_pc, has_ended;
};

static bool has_any(struct tsym_span line, const char *const *texts)
{
	while (*texts && !tsym_span_find(line, *texts))
		texts++;
	return *texts != NULL;
}

// A panic prints it after its frames.
static void note_offset(struct tsym_log *log, struct tsym_span text)
{
	uint64_t offset;
	if (!tsym_span_starts_with(text, "0x") || !tsym_take_hex(&text, &offset))
		return;
	TSYM_FOR_EACH (frame, &log->frames)
		frame->kernel_offset = offset;
}

static void parse_other(struct tsym_log *log, struct oops *oops, struct tsym_span line)
{
	static const char *const headings[] = { "cut here", "BUG:",	    "Oops", "WARNING:",
						"INFO: ",   "Kernel panic", NULL };
	if (!tsym_log_is_in_report(log)) {
		*oops = (struct oops){ 0 };
		return;
	}
	struct tsym_span rest;
	if (tsym_find_after(line, "Kernel Offset: ", &rest))
		note_offset(log, rest);
	bool is_end = tsym_span_find(line, "---[ end");
	if (is_end || has_any(line, headings)) {
		tsym_log_end_report(log);
		*oops = (struct oops){ is_end ? oops->pc : (struct tsym_logged_address){ 0 },
				       .has_ended = is_end };
	}
	// Registers and the marks of interrupts lie within a stack.
	bool is_within = tsym_span_ends_with(line, ">") ||
			 (tsym_span_find(line, ": ") && !tsym_span_ends_with(line, ":"));
	oops->is_between_stacks |= !is_within && !oops->has_only_pc;
}

// "[NAME]" or "[NAME BUILD-ID]"
static struct tsym_span take_module(struct tsym_span *text, struct tsym_build_id *build_id)
{
	const char *open =
		tsym_span_ends_with(*text, "]") ? memrchr(text->data, '[', text->size) : NULL;
	if (!open || open[1] == '<')
		return TSYM_SPAN("");
	struct tsym_span inside = tsym_span_between(open + 1, text->data + text->size - 1);
	struct tsym_span name = tsym_span_take_word(&inside);
	if (inside.size && !tsym_build_id_parse(tsym_span_trim(inside), build_id))
		return TSYM_SPAN("");
	*text = tsym_span_trim_end(tsym_span_between(text->data, open));
	return name;
}

static bool is_in_symbol(char c)
{
	return tsym_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
	       c == '.' || c == '$';
}

// "NAME+0xOFFSET/0xSIZE"
static struct tsym_span take_symbol(struct tsym_span *text, struct tsym_logged_address *address)
{
	struct tsym_span rest = *text;
	if (!tsym_take_last_hex(&rest, "/0x", &address->symbol_size) ||
	    !tsym_take_last_hex(&rest, "+0x", &address->value))
		return TSYM_SPAN("");
	struct tsym_span whole = rest;
	while (rest.size && is_in_symbol(rest.data[rest.size - 1]))
		rest.size--;
	*text = tsym_span_trim_end(rest);
	return tsym_span_skip(whole, rest.size);
}

// "[<ADDRESS>]", or what a kernel without kallsyms prints for a symbol.
static bool take_address(struct tsym_span *text, uint64_t *ret)
{
	struct tsym_span rest = *text;
	bool found = tsym_span_take_suffix(&rest, ">]")
			     ? tsym_take_last_hex(&rest, "[<", ret) && *ret
			     : tsym_take_last_hex(&rest, "0x", ret) && tsym_is_kernel_address(*ret);
	if (found)
		*text = rest;
	return found;
}

// "bpf_prog_TAG_NAME", which is in no file.
static bool is_bpf_program(struct tsym_span symbol)
{
	uint64_t tag;
	const size_t digits = 2 * sizeof(tag);
	return tsym_span_starts_with(symbol, "bpf_trampoline_") ||
	       (tsym_span_take_prefix(&symbol, "bpf_prog_") && symbol.size >= digits &&
		tsym_parse_hex(tsym_span_head(symbol, digits), &tag));
}

// As in "BUG: KASAN: use-after-free in NAME+0x1/0x2", where the kind of address is not known.
static bool is_prose(struct tsym_span before)
{
	struct tsym_span word = tsym_take_last_word(&before);
	return tsym_span_is(word, "in") || tsym_span_is(word, "at") || tsym_span_is(word, "at:") ||
	       tsym_span_find(word, ".c:") || tsym_span_find(word, ".h:");
}

// Whether a number at the end of a line is a frame, and not a register or a pointer to data.
static bool ends_prefix(struct tsym_span before)
{
	struct tsym_span word = tsym_take_last_word(&before);
	return !word.size || tsym_span_ends_with(word, "]") || tsym_span_is(word, "kernel:");
}

static void place_in_stack(struct oops *oops, struct tsym_span before, bool is_marked_exact,
			   struct tsym_log_frame *frame)
{
	struct tsym_logged_address *address = &frame->address;
	bool is_rip = tsym_span_find(before, "RIP: ");
	bool is_pc = is_rip || tsym_span_ends_with(before, "pc :");
	bool repeats_pc = address->symbol == oops->pc.symbol && address->value == oops->pc.value;
	if (is_pc || is_marked_exact || repeats_pc || (address->symbol && !address->value))
		address->kind = TSYM_LOGGED_EXACT;
	// arm64's trace begins with its pc, and x86 prints its registers again after the end.
	frame->is_aside = (is_pc && !is_rip) || tsym_span_ends_with(before, "lr :") ||
			  (is_rip && repeats_pc && oops->has_ended);
	frame->starts_stack = oops->is_between_stacks && !frame->is_aside;
	address->may_follow_no_call = frame->is_unreliable || frame->is_aside;
	oops->has_only_pc = is_rip && !oops->pc.value && !oops->pc.symbol;
	if (is_pc && (!oops->pc.value || !is_rip))
		oops->pc = *address;
	oops->is_between_stacks &= frame->is_aside;
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct tsym_log_frame frame = { .address.kind = TSYM_LOGGED_RETURN,
					.has_address = true,
					.in_kernel = true };
	struct tsym_span rest = line;
	bool is_marked_exact = tsym_span_take_suffix(&rest, " (P)");
	frame.is_unreliable = tsym_span_take_suffix(&rest, " (unreliable)") ||
			      tsym_span_take_suffix(&rest, " (L)");
	struct tsym_span module = take_module(&rest, &frame.build_id);
	struct tsym_span symbol = take_symbol(&rest, &frame.address);
	bool is_frame = symbol.size ? !is_prose(rest)
				    : !module.size && take_address(&rest, &frame.address.value);
	frame.is_unreliable |= tsym_span_take_suffix(&rest, "?");
	rest = tsym_span_trim_end(rest);
	if (!is_frame ||
	    (!symbol.size && !ends_prefix(rest) && !tsym_span_find(rest, "RIP: ") &&
	     !tsym_span_ends_with(rest, "pc :") && !tsym_span_ends_with(rest, "lr :"))) {
		parse_other(log, state, line);
		return NULL;
	}
	frame.address_kind = symbol.size ? TSYM_ADDRESS_LINKED : TSYM_ADDRESS_RUNTIME;
	frame.address.runtime = symbol.size ? 0 : frame.address.value;
	frame.has_address = !is_bpf_program(symbol);
	TSYM_TRY(tsym_log_keep(log, symbol, &frame.function));
	TSYM_TRY(tsym_log_keep(log, module, &frame.path));
	frame.address.symbol = frame.function;
	place_in_stack(state, rest, is_marked_exact, &frame);
	return tsym_log_add_frame(log, frame, tsym_span_end(line));
}

const struct tsym_log_layout tsym_layout_kernel = {
	.name = "kernel",
	.marks = { "0x", "[<" },
	.state_size = sizeof(struct oops),
	.parse = parse,
	.joins_stacks = true,
};
