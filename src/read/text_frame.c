#include "read/text_frame.h"

#include "base/buffer.h"

static struct tsym_error *add_module(struct tsym_profile *profile, struct tsym_span path,
				     uint32_t *ret)
{
	if (path.size == 0) {
		*ret = TSYM_NO_MODULE;
		return NULL;
	}
	uint32_t string;
	TSYM_TRY(tsym_profile_add_string(profile, path, &string));
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_LABEL,
					 .path = tsym_profile_string(profile, string).data };
	return tsym_profile_add_module(profile, &spec, ret);
}

static void put_stand_in(struct tsym_buffer *out, const struct tsym_text_frame *frame)
{
	struct tsym_span module = tsym_span_basename(frame->module);
	if (frame->place_kind == TSYM_PLACE_OFFSET && module.size) {
		tsym_put_span(out, module);
		tsym_put_char(out, '+');
	}
	if (frame->place_kind != TSYM_PLACE_UNKNOWN) {
		tsym_put_text(out, "0x");
		tsym_put_hex(out, frame->place, 0);
	} else if (tsym_span_starts_with(module, "[")) {
		tsym_put_span(out, module);
	} else if (module.size) {
		tsym_put_format(out, "[%.*s]", TSYM_SPAN_ARGS(module));
	} else {
		tsym_put_text(out, TSYM_UNKNOWN_NAME);
	}
}

static struct tsym_error *add_place_in_build(struct tsym_profile *profile,
					     const struct tsym_text_frame *frame, uint32_t *ret)
{
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_FILE,
					 .address_kind = TSYM_ADDRESS_FILE_OFFSET,
					 .pid = TSYM_NO_PID };
	uint32_t module = TSYM_NO_MODULE;
	if (tsym_build_id_parse(frame->module, &spec.build_id)) {
		struct tsym_build_id_text name = tsym_build_id_hex(&spec.build_id);
		spec.path = name.text;
		TSYM_TRY(tsym_profile_add_module(profile, &spec, &module));
	}
	return tsym_profile_add_address(profile, module, frame->place, ret);
}

struct tsym_error *tsym_text_frame_add(struct tsym_profile *profile,
				       const struct tsym_text_frame *frame,
				       const struct tsym_named_line *inlined, size_t inlined_count,
				       uint32_t *ret)
{
	if (frame->place_kind == TSYM_PLACE_IN_BUILD)
		return add_place_in_build(profile, frame, ret);

	struct tsym_named_line own = frame->line;
	struct tsym_named_location named = { .lines = &own,
					     .line_count = 1,
					     .flags = frame->flags };
	TSYM_TRY(add_module(profile, frame->module, &named.module));

	TSYM_SCOPED(tsym_buffer) stand_in = { 0 };
	if (own.name.size == 0) {
		put_stand_in(&stand_in, frame);
		TSYM_TRY(tsym_buffer_check(&stand_in));
		own.name = tsym_buffer_span(&stand_in);
		named.is_stand_in = true;
		named.flags |= TSYM_LOCATION_VERBATIM;
	}

	TSYM_AUTO_FREE struct tsym_named_line *lines = NULL;
	if (inlined_count) {
		TSYM_TRY_ALLOC(lines = calloc(inlined_count + 1, sizeof(*lines)));
		memcpy(lines, inlined, inlined_count * sizeof(*lines));
		lines[inlined_count] = own;
		named.lines = lines;
		named.line_count += inlined_count;
	}
	return tsym_profile_add_named(profile, &named, ret);
}

struct tsym_error *tsym_text_frame_add_unknown(struct tsym_profile *profile, uint32_t *ret)
{
	return tsym_text_frame_add(profile, &(struct tsym_text_frame){ 0 }, NULL, 0, ret);
}

bool tsym_take_offset_suffix(struct tsym_span *text, uint64_t *ret)
{
	size_t size = text->size;
	while (size && tsym_hex_digit(text->data[size - 1]) >= 0)
		size--;
	struct tsym_span before = tsym_span_head(*text, size);
	if (!tsym_span_take_suffix(&before, "+0x") && !tsym_span_take_suffix(&before, "+0X"))
		return false;
	if (!tsym_parse_hex(tsym_span_skip(*text, size), ret))
		return false;
	*text = before;
	return true;
}

static bool opens_word(struct tsym_span text, size_t i)
{
	return text.data[i] == '(' && (i == 0 || tsym_is_blank(text.data[i - 1]));
}

// The bracket that opens the module, in a text that ends with ")". Returns `text.size` if none
// does.
static size_t find_module(struct tsym_span text)
{
	// Nearly all modules are "/path" or "[name]", and then their own brackets need not pair up.
	for (size_t i = text.size - 1; i-- > 0;) {
		if (opens_word(text, i) && (text.data[i + 1] == '/' || text.data[i + 1] == '['))
			return i;
	}
	size_t depth = 0;
	for (size_t i = text.size; i-- > 0;) {
		depth += text.data[i] == ')';
		if (text.data[i] == '(' && --depth == 0) {
			bool is_clone = tsym_span_starts_with(tsym_span_skip(text, i), "(.llvm.");
			return opens_word(text, i) && !is_clone ? i : text.size;
		}
	}
	return text.size;
}

bool tsym_take_module_suffix(struct tsym_span *text, struct tsym_span *ret)
{
	size_t open = tsym_span_ends_with(*text, ")") ? find_module(*text) : text->size;
	if (open == text->size)
		return false;
	*ret = tsym_span_skip(tsym_span_head(*text, text->size - 1), open + 1);
	*text = tsym_span_trim_end(tsym_span_head(*text, open));
	return true;
}

// async-profiler marks interpreted code with 0 and that of C1 with 1. A waker's frames have w.
bool tsym_take_frame_mark(struct tsym_span *text, struct tsym_text_frame *frame)
{
	if (tsym_span_take_suffix(text, "_[k]"))
		frame->flags |= TSYM_LOCATION_KERNEL;
	else if (tsym_span_take_suffix(text, "_[j]") || tsym_span_take_suffix(text, "_[1]"))
		frame->flags |= TSYM_LOCATION_JIT;
	else if (tsym_span_take_suffix(text, "_[i]"))
		frame->line.inlined = true;
	else
		return tsym_span_take_suffix(text, "_[0]") || tsym_span_take_suffix(text, "_[w]");
	return true;
}

struct tsym_span tsym_without_python_quotes(struct tsym_span text)
{
	struct tsym_span inside = text;
	if (tsym_span_take_prefix(&inside, "b'") && tsym_span_take_suffix(&inside, "'"))
		return inside;
	inside = text;
	bool is_quoted =
		tsym_span_take_prefix(&inside, "b\"") && tsym_span_take_suffix(&inside, "\"");
	return is_quoted ? inside : text;
}

struct tsym_span tsym_take_last_word(struct tsym_span *text)
{
	struct tsym_span trimmed = tsym_span_trim_end(*text);
	size_t start = trimmed.size;
	while (start && !tsym_is_blank(trimmed.data[start - 1]))
		start--;
	*text = tsym_span_trim_end(tsym_span_head(trimmed, start));
	return tsym_span_skip(trimmed, start);
}

bool tsym_parse_source_line(struct tsym_span text, struct tsym_named_line *line)
{
	const char *colon = text.size ? memrchr(text.data, ':', text.size) : NULL;
	if (!colon)
		return false;

	struct tsym_span file = tsym_span_between(text.data, colon);
	uint64_t number;
	if (!tsym_parse_decimal(tsym_span_skip(text, file.size + 1), &number) ||
	    number > UINT32_MAX)
		return false;
	if (file.size && !tsym_span_is(file, "??")) {
		line->file = file;
		line->number = (uint32_t)number;
	}
	return true;
}
