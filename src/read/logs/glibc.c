// glibc's backtrace_symbols(), whose addresses are return addresses.
//     ./app(+0x11fe)[0x55943ab8b1fe]
//     ./app(main+0x55) [0x55943ab8b291]
//     ./app[0x4011eb]                       not position-independent
#include "read/logs/fields.h"
#include "read/logs/layout.h"

#define LOWEST_CODE 0x10000

static bool starts_path(struct tsym_span word)
{
	return tsym_span_starts_with(word, "/") || tsym_span_starts_with(word, "./") ||
	       tsym_span_starts_with(word, "../");
}

// The last word, unless that is the end of a path with blanks in it.
static struct tsym_span path_in(struct tsym_span text)
{
	struct tsym_span rest = text, last = tsym_take_last_word(&rest), word = last;
	while (!starts_path(word) && rest.size && !tsym_span_ends_with(rest, ":"))
		word = tsym_take_last_word(&rest);
	if (starts_path(word))
		return tsym_span_between(word.data, text.data + text.size);
	tsym_span_take_prefix(&last, "\xef\xbb\xbf");
	return last;
}

static bool is_symbol(struct tsym_span name)
{
	return !tsym_span_find(name, " ") && !tsym_span_find(name, "(");
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct tsym_log_frame frame = { .address.kind = TSYM_LOGGED_RETURN,
					.address_kind = TSYM_ADDRESS_LINKED,
					.has_address = true,
					.starts_stack = !tsym_log_follows_frame(log) };
	struct tsym_logged_address *address = &frame.address;
	struct tsym_span rest = line, symbol = { 0 };
	if (!tsym_span_take_suffix(&rest, "]") ||
	    !tsym_take_last_hex(&rest, "[0x", &address->runtime) || !rest.size ||
	    address->runtime < LOWEST_CODE)
		return NULL;
	address->value = address->runtime;
	bool is_joined = rest.data[rest.size] == '[';
	bool has_group = tsym_take_last_group(&rest, &symbol);
	if (symbol.size && !tsym_take_last_hex(&symbol, "+0x", &address->value) &&
	    !tsym_take_last_hex(&symbol, "+", &address->value))
		return NULL;
	struct tsym_span path = path_in(rest);
	if (!path.size ||
	    (!has_group && (!is_joined || (frame.starts_stack && !tsym_span_find(path, "/")))))
		return NULL;

	TSYM_TRY(tsym_log_keep(log, path, &frame.path));
	TSYM_TRY(tsym_log_keep(log, symbol, &frame.function));
	address->symbol = frame.function;
	frame.has_address = is_symbol(symbol); // a handler may have demangled it
	return tsym_log_add_frame(log, frame, tsym_span_end(line));
}

const struct tsym_log_layout tsym_layout_glibc = {
	.name = "glibc",
	.marks = { "0x" },
	.parse = parse,
};
