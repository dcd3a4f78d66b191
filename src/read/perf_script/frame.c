#include "read/perf_script/frame.h"

#include "read/text_frame.h"

#define INLINED " (inlined)"
#define BRANCH_FLAGS "/-/-/" // neither in a transaction nor aborted

// The text of a frame is a prefix, then each line after a newline. A source line is marked by a
// tab.
#define SOURCE_MARK "\t"

// Call chains hold file offsets in some versions of perf, and runtime addresses in others.
// Libraries are loaded above this limit, and few files are larger.
#define LARGEST_OFFSET (UINT64_C(1) << 30)

// What the location depends on besides the lines. The address of a named frame is left out, as it
// would only make equal frames differ.
struct prefix {
	uint64_t unnamed_address;
	uint32_t is_kernel_address, is_in_chain;
};

typedef TSYM_VECTOR(struct tsym_named_line) line_vector;

bool tsym_script_line_parse(struct tsym_span text, struct tsym_script_line *ret)
{
	tsym_span_take_prefix(&text, "\t");
	while (tsym_span_take_prefix(&text, "    "))
		continue;
	text = tsym_span_trim(text);
	if (!tsym_take_hex(&text, &ret->address) || (text.size && !tsym_is_blank(text.data[0])))
		return false;
	ret->symbol = tsym_span_trim_start(text);
	ret->is_in_chain = true;
	return true;
}

// The blank before the first "(/path" or "([name", or NULL.
static const char *find_module(struct tsym_span symbol)
{
	const char *path = tsym_span_find(symbol, " (/"), *name = tsym_span_find(symbol, " ([");
	return path && name ? TSYM_MIN(path, name) : path ?: name;
}

bool tsym_script_line_has_module(const struct tsym_script_line *line)
{
	return tsym_span_ends_with(line->symbol, ")") && find_module(line->symbol);
}

static struct tsym_span cut_after_module(struct tsym_span symbol, const char *module)
{
	const char *end = symbol.data + symbol.size;
	size_t depth = 0;
	for (const char *next = module; next < end; next++) {
		depth += *next == '(';
		// A JIT's name can have a path in brackets too, before the module.
		if (*next == ')' && depth && --depth == 0 &&
		    !tsym_span_starts_with(tsym_span_between(next, end), ") ("))
			return tsym_span_between(symbol.data, next + 1);
	}
	return symbol;
}

// "4K", "2M" or "N/A"
static bool is_page_size(struct tsym_span word)
{
	uint64_t size;
	return tsym_span_is(word, "N/A") || (tsym_take_decimal(&word, &size) && word.size == 1 &&
					     word.data[0] && strchr("BKMG", word.data[0]));
}

// A sample on one line may go on after its frame, with registers, instructions, branches, a
// physical address and page sizes.
static struct tsym_span drop_later_columns(struct tsym_span symbol)
{
	static const char *const starts[] = { " => ", " ABI:",	" ilen: ", " insn: ",
					      "\t",   " IPC: ", ") 0x",	   "   " };
	for (size_t i = 0; i < TSYM_COUNT_OF(starts); i++) {
		const char *start = tsym_span_find(symbol, starts[i]);
		if (start)
			symbol = tsym_span_between(symbol.data, start + (*start == ')'));
	}
	symbol = tsym_span_trim_end(symbol);
	const char *module = find_module(symbol);
	if (module && (!tsym_span_ends_with(symbol, ")") || tsym_span_find(symbol, BRANCH_FLAGS)))
		return cut_after_module(symbol, module);

	const char *branches = tsym_span_find(symbol, "/0x") ? tsym_span_find(symbol, " 0x") : NULL;
	if (branches)
		return tsym_span_between(symbol.data, branches);
	for (struct tsym_span rest = symbol; is_page_size(tsym_take_last_word(&rest)) && rest.size;)
		symbol = rest;
	return symbol;
}

static bool is_kernel_image(struct tsym_span path)
{
	struct tsym_span name = tsym_span_basename(path);
	return tsym_span_starts_with(name, "[kernel.") || tsym_span_starts_with(name, "[kernel]") ||
	       tsym_span_is(name, "kcore") || tsym_span_is(name, "kallsyms");
}

static bool is_kernel_module(struct tsym_span path)
{
	struct tsym_span name = tsym_span_basename(path);
	return tsym_span_starts_with(name, "vmlinux") ||
	       tsym_span_starts_with(name, "[guest.kernel") ||
	       tsym_span_starts_with(path, "bpf_prog_") ||
	       tsym_span_starts_with(path, "bpf_trampoline_") || tsym_span_ends_with(name, ".ko") ||
	       tsym_span_find(name, ".ko.");
}

static bool is_jit_module(struct tsym_span path)
{
	struct tsym_span name = tsym_span_basename(path);
	return (tsym_span_starts_with(name, "perf-") && tsym_span_ends_with(name, ".map")) ||
	       (tsym_span_starts_with(name, "jitted-") && tsym_span_ends_with(name, ".so")) ||
	       tsym_span_starts_with(name, "[JIT] tid ") || tsym_span_is(name, "[JIT app cache]") ||
	       tsym_span_is(name, "[JIT zygote cache]") || tsym_span_find(name, "jit_app_cache") ||
	       tsym_span_find(name, "jit_zygote_cache");
}

// Memory with no file has no offsets.
static bool is_anonymous(struct tsym_span path)
{
	return tsym_span_is(path, "//anon") || tsym_span_starts_with(path, "[anon") ||
	       tsym_span_is(path, "[heap]") || tsym_span_starts_with(path, "[stack") ||
	       tsym_span_is(path, "/anon_hugepage") || tsym_span_is(path, "/dev/zero");
}

static void parse_module(struct tsym_span module, struct tsym_text_frame *frame)
{
	module = tsym_span_trim_end(module);
	if (tsym_take_offset_suffix(&module, &frame->place)) // -F +dsoff
		frame->place_kind = TSYM_PLACE_OFFSET;
	tsym_span_take_suffix(&module, " (deleted)");
	if (is_kernel_image(module) || is_kernel_module(module))
		frame->flags |= TSYM_LOCATION_KERNEL;
	if (is_jit_module(module))
		frame->flags |= TSYM_LOCATION_JIT;

	if (is_kernel_image(module))
		frame->module = TSYM_SPAN("[kernel]");
	else if (tsym_span_starts_with(tsym_span_basename(module),
				       "perf-vdso")) // perf's copy of it
		frame->module = TSYM_SPAN("[vdso]");
	else if (!tsym_span_is(module, TSYM_UNKNOWN_NAME) && !tsym_span_is(module, "unknown"))
		frame->module = module;
}

static bool may_be_offset(const struct tsym_text_frame *frame, uint64_t place)
{
	return frame->module.size && place < LARGEST_OFFSET &&
	       !(frame->flags & TSYM_LOCATION_JIT) && !is_anonymous(frame->module);
}

// In place of a name, simpleperf prints "FILE[+1f]" and perf may print "[0x1f]".
static bool parse_place(struct tsym_span symbol, struct tsym_text_frame *frame)
{
	const char *open =
		tsym_span_take_suffix(&symbol, "]") ? memrchr(symbol.data, '[', symbol.size) : NULL;
	if (!open)
		return false;
	struct tsym_span digits = tsym_span_between(open + 1, symbol.data + symbol.size);
	bool is_marked = open == symbol.data ? tsym_span_starts_with(digits, "0x")
					     : tsym_span_take_prefix(&digits, "+");
	uint64_t place;
	if (!is_marked || !tsym_parse_hex(digits, &place))
		return false;
	if (may_be_offset(frame, place)) {
		frame->place_kind = TSYM_PLACE_OFFSET;
		frame->place = place;
	}
	return true;
}

// simpleperf leaves the " [module]" of kallsyms on a name.
static void take_kernel_module(struct tsym_span *symbol, struct tsym_text_frame *frame)
{
	const char *blank =
		tsym_span_ends_with(*symbol, "]") ? tsym_span_find(*symbol, " [") : NULL;
	if (!blank)
		return;
	frame->module = tsym_span_between(blank + 1, symbol->data + symbol->size);
	*symbol = tsym_span_between(symbol->data, blank);
}

// A runtime address is kept only where it is all there is: it differs from process to process.
static void place_unnamed(const struct prefix *prefix, bool has_columns,
			  struct tsym_text_frame *frame)
{
	if (frame->place_kind != TSYM_PLACE_UNKNOWN)
		return;
	frame->place = prefix->unnamed_address;
	if (!has_columns)
		frame->place_kind = TSYM_PLACE_ADDRESS;
	else if (prefix->is_in_chain && may_be_offset(frame, frame->place))
		frame->place_kind = TSYM_PLACE_OFFSET;
}

// "memcpy@@GLIBC_2.14" is "memcpy" when it is named from a binary. "memcpy@plt" is another
// function.
static struct tsym_span drop_version(struct tsym_span symbol)
{
	struct tsym_span version = symbol;
	struct tsym_span name = tsym_span_take_until(&version, '@');
	tsym_span_take_prefix(&version, "@");
	bool is_version = version.size && version.data[0] >= 'A' && version.data[0] <= 'Z' &&
			  !tsym_span_find(symbol, " ");
	return is_version && name.size ? name : symbol;
}

static struct tsym_text_frame parse_symbol(const struct prefix *prefix, struct tsym_span symbol)
{
	struct tsym_text_frame frame = { .flags = prefix->is_kernel_address ? TSYM_LOCATION_KERNEL
									    : 0 };
	if (!prefix->is_in_chain)
		symbol = drop_later_columns(symbol);
	bool has_columns = symbol.size > 0;
	struct tsym_span module = { 0 };
	bool may_have_module = !tsym_span_take_suffix(&symbol, INLINED) || find_module(symbol);
	if (may_have_module && tsym_take_module_suffix(&symbol, &module))
		parse_module(module, &frame);
	if (tsym_span_is(frame.module, "[kernel]"))
		take_kernel_module(&symbol, &frame);

	if (!symbol.size || tsym_span_is(symbol, TSYM_UNKNOWN_NAME) ||
	    tsym_span_is(module, "unknown"))
		place_unnamed(prefix, has_columns, &frame);
	else if (!parse_place(symbol, &frame))
		frame.line.name = frame.flags & TSYM_LOCATION_JIT ? symbol : drop_version(symbol);
	return frame;
}

static void parse_source(struct tsym_span text, struct tsym_named_line *line)
{
	tsym_span_take_suffix(&text, INLINED);
	const char *remark = tsym_span_find(text, " (discriminator ");
	tsym_parse_source_line(remark ? tsym_span_between(text.data, remark) : text, line);
}

bool tsym_script_is_source(struct tsym_span line)
{
	struct tsym_span rest = line, word = tsym_span_take_word(&rest);
	uint64_t number;
	if (tsym_parse_hex(word, &number))
		return false;
	rest = tsym_span_trim(rest);
	if (tsym_span_ends_with(line, INLINED))
		return true;
	if (rest.size && !tsym_span_starts_with(rest, "(discriminator "))
		return false;
	// With no line, perf prints "MODULE[OFFSET]".
	struct tsym_named_line unused;
	return tsym_parse_source_line(word, &unused) ||
	       (tsym_span_ends_with(word, "]") && tsym_span_find(tsym_span_skip(word, 1), "["));
}

// Java's perf-map-agent writes inlined calls as "Lcaller;::a->Lcallee;::b".
static bool split_java_calls(struct tsym_named_line *line, line_vector *inlined)
{
	for (size_t i = line->name.size; i-- > 0;) {
		struct tsym_span callee = tsym_span_skip(line->name, i);
		if (!tsym_span_take_prefix(&callee, "->") || !tsym_span_find(callee, "::"))
			continue;
		line->name.size = i;
		if (!TSYM_VECTOR_PUSH(inlined, (struct tsym_named_line){ callee, .inlined = true }))
			return false;
	}
	return true;
}

// perf also says "(inlined)" of a function whose symbol and debug names differ. It is then the last
// line of its address, and so is not taken for an inlined call here.
static struct tsym_error *add_location(const struct tsym_text_reader *reader, struct tsym_span text,
				       uint32_t *ret)
{
	struct prefix prefix;
	memcpy(&prefix, text.data, sizeof(prefix));
	text = tsym_span_skip(text, sizeof(prefix) + 1);

	TSYM_AUTO_FREE line_vector inlined = { 0 };
	struct tsym_text_frame frame = parse_symbol(&prefix, tsym_span_take_until(&text, '\n'));
	while (text.size) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		if (tsym_span_take_prefix(&line, SOURCE_MARK)) {
			parse_source(line, &frame.line);
			continue;
		}
		frame.line.inlined = true;
		if (frame.line.name.size == 0)
			frame.line.name = TSYM_SPAN(TSYM_UNKNOWN_NAME);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&inlined, frame.line));
		frame = parse_symbol(&prefix, line);
	}
	if (!prefix.is_in_chain && tsym_span_find(frame.line.name, BRANCH_FLAGS))
		return tsym_text_refuse(reader,
					"nothing shows where the sample's function ends and its "
					"branches begin; list it with perf script -F +dso");
	if (frame.flags & TSYM_LOCATION_JIT)
		TSYM_TRY_ALLOC(split_java_calls(&frame.line, &inlined));
	return tsym_text_frame_add(reader->reading->profile, &frame, inlined.items, inlined.count,
				   ret);
}

struct tsym_error *tsym_script_frame_push(struct tsym_script_frame *frame,
					  struct tsym_text_reader *text)
{
	if (TSYM_UNLIKELY(frame->text.failure))
		return tsym_buffer_check(&frame->text);
	if (tsym_script_frame_is_empty(frame))
		return NULL;

	struct tsym_span key = tsym_buffer_span(&frame->text);
	frame->text.size = 0;
	uint32_t location = tsym_location_cache_find(&text->cache, key);
	if (TSYM_UNLIKELY(location == TSYM_NO_ID)) {
		TSYM_TRY(add_location(text, key, &location));
		TSYM_TRY(tsym_location_cache_put(&text->cache, key, location));
	}
	return tsym_text_push_frame(text, location);
}

// Its name is missing, or "[unknown]", or the module comes first.
static bool may_be_unnamed(struct tsym_span symbol)
{
	return symbol.size == 0 || symbol.data[0] == '[' ||
	       (symbol.data[0] == '(' && !tsym_span_starts_with(symbol, "(anonymous"));
}

// Leaves out the "+0x1f" after the name, so that all places in a function have one text.
static void put_without_offset(struct tsym_buffer *out, struct tsym_span symbol)
{
	for (struct tsym_span rest = symbol; rest.size;) {
		tsym_span_take_until(&rest, '+');
		if (rest.size < 3 || rest.data[0] != '0' || (rest.data[1] | 0x20) != 'x')
			continue;
		size_t size = 2;
		while (size < rest.size && tsym_hex_digit(rest.data[size]) >= 0)
			size++;
		if (size == rest.size || rest.data[size] == ' ') {
			tsym_put_span(out, tsym_span_between(symbol.data, rest.data - 1));
			tsym_put_span(out, tsym_span_skip(rest, size));
			return;
		}
	}
	tsym_put_span(out, symbol);
}

bool tsym_script_frame_is_complete(const struct tsym_script_frame *frame)
{
	return frame->text.size && !tsym_span_ends_with(tsym_buffer_span(&frame->text), INLINED);
}

struct tsym_error *tsym_script_frame_add_line(struct tsym_script_frame *frame,
					      struct tsym_text_reader *text,
					      const struct tsym_script_line *line)
{
	bool is_caller_of_inlined = line->address == frame->address && frame->text.size &&
				    frame->text.size < TSYM_LONGEST_LINE &&
				    !tsym_script_frame_is_complete(frame);
	if (!is_caller_of_inlined) {
		TSYM_TRY(tsym_script_frame_push(frame, text));
		struct prefix prefix = { may_be_unnamed(line->symbol) ? line->address : 0,
					 tsym_is_kernel_address(line->address), line->is_in_chain };
		tsym_put_span(&frame->text, TSYM_BYTES_OF(prefix));
		frame->address = line->address;
	}
	tsym_put_char(&frame->text, '\n');
	put_without_offset(&frame->text, line->symbol);
	return NULL;
}

void tsym_script_frame_add_source(struct tsym_script_frame *frame, struct tsym_span line)
{
	line = tsym_span_trim(line);
	bool is_marked_above =
		!tsym_script_frame_is_complete(frame) && !tsym_span_ends_with(line, INLINED);
	tsym_put_text(&frame->text, "\n" SOURCE_MARK);
	tsym_put_span(&frame->text, line);
	if (is_marked_above)
		tsym_put_text(&frame->text, INLINED);
}
