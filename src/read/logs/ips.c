// Apple's crash reports as JSON: a line of header, then a body of many. Frames are rewritten where
// they stand, with the keys that macOS gives those that it has named.
//     "frames":[{"imageOffset":15941,"imageIndex":0}]
//     "usedImages":[{"base":4533051392,"size":16384,"uuid":"01d2a9d5-...","path":"/App"}]
#include <inttypes.h>

#include "codec/json.h"
#include "codec/json_load.h"
#include "read/logs/fields.h"
#include "read/logs/layout.h"
#include "read/macos/images.h"

struct ips {
	bool expects_body;
	bool repeats_text; // Console shows a report as text, and then as JSON
	bool is_open;
	int64_t depth; // of braces
	size_t start;  // in the passage
	uint64_t first_line;
};

struct body {
	struct tsym_log *log;
	struct tsym_span text;
	bool is_aside;
	struct tsym_macos_images images, sorted;
	// Lines are counted as far as this.
	const char *counted;
	uint64_t line_number;
};

static void body_deinit(struct body *body)
{
	TSYM_VECTOR_DEINIT(&body->images);
	TSYM_VECTOR_DEINIT(&body->sorted);
}

static void skip_space(struct tsym_span *text)
{
	while (text->size && strchr(" \t\r\n", text->data[0]))
		*text = tsym_span_skip(*text, 1);
}

static bool take_sign(struct tsym_span *text, const char *sign)
{
	skip_space(text);
	bool is_there = tsym_span_take_prefix(text, sign);
	skip_space(text);
	return is_there;
}

// Gives what follows the first such key, which is given with its quotes.
static bool find_value(struct tsym_span text, const char *key, struct tsym_span *ret)
{
	while (tsym_find_after(text, key, &text)) {
		if (take_sign(&text, ":")) {
			*ret = text;
			return true;
		}
	}
	return false;
}

// Removes one character, or one string with its quotes.
static struct tsym_span take_token(struct tsym_span *text)
{
	size_t size = 1;
	if (text->data[0] == '"') {
		while (size < text->size && text->data[size] != '"')
			size += text->data[size] == '\\' ? 2 : 1;
		size++;
	}
	struct tsym_span token = tsym_span_head(*text, size);
	*text = tsym_span_skip(*text, size);
	return token;
}

static int nesting_of(struct tsym_span token)
{
	return (token.data[0] == '{') - (token.data[0] == '}');
}

// Removes the next object of an array. It is empty at the array's end, or if it is cut off. Jansson
// does not say where a value lies, and refuses numbers as large as a signed pointer.
static struct tsym_span take_object(struct tsym_span *text)
{
	take_sign(text, ",");
	const char *start = text->data;
	int64_t depth = 0;
	while (text->size && (depth || text->data[0] == '{')) {
		if ((depth += nesting_of(take_token(text))) == 0)
			return tsym_span_between(start, text->data);
	}
	return (struct tsym_span){ 0 };
}

static bool find_number(struct tsym_span object, const char *key, uint64_t *ret)
{
	return find_value(object, key, &object) && tsym_take_decimal(&object, ret);
}

// Leaves `*ret` alone unless the value is a sound string.
static struct tsym_error *keep_string(struct tsym_log *log, struct tsym_span object,
				      const char *key, const char **ret)
{
	if (!find_value(object, key, &object) || !tsym_span_starts_with(object, "\""))
		return NULL;
	json_auto_t *value = NULL;
	struct tsym_error *err = tsym_json_load(take_token(&object), JSON_DECODE_ANY, &value);
	if (!err)
		return tsym_log_keep(log, tsym_span_of(json_string_value(value)), ret);
	if (err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_error_destroy(err);
	return NULL;
}

static struct tsym_error *read_images(struct body *body)
{
	struct tsym_span rest;
	if (!find_value(body->text, "\"usedImages\"", &rest) || !take_sign(&rest, "["))
		return NULL;
	for (struct tsym_span object; (object = take_object(&rest)).size;) {
		struct tsym_macos_image image = { 0 };
		const char *uuid = NULL, *path = NULL;
		TSYM_TRY(keep_string(body->log, object, "\"uuid\"", &uuid));
		TSYM_TRY(keep_string(body->log, object, "\"name\"", &path));
		TSYM_TRY(keep_string(body->log, object, "\"path\"", &path));
		tsym_uuid_parse(tsym_span_of(uuid), &image.uuid);
		image.path = tsym_span_of(path);
		find_number(object, "\"base\"", &image.start);
		if (find_number(object, "\"size\"", &image.end) && image.end)
			image.end += image.start;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&body->images, image) &&
			       (!image.end || TSYM_VECTOR_PUSH(&body->sorted, image)));
	}
	tsym_macos_images_sort(&body->sorted);
	return NULL;
}

// An address that macOS could not place, such as a signed one, is in an image with no UUID.
static void place_in_image(const struct body *body, uint64_t index, struct tsym_log_frame *frame)
{
	const struct tsym_macos_image *image = &body->images.items[index];
	uint64_t address = frame->address.runtime = image->start + frame->address.value;
	if (!image->uuid.size && !(image = tsym_macos_images_find(&body->sorted, 0, &address)))
		return;
	frame->address.value = address - image->start;
	frame->build_id = image->uuid;
	frame->path = image->path.data;
	frame->has_address = image->uuid.size && frame->path && !frame->file;
}

static struct tsym_error *read_frame(struct body *body, struct tsym_span object,
				     struct tsym_log_frame *frame)
{
	uint64_t index, line = 0;
	TSYM_TRY(keep_string(body->log, object, "\"symbol\"", &frame->function));
	TSYM_TRY(keep_string(body->log, object, "\"sourceFile\"", &frame->file));
	find_number(object, "\"sourceLine\"", &line);
	frame->source_line = (uint32_t)line;
	if (find_number(object, "\"imageOffset\"", &frame->address.value) &&
	    find_number(object, "\"imageIndex\"", &index) && index < body->images.count)
		place_in_image(body, index, frame);
	for (; body->counted < object.data; body->counted++)
		body->line_number += *body->counted == '\n';
	frame->line_number = body->line_number;
	return NULL;
}

// A thread's first frame is the running instruction, with those of the calls inlined there.
static struct tsym_error *read_stack(struct body *body, struct tsym_span *rest, bool is_thread,
				     bool is_first)
{
	bool is_exact = is_thread;
	uint64_t number = 0;
	for (struct tsym_span object, value; (object = take_object(rest)).size; number++) {
		struct tsym_log_frame frame = {
			.address.kind = is_exact ? TSYM_LOGGED_EXACT : TSYM_LOGGED_RETURN,
			.address_kind = TSYM_ADDRESS_IMAGE_OFFSET,
			.is_aside = body->is_aside,
			.starts_stack = number == 0,
			.number = number,
		};
		is_exact &= find_value(object, "\"inline\"", &value) &&
			    tsym_span_starts_with(value, "true");
		TSYM_TRY(read_frame(body, object, &frame));
		TSYM_TRY(tsym_log_add_held_frame(body->log, frame, object));
		body->log->frames.items[body->log->frames.count - 1].in_first_stack = is_first;
	}
	return NULL;
}

// Where an exception was thrown says more than the thread, which then aborts.
static struct tsym_error *read_stacks(struct body *body)
{
	struct tsym_span thrown;
	bool has_thrown = find_value(body->text, "\"lastExceptionBacktrace\"", &thrown) &&
			  take_sign(&thrown, "[") && tsym_span_starts_with(thrown, "{");
	uint64_t faulting = 0, thread = 0;
	find_number(body->text, "\"faultingThread\"", &faulting);
	for (struct tsym_span rest = body->text; rest.size;) {
		struct tsym_span token = take_token(&rest);
		bool is_thread = tsym_span_is(token, "\"frames\"");
		if ((!is_thread && !tsym_span_is(token, "\"lastExceptionBacktrace\"")) ||
		    !take_sign(&rest, ":") || !take_sign(&rest, "["))
			continue;
		TSYM_TRY(read_stack(body, &rest, is_thread,
				    !is_thread || (!has_thrown && thread == faulting)));
		thread += is_thread;
	}
	return NULL;
}

static struct tsym_error *finish(struct tsym_log *log, void *state, struct tsym_span text)
{
	struct ips *ips = state;
	if (!ips->is_open)
		return NULL;
	text = tsym_span_skip(text, ips->start);
	TSYM_SCOPED(body)
	body = { log, text, ips->repeats_text, .counted = text.data, ips->first_line };
	ips->is_open = ips->repeats_text = false;
	if (!tsym_span_find(text, "\"imageIndex\""))
		return NULL;
	TSYM_TRY(read_images(&body));
	tsym_log_end_report(log);
	return read_stacks(&body);
}

static bool is_header(struct tsym_span line)
{
	return tsym_span_starts_with(line, "{") && tsym_span_ends_with(line, "}") &&
	       tsym_span_find(line, "\"bug_type\"") && !tsym_span_find(line, "\"imageIndex\"");
}

static bool starts_body(const struct ips *ips, struct tsym_span line)
{
	struct tsym_span type;
	return (ips->expects_body && tsym_span_starts_with(line, "{")) ||
	       (find_value(line, "\"bug_type\"", &type) &&
		tsym_span_starts_with(type, "\"309\"")) ||
	       (tsym_span_find(line, "\"imageIndex\"") && tsym_span_find(line, "\"imageOffset\""));
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct ips *ips = state;
	line = tsym_span_trim_start(line);
	tsym_span_take_prefix(&line, "\xef\xbb\xbf");
	if (!line.size)
		return NULL;
	ips->repeats_text |= tsym_span_is(line, "Full Report");
	if (is_header(line)) {
		log->ends_passage = ips->is_open; // which was cut off
		ips->expects_body = log->has_taken_line = true;
		tsym_log_keep_open(log);
		return NULL;
	}
	if (!ips->is_open && starts_body(ips, line)) {
		ips->is_open = log->holds_passage = true;
		ips->depth = line.data[0] != '{';
		ips->start = tsym_log_held_size(log);
		ips->first_line = log->line_number;
	}
	ips->expects_body = false;
	if (!ips->is_open)
		return NULL;
	bool is_json = strchr("\"{}[],-0123456789tfn", line.data[0]);
	while (line.size)
		ips->depth += nesting_of(take_token(&line));
	log->has_taken_line = true;
	log->ends_passage = ips->depth <= 0 || !is_json;
	return NULL;
}

static void put_member(struct tsym_buffer *out, const char *key, struct tsym_span text)
{
	tsym_put_format(out, "\"%s\":", key);
	tsym_put_json_string(out, text);
	tsym_put_char(out, ',');
}

static void put_source(struct tsym_buffer *out, struct tsym_log_call call)
{
	if (!call.line)
		return;
	put_member(out, "sourceFile", call.file);
	tsym_put_format(out, "\"sourceLine\":%u,", call.line);
}

// Copies the members of a frame's object and its closing brace, but for those of its symbol.
static void put_place(struct tsym_buffer *out, struct tsym_span object)
{
	object = tsym_span_skip(tsym_span_head(object, object.size - 1), 1);
	for (const char *separator = ""; skip_space(&object), object.size;) {
		const char *start = object.data, *end = start;
		for (int64_t depth = 0; object.size && (depth || object.data[0] != ',');
		     skip_space(&object)) {
			struct tsym_span token = take_token(&object);
			depth +=
				nesting_of(token) + (token.data[0] == '[') - (token.data[0] == ']');
			end = object.data;
		}
		take_sign(&object, ",");
		struct tsym_span member = tsym_span_between(start, end);
		if (tsym_span_starts_with(member, "\"symbol") ||
		    tsym_span_starts_with(member, "\"sourceLine\""))
			continue;
		tsym_put_text(out, separator);
		tsym_put_span(out, member);
		separator = ",";
	}
	tsym_put_char(out, '}');
}

// macOS's own name for the same function is kept, since it demangles Swift.
static bool rewrite(struct tsym_buffer *out, const struct tsym_log_frame *frame,
		    const struct tsym_log_naming *naming)
{
	uint64_t offset;
	bool keeps_name = frame->function && frame->function[0] != '<' &&
			  find_number(naming->replaced, "\"symbolLocation\"", &offset) &&
			  offset == naming->offset;
	for (size_t i = 0; i < naming->count; i++) {
		bool is_inlined = i + 1 < naming->count;
		tsym_put_char(out, '{');
		put_member(out, "symbol",
			   keeps_name && !is_inlined ? tsym_span_of(frame->function)
						     : naming->calls[i].function);
		tsym_put_format(out, "\"symbolLocation\":%" PRIu64 ",%s", naming->offset,
				is_inlined ? "\"inline\":true," : "");
		put_source(out, naming->calls[i]);
		put_place(out, naming->replaced);
		tsym_put_text(out, is_inlined ? "," : "");
	}
	return true;
}

const struct tsym_log_layout tsym_layout_ips = {
	.name = "apple-ips",
	.marks = { "\"bug_type\"", "\"imageIndex\"", "Full Report" },
	.state_size = sizeof(struct ips),
	.parse = parse,
	.finish = finish,
	.rewrite = rewrite,
	.joins_stacks = true,
	.has_uuids = true,
};
