// The maps that bpftrace prints. A stack in a key is a newline and then a frame on each line:
//
//     @name[key,
//         frame+12
//     , key]: 42
#include <limits.h>

#include "read/tracers/stack.h"

#define BUILD_ID_DIGITS 40

// A map that has stacks in its keys.
struct stack_map {
	struct tsym_tracer_reports reports;
	uint64_t gaps, runs; // as they were at its last entry
};

struct bpftrace {
	struct tsym_tracer_stack stack;
	struct tsym_buffer map; // the name of the entry's map, with its "@"
	bool in_entry;
	bool may_have_stack; // else the entry is of some other map, such as @start[tid]
	bool frames_have_marks;
	bool is_double_spaced;
	uint64_t histograms;
	uint64_t gaps, runs; // lines that part entries, and those of them that begin a run
	TSYM_VECTOR(struct stack_map) maps; // by event
};

// Removes "+12", or "+0xc" as older versions print it.
static bool take_offset(struct tsym_span *symbol)
{
	uint64_t offset;
	const char *plus = symbol->size ? memrchr(symbol->data, '+', symbol->size) : NULL;
	if (!plus || plus == symbol->data)
		return false;
	size_t name_size = (size_t)(plus - symbol->data);
	if (!tsym_parse_decimal(tsym_span_skip(*symbol, name_size + 1), &offset))
		return tsym_take_offset_suffix(symbol, &offset);
	symbol->size = name_size;
	return true;
}

static bool ends_in_offset(struct tsym_span text)
{
	size_t size = text.size;
	while (size && tsym_is_digit(text.data[size - 1]))
		size--;
	return size > 1 && size < text.size && text.data[size - 1] == '+';
}

// Removes "@FILE:LINE". Both the name and the path may hold an "@", as those of Go modules do.
static void take_source(struct tsym_span *text, struct tsym_named_line *line)
{
	struct tsym_named_line unused;
	if (ends_in_offset(*text) || !tsym_parse_source_line(*text, &unused))
		return;
	for (struct tsym_span source = *text; tsym_span_find(source, "@");) {
		tsym_span_take_until(&source, '@');
		struct tsym_span symbol = tsym_span_between(text->data, source.data - 1),
				 name = symbol;
		bool ends_in_digit =
			symbol.size && tsym_hex_digit(symbol.data[symbol.size - 1]) >= 0;
		if (line->inlined || (ends_in_digit && take_offset(&name))) {
			if (tsym_parse_source_line(source, line))
				*text = symbol;
			return;
		}
		if (source.size > PATH_MAX)
			source = tsym_span_skip(source, source.size - PATH_MAX);
	}
}

// "BUILD_ID 0xOFFSET"
static bool parse_place_in_build(struct tsym_span text, struct tsym_text_frame *frame)
{
	if (text.size <= BUILD_ID_DIGITS || text.data[BUILD_ID_DIGITS] != ' ')
		return false;
	struct tsym_span id = tsym_span_take_word(&text);
	struct tsym_build_id build_id;
	if (id.size != BUILD_ID_DIGITS || !tsym_build_id_parse(id, &build_id) ||
	    !tsym_parse_hex(tsym_span_trim(text), &frame->place))
		return false;
	frame->module = id;
	frame->place_kind = TSYM_PLACE_IN_BUILD;
	return true;
}

// "main+12", "0xADDRESS" or "[inlined] name@FILE:LINE"; in perf mode "ADDRESS main+12 (MODULE)"; in
// raw mode "ADDRESS". Returns whether the text has any of these marks of a frame.
static bool split_frame(struct tsym_span text, struct tsym_text_frame *frame)
{
	if (parse_place_in_build(text, frame))
		return true;
	if (tsym_tracer_parse_address(text, &frame->place)) {
		frame->place_kind = TSYM_PLACE_ADDRESS;
		frame->flags = tsym_is_kernel_address(frame->place) ? TSYM_LOCATION_KERNEL : 0;
		return true;
	}

	size_t size = text.size;
	tsym_tracer_frame_take_address(frame, &text);
	bool has_address = text.size < size, has_module = false;
	frame->line.inlined = tsym_span_take_prefix(&text, "[inlined] ") ||
			      tsym_span_take_suffix(&text, " (inlined)");
	struct tsym_span module;
	if (!frame->line.inlined && (has_module = tsym_take_module_suffix(&text, &module)) &&
	    !tsym_span_is(module, TSYM_UNKNOWN_NAME))
		frame->module = module;
	take_source(&text, &frame->line);
	bool has_offset = take_offset(&text);
	tsym_tracer_frame_set_symbol(frame, text);
	return has_offset || frame->line.inlined || (has_address && has_module) ||
	       frame->line.name.size == 0;
}

static struct tsym_text_frame parse_frame(struct tsym_span text)
{
	struct tsym_text_frame frame = { 0 };
	split_frame(text, &frame);
	return frame;
}

// Removes "@name[", and returns "@name".
static bool take_map_name(struct tsym_span *line, struct tsym_span *ret)
{
	if (!tsym_span_starts_with(*line, "@") || !tsym_span_find(*line, "["))
		return false;
	struct tsym_span rest = *line;
	*ret = tsym_span_take_until(&rest, '[');
	if (tsym_span_find(*ret, " ") || tsym_span_find(*ret, ":"))
		return false;
	*line = rest;
	return true;
}

// Removes "]: VALUE". The value of a histogram is on the lines below.
static bool take_entry_end(struct tsym_span *keys, struct tsym_span *value_ret)
{
	for (size_t i = keys->size; i-- > 0;) {
		*value_ret = tsym_span_skip(*keys, i);
		if (tsym_span_take_prefix(value_ret, "]:")) {
			*value_ret = tsym_span_trim(*value_ret);
			keys->size = i;
			return true;
		}
	}
	return false;
}

static bool continues_keys(struct tsym_span line)
{
	if (line.size == 0)
		return false;
	char first = line.data[0];
	return first == ',' || first == ']' || first == ')' || first == '}';
}

// Whether a stack may begin after these keys.
static bool awaits_stack(struct tsym_span keys)
{
	return keys.size == 0 || tsym_span_ends_with(keys, ",") || tsym_span_ends_with(keys, "(") ||
	       tsym_span_ends_with(keys, " =");
}

static bool take_field_name(struct tsym_span *key)
{
	struct tsym_span rest = *key;
	if (!tsym_span_starts_with(tsym_span_take_word(&rest), ".") ||
	    !tsym_span_is(tsym_span_take_word(&rest), "="))
		return false;
	*key = rest;
	return true;
}

// Removes what a tuple, "(a, b)", or a record, "{ .x = a, .y = b }", puts around a key. The
// brackets of a name such as "(sd-pam)" pair up within it, and stay.
static struct tsym_span bare_key(struct tsym_span key)
{
	ptrdiff_t open = 0;
	for (size_t i = 0; i < key.size; i++)
		open += (key.data[i] == '(') - (key.data[i] == ')');
	for (;;) {
		key = tsym_span_trim(key);
		if (open > 0 && tsym_span_take_prefix(&key, "("))
			open--;
		else if (open < 0 && tsym_span_take_suffix(&key, ")"))
			open++;
		else if (tsym_span_is(key, "}"))
			return tsym_span_head(key, 0);
		else if (!tsym_span_take_prefix(&key, "{ ") && !tsym_span_take_suffix(&key, " }") &&
			 !take_field_name(&key))
			return key;
	}
}

// An empty stack is an empty key.
static void add_keys(struct bpftrace *bpftrace, struct tsym_span keys)
{
	bpftrace->may_have_stack |=
		keys.size == 0 || tsym_span_ends_with(tsym_span_trim(keys), ",");
	while (keys.size) {
		struct tsym_span key = bare_key(tsym_span_take_until(&keys, ','));
		bpftrace->may_have_stack |= key.size == 0;
		tsym_tracer_stack_add_key(&bpftrace->stack, key);
	}
}

static struct tsym_error *add_row(struct bpftrace *bpftrace, uint32_t event, uint64_t count)
{
	while (bpftrace->maps.count <= event)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&bpftrace->maps, (struct stack_map){ 0 }));
	struct stack_map *map = &bpftrace->maps.items[event];
	enum tsym_row_gap gap = map->gaps == bpftrace->gaps ? TSYM_GAP_NONE : TSYM_GAP_TEXT;
	if (map->runs != bpftrace->runs)
		gap = TSYM_GAP_RUN;
	map->gaps = ++bpftrace->gaps; // an entry parts those of other maps
	map->runs = bpftrace->runs;
	return tsym_tracer_reports_add(&map->reports, gap,
				       tsym_tracer_stack_row(&bpftrace->stack, count));
}

static struct tsym_error *end_entry(struct bpftrace *bpftrace, struct tsym_span value)
{
	struct tsym_text_reader *text = bpftrace->stack.text;
	bpftrace->in_entry = false;
	uint64_t count;
	if (!bpftrace->may_have_stack || !tsym_parse_decimal(value, &count)) {
		tsym_tracer_stack_clear(&bpftrace->stack);
		bpftrace->gaps++;
		if (!bpftrace->may_have_stack)
			return NULL;
		bpftrace->histograms += value.size == 0;
		return value.size ? tsym_text_skip_line(text, "the value is not a count", value)
				  : NULL;
	}

	struct tsym_event event = { .name = tsym_buffer_text(&bpftrace->map), .unit = "samples" };
	TSYM_TRY_ALLOC(event.name);
	struct tsym_record record = tsym_text_sample(0, count);
	TSYM_TRY(tsym_profile_add_event(text->reading->profile, &event, &record.sample.event));
	TSYM_TRY(add_row(bpftrace, record.sample.event, count));
	return tsym_tracer_stack_emit(&bpftrace->stack, &record);
}

static struct tsym_error *take_keys(struct bpftrace *bpftrace, struct tsym_span line)
{
	struct tsym_span value;
	tsym_tracer_stack_end_part(&bpftrace->stack);
	bool ends = take_entry_end(&line, &value);
	add_keys(bpftrace, line);
	return ends ? end_entry(bpftrace, value) : NULL;
}

static struct tsym_error *begin_entry(struct bpftrace *bpftrace, struct tsym_span map,
				      struct tsym_span keys)
{
	tsym_tracer_stack_abandon(&bpftrace->stack);
	bpftrace->map.size = 0;
	tsym_put_span(&bpftrace->map, map);
	bpftrace->may_have_stack = false;
	bpftrace->in_entry = awaits_stack(keys);
	return take_keys(bpftrace, keys);
}

static struct tsym_error *take_stack_line(struct bpftrace *bpftrace, struct tsym_span line,
					  bool is_indented)
{
	struct tsym_tracer_stack *stack = &bpftrace->stack;
	if (tsym_span_is(line, "<unwind failure>")) {
		bpftrace->may_have_stack = true;
		stack->truncation = TSYM_TRUNCATION_IN_INPUT;
		return NULL;
	}
	struct tsym_text_frame frame = { 0 };
	bool has_marks = split_frame(line, &frame);
	bpftrace->frames_have_marks |= has_marks && frame.line.name.size;
	// People leave out the offsets, but then all of them.
	bool is_bare_name = is_indented && !bpftrace->frames_have_marks &&
			    !tsym_is_sentence(line) && !tsym_span_find(line, ": ");
	if (!has_marks && !is_bare_name && !tsym_tracer_is_elision(line))
		return tsym_text_skip_line(stack->text, "expected a frame", line);
	bpftrace->may_have_stack = true;
	return tsym_tracer_stack_add_frame(stack, line);
}

// A script may print anything.
static void take_text(struct bpftrace *bpftrace, struct tsym_span line)
{
	struct tsym_span keys = line, value;
	bpftrace->gaps += line.size || !bpftrace->is_double_spaced;
	bpftrace->runs += (tsym_span_starts_with(line, "Attaching ") ||
			   tsym_span_starts_with(line, "Attached ")) &&
			  tsym_span_find(line, " probe");
	if (continues_keys(line) && take_entry_end(&keys, &value))
		tsym_text_skip_line(bpftrace->stack.text, "this stack has no start", line);
}

static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct bpftrace *bpftrace = context;
	struct tsym_span map;
	bool is_indented = tsym_indent_of(line) > 0;
	line = tsym_span_trim(line);
	tsym_span_take_prefix(&line, "^C");
	if (bpftrace->in_entry && bpftrace->may_have_stack && ends_in_offset(line) &&
	    !continues_keys(line) && line.data[0] != '@') {
		bpftrace->frames_have_marks = true; // as most lines do
		return tsym_tracer_stack_add_frame(&bpftrace->stack, line);
	}
	bool is_loss;
	TSYM_TRY(tsym_tracer_take_loss(&bpftrace->stack.losses, bpftrace->stack.text, line,
				       &is_loss));
	if (is_loss)
		return NULL;
	if (take_map_name(&line, &map))
		return begin_entry(bpftrace, map, line);
	if (!bpftrace->in_entry)
		take_text(bpftrace, line);
	else if (line.size == 0)
		bpftrace->is_double_spaced = true;
	else
		return continues_keys(line) ? take_keys(bpftrace, line)
					    : take_stack_line(bpftrace, line, is_indented);
	return NULL;
}

static struct tsym_error *check_reports(struct bpftrace *bpftrace)
{
	const struct tsym_text_reader *text = bpftrace->stack.text;
	for (size_t i = 0; i < bpftrace->maps.count; i++) {
		struct tsym_tracer_reports *reports = &bpftrace->maps.items[i].reports;
		tsym_tracer_reports_finish(reports);
		if (reports->may_repeat)
			return tsym_error_input("%s: the map %s is printed more than once and no "
						"value in it falls, so each "
						"report may repeat the one before; keep only the "
						"last, or if the script "
						"clears the map, put each in a file of its own",
						text->bad.input_name,
						text->reading->profile->events.items[i].name);
	}
	return NULL;
}

static struct tsym_error *read_lines(struct bpftrace *bpftrace)
{
	static const char advice[] = "stacks whose values are histograms are not read; "
				     "use count() or sum()";
	struct tsym_text_reader *text = bpftrace->stack.text;
	TSYM_TRY(tsym_text_each_line(text, take_line, bpftrace));
	tsym_tracer_stack_abandon(&bpftrace->stack);
	tsym_text_finish(text);
	if (bpftrace->maps.count == 0)
		return tsym_error_input(
			"%s: %s", text->bad.input_name,
			bpftrace->histograms ? advice : "no map has kstack or ustack in its keys");
	if (bpftrace->histograms)
		tsym_report(text->reading->reporter, TSYM_WARNING, "%s: %s", text->bad.input_name,
			    advice);
	return check_reports(bpftrace);
}

static struct tsym_error *read_bpftrace(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(reading);
	struct bpftrace bpftrace = { .stack = { .text = &text,
						.parse = parse_frame,
						.depth_limit = TSYM_BPF_DEPTH_LIMIT } };
	struct tsym_error *err = read_lines(&bpftrace);
	tsym_tracer_stack_deinit(&bpftrace.stack);
	tsym_buffer_deinit(&bpftrace.map);
	TSYM_FOR_EACH (map, &bpftrace.maps)
		tsym_tracer_reports_deinit(&map->reports);
	TSYM_VECTOR_DEINIT(&bpftrace.maps);
	return err;
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	enum tsym_match match = TSYM_MATCH_NONE;
	bool in_entry = false;
	for (struct tsym_span text = head->text; text.size;) {
		struct tsym_span line = tsym_span_trim(tsym_span_take_until(&text, '\n'));
		struct tsym_span map, value;
		if (take_map_name(&line, &map)) {
			in_entry = !take_entry_end(&line, &value);
			match = in_entry ? match : TSYM_MATCH_POSSIBLE;
		} else if (in_entry && continues_keys(line) && take_entry_end(&line, &value)) {
			return TSYM_MATCH_CERTAIN;
		}
	}
	return match;
}

const struct tsym_reader_format tsym_reader_bpftrace = {
	.name = "bpftrace",
	.summary = "bpftrace maps that have kstack or ustack in their keys",
	.probe = probe,
	.read = read_bpftrace,
};
