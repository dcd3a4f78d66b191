#include "cli/compat/llvm_answers.h"

#include <inttypes.h>

#include "codec/json.h"

struct answer {
	const struct tsym_llvm_options *options;
	struct tsym_batch_result result;
};

// There is always one, which may be empty.
static uint32_t frame_count(const struct answer *answer)
{
	return answer->options->no_inlines ? 1 : TSYM_MAX(answer->result.answer->frame_count, 1);
}

static const char *symbol_of(const struct answer *answer)
{
	const struct tsym_answer *found = answer->result.answer;
	return found->miss ? NULL : answer->result.frames[found->frame_count - 1].function;
}

// Without inlined calls, LLVM gives the innermost line under the outermost name.
static struct tsym_named_frame frame_at(const struct answer *answer, uint32_t depth)
{
	struct tsym_named_frame frame = { 0 };
	if (depth < answer->result.answer->frame_count)
		frame = answer->result.frames[depth];
	if (answer->options->no_inlines && answer->options->style != TSYM_STYLE_GNU)
		frame.function = symbol_of(answer);
	if (answer->options->functions == TSYM_FUNCTIONS_NONE)
		frame.function = NULL;
	return frame;
}

static bool has_start(const struct answer *answer, uint32_t depth)
{
	return symbol_of(answer) && depth + 1 == frame_count(answer);
}

static void put_fields(struct tsym_buffer *out, const struct answer *answer, uint32_t depth)
{
	struct tsym_named_frame frame = frame_at(answer, depth);
	tsym_put_text(out, "  Filename: ");
	tsym_put_shown(out, frame.file, "??");
	if (has_start(answer, depth))
		tsym_put_format(out, "\n  Function start address: 0x%" PRIx64,
				answer->result.answer->start);
	tsym_put_format(out, "\n  Line: %u\n  Column: %u\n", frame.line, frame.column);
	if (frame.discriminator)
		tsym_put_format(out, "  Discriminator: %u\n", frame.discriminator);
}

static void put_frame(struct tsym_buffer *out, const struct answer *answer, uint32_t depth)
{
	const struct tsym_llvm_options *options = answer->options;
	struct tsym_named_frame frame = frame_at(answer, depth);
	if (options->functions != TSYM_FUNCTIONS_NONE) {
		tsym_put_text(out, options->pretty && depth ? " (inlined by) " : "");
		tsym_put_shown(out, frame.function, "??");
		tsym_put_text(out, options->pretty ? " at " : "\n");
	}
	if (options->verbose) {
		put_fields(out, answer, depth);
		return;
	}
	tsym_put_shown(out, frame.file, "??");
	tsym_put_char(out, ':');
	tsym_put_decimal(out, frame.line);
	if (options->style == TSYM_STYLE_LLVM) {
		tsym_put_char(out, ':');
		tsym_put_decimal(out, frame.column);
	} else if (frame.discriminator) {
		tsym_put_format(out, " (discriminator %u)", frame.discriminator);
	}
	tsym_put_char(out, '\n');
}

static void put_text(struct tsym_buffer *out, const struct answer *answer,
		     const struct tsym_llvm_request *request)
{
	const struct tsym_answer *found = answer->result.answer;
	const char *symbol = symbol_of(answer);
	if (answer->options->addresses && request->has_address)
		tsym_put_format(out, "0x%" PRIx64 "%s", request->address,
				answer->options->pretty ? ": " : "\n");
	if (request->verb == TSYM_LLVM_FRAME) {
		tsym_put_text(out, "??\n");
	} else if (request->verb == TSYM_LLVM_DATA) {
		tsym_put_shown(out, symbol, "??");
		tsym_put_format(out, "\n%" PRIu64 " %u\n??:?\n", symbol ? found->start : 0,
				symbol ? found->size : 0);
	} else {
		for (uint32_t depth = 0; depth < frame_count(answer); depth++)
			put_frame(out, answer, depth);
	}
	if (answer->options->style == TSYM_STYLE_LLVM)
		tsym_put_char(out, '\n');
}

static void put_json_shown(struct tsym_json *json, const char *key, const char *shown)
{
	tsym_json_begin_value(json, key);
	tsym_put_shown(json->out, shown, "\"\"");
}

static void put_json_frames(struct tsym_json *json, const char *key, const struct answer *answer,
			    uint32_t count)
{
	tsym_json_begin_array(json, key);
	for (uint32_t depth = 0; depth < count; depth++) {
		struct tsym_named_frame frame = frame_at(answer, depth);
		tsym_json_begin_object(json, NULL);
		tsym_json_uint(json, "Column", frame.column);
		tsym_json_uint(json, "Discriminator", frame.discriminator);
		put_json_shown(json, "FileName", frame.file);
		put_json_shown(json, "FunctionName", frame.function);
		tsym_json_uint(json, "Line", frame.line);
		if (has_start(answer, depth))
			tsym_json_hex(json, "StartAddress", answer->result.answer->start);
		else
			tsym_json_string(json, "StartAddress", "");
		tsym_json_string(json, "StartFileName", "");
		tsym_json_uint(json, "StartLine", 0);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

static void put_json_data(struct tsym_json *json, const struct answer *answer)
{
	const char *symbol = symbol_of(answer);
	tsym_json_begin_object(json, "Data");
	put_json_shown(json, "Name", symbol);
	tsym_json_hex(json, "Size", symbol ? answer->result.answer->size : 0);
	tsym_json_hex(json, "Start", symbol ? answer->result.answer->start : 0);
	tsym_json_end_object(json);
}

static void put_json(struct tsym_buffer *out, const struct answer *answer,
		     const struct tsym_llvm_request *request)
{
	struct tsym_json json = { out };
	bool is_code = !request->error && request->verb == TSYM_LLVM_CODE;
	tsym_put_text(out, request->before);
	tsym_json_begin_object(&json, NULL);
	if (request->has_address)
		tsym_json_hex(&json, "Address", request->address);
	if (request->error) {
		tsym_json_begin_object(&json, "Error");
		tsym_json_string(&json, "Message", request->error);
		tsym_json_end_object(&json);
	} else if (request->verb == TSYM_LLVM_DATA) {
		put_json_data(&json, answer);
	} else if (request->verb == TSYM_LLVM_FRAME) {
		put_json_frames(&json, "Frame", answer, 0);
	} else if (request->symbol) {
		put_json_frames(&json, "Loc", answer, symbol_of(answer) ? frame_count(answer) : 0);
	}
	tsym_json_string(&json, "ModuleName", request->module);
	if (request->symbol)
		tsym_json_string(&json, "SymName", request->symbol);
	else if (is_code)
		put_json_frames(&json, "Symbol", answer, frame_count(answer));
	tsym_json_end_object(&json);
	tsym_put_text(out, request->after);
}

void tsym_put_llvm_answer(struct tsym_buffer *out, const struct tsym_llvm_options *options,
			  const struct tsym_llvm_request *request, struct tsym_batch_result result)
{
	(options->style == TSYM_STYLE_JSON ? put_json : put_text)(
		out, &(struct answer){ options, result }, request);
}
