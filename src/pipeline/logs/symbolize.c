#include "pipeline/logs/symbolize.h"

#include <errno.h>
#include <inttypes.h>

#include "codec/json.h"
#include "codec/text.h"
#include "read/logs/layout.h"

struct pass {
	struct tsym_symbolizing *job;
	const char *input_name;
	struct tsym_log_placing placing;
	const struct tsym_log_passage *passage;
	const struct tsym_log_place *places;
	struct tsym_buffer name;
	TSYM_VECTOR(struct tsym_log_call) calls;
};

static void pass_deinit(struct pass *pass)
{
	tsym_buffer_deinit(&pass->name);
	TSYM_VECTOR_DEINIT(&pass->calls);
}

static struct tsym_error *module_at(const struct pass *pass, size_t index, struct tsym_module **ret)
{
	return tsym_module_table_get(pass->job->batch->table, pass->places[index].module, ret);
}

static struct tsym_error *ask(const struct pass *pass, size_t index)
{
	struct tsym_batch *batch = pass->job->batch;
	struct tsym_log_place place = pass->places[index];
	uint32_t group = TSYM_NO_ID;
	if (place.module && (!place.miss || !pass->passage->frames[index].address.symbol)) {
		struct tsym_module *module;
		TSYM_TRY(module_at(pass, index, &module));
		const struct tsym_module_spec *spec = tsym_module_spec(module);
		TSYM_TRY(tsym_batch_group(batch, module, spec->address_kind, spec->path, &group));
	}
	return tsym_batch_ask(batch, group, place.address);
}

static enum tsym_miss miss_at(const struct pass *pass, size_t index)
{
	if (pass->job->batch->slots.items[index].group == TSYM_NO_ID)
		return pass->places[index].miss;
	return tsym_batch_result(pass->job->batch, index).answer->miss;
}

static struct tsym_error *count(const struct pass *pass, size_t index)
{
	struct tsym_symbolizing *job = pass->job;
	enum tsym_miss miss = miss_at(pass, index);
	job->frames += pass->places[index].is_frame;
	if (!miss || !pass->places[index].is_frame || pass->passage->frames[index].function)
		return NULL;
	job->unnamed[miss]++;
	struct tsym_module *module = NULL;
	if (!job->first_unnamed && pass->places[index].module)
		TSYM_TRY(module_at(pass, index, &module));
	job->first_unnamed = job->first_unnamed ?: module;
	return NULL;
}

static void put_logged_name(struct pass *pass, struct tsym_buffer *out, const char *function,
			    tsym_escaper *escape)
{
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	tsym_put_function_name(&name, function, pass->job->batch->functions.style);
	escape(out, tsym_buffer_span(&name));
	out->failure = out->failure ?: name.failure;
}

static void put_call(struct tsym_buffer *out, struct tsym_batch_result result, uint32_t depth)
{
	const struct tsym_named_frame *call = &result.frames[depth];
	tsym_put_shown(out, call->function, "??");
	if (call->file && call->line) {
		tsym_put_char(out, ' ');
		tsym_put_shown(out, call->file, "");
		tsym_put_char(out, ':');
		tsym_put_decimal(out, call->line);
	}
	if (call->file && call->line && call->column) {
		tsym_put_char(out, ':');
		tsym_put_decimal(out, call->column);
	}
	if (depth + 1 < result.answer->frame_count)
		tsym_put_text(out, " (inlined)");
}

// How many calls there are to show. None if they would only repeat what the log says.
static uint32_t calls_at(const struct pass *pass, size_t index)
{
	const struct tsym_log_frame *frame = &pass->passage->frames[index];
	if (miss_at(pass, index))
		return 0;
	struct tsym_batch_result result = tsym_batch_result(pass->job->batch, index);
	bool is_known = frame->function && result.answer->frame_count == 1 &&
			!result.frames[0].line &&
			tsym_span_is(tsym_shown_span(result.frames[0].function), frame->function);
	return is_known ? 0 : result.answer->frame_count;
}

// Writes the text from `*done` to the end of the frame, with the calls from `first` to `end`.
static void put_frame(struct pass *pass, size_t index, uint32_t first, uint32_t end, size_t *done)
{
	const struct tsym_log_frame *frame = &pass->passage->frames[index];
	struct tsym_buffer *out = pass->job->out;
	pass->name.size = 0;
	for (uint32_t depth = first; depth < end; depth++) {
		if (depth > first)
			tsym_put_text(&pass->name, " <- ");
		put_call(&pass->name, tsym_batch_result(pass->job->batch, index), depth);
	}
	if (frame->is_aside && !frame->has_address && frame->function && frame->to > frame->from &&
	    !frame->layout->rewrite)
		put_logged_name(pass, &pass->name, frame->function, tsym_put_printable);
	if (!pass->name.size)
		return;
	tsym_put_span(out, tsym_span_skip(tsym_span_head(pass->passage->text, frame->from), *done));
	if (frame->layout->put_name) {
		frame->layout->put_name(out, frame, tsym_buffer_span(&pass->name));
	} else {
		tsym_put_text(out, " in ");
		tsym_put_span(out, tsym_buffer_span(&pass->name));
	}
	*done = frame->to;
}

// Returns false if the layout leaves the frame to put_frame().
static bool rewrite_frame(struct pass *pass, size_t index, uint32_t count, size_t *done)
{
	const struct tsym_log_frame *frame = &pass->passage->frames[index];
	if (!frame->layout->rewrite || !count)
		return false;
	if (!TSYM_VECTOR_RESIZE(&pass->calls, count)) {
		pass->name.failure = ENOMEM;
		return false;
	}
	struct tsym_batch_result result = tsym_batch_result(pass->job->batch, index);
	for (uint32_t i = 0; i < count; i++) {
		const struct tsym_named_frame *call = &result.frames[i];
		pass->calls.items[i] = (struct tsym_log_call){ tsym_shown_span(call->function),
							       tsym_shown_span(call->file),
							       call->file ? call->line : 0 };
	}
	uint64_t step = frame->address.value - pass->places[index].address;
	struct tsym_span text = pass->passage->text;
	struct tsym_log_naming naming = {
		pass->calls.items, count, result.answer->address - result.answer->start + step,
		tsym_span_skip(tsym_span_head(text, frame->to), frame->from)
	};
	pass->name.size = 0;
	if (!frame->layout->rewrite(&pass->name, frame, &naming))
		return false;
	tsym_put_span(pass->job->out, tsym_span_skip(tsym_span_head(text, frame->from), *done));
	tsym_put_span(pass->job->out, tsym_buffer_span(&pass->name));
	*done = frame->to;
	return true;
}

static bool has_own_line(const struct tsym_log_passage *passage, size_t index)
{
	const struct tsym_log_frame *frame = &passage->frames[index];
	return !frame->is_aside && (index == 0 || frame[-1].line_start != frame->line_start) &&
	       (index + 1 == passage->frame_count || frame[1].line_start != frame->line_start);
}

// A frame's line is repeated for each inlined call, so that each has the log's prefix.
static void write_text(struct pass *pass)
{
	const struct tsym_log_passage *passage = pass->passage;
	struct tsym_buffer *out = pass->job->out;
	size_t done = 0;
	for (size_t i = 0; i < passage->frame_count; i++) {
		const struct tsym_log_frame *frame = &passage->frames[i];
		uint32_t calls = calls_at(pass, i), depth = 0;
		if (rewrite_frame(pass, i, calls, &done))
			continue;
		for (; has_own_line(passage, i) && depth + 1 < calls; depth++) {
			put_frame(pass, i, depth, depth + 1, &done);
			struct tsym_span line = tsym_span_head(passage->text, frame->line_end);
			tsym_put_span(out, tsym_span_skip(line, done));
			if (!tsym_span_ends_with(line, "\n") && !tsym_span_ends_with(line, "\r"))
				tsym_put_char(out, '\n');
			done = frame->line_start;
		}
		put_frame(pass, i, depth, calls, &done);
	}
	tsym_put_span(out, tsym_span_skip(passage->text, done));
}

static void put_json_call(struct pass *pass, struct tsym_json *json, size_t index, uint32_t depth)
{
	const struct tsym_log_frame *frame = &pass->passage->frames[index];
	struct tsym_batch_result result = tsym_batch_result(pass->job->batch, index);
	enum tsym_miss miss = miss_at(pass, index);
	struct tsym_named_frame call = { .line = frame->source_line };
	if (!miss)
		call = result.frames[depth];
	tsym_json_begin_object(json, NULL);
	tsym_json_begin_value(json, "function");
	if (miss && frame->function)
		put_logged_name(pass, json->out, frame->function, tsym_put_json_string);
	else
		tsym_put_shown(json->out, call.function, "null");
	if (miss) {
		tsym_json_string(json, "file", frame->file);
	} else {
		tsym_json_begin_value(json, "file");
		tsym_put_shown(json->out, call.file, "null");
	}
	tsym_json_count(json, "line", call.line);
	tsym_json_count(json, "column", call.column);
	tsym_json_bool(json, "inlined", !miss && depth + 1 < result.answer->frame_count);
	tsym_json_string(json, "module", frame->path ?: tsym_shown_raw(result.module));
	const struct tsym_build_id *id = miss ? &frame->build_id : result.build_id;
	tsym_json_string(json, "build_id", id->size ? tsym_build_id_hex(id).text : NULL);
	if (frame->address.runtime || (frame->has_address && !frame->address.symbol))
		tsym_json_hex(json, "address", frame->address.runtime ?: frame->address.value);
	else
		tsym_json_string(json, "address", NULL);
	tsym_json_uint(json, "log_line", frame->line_number);
	if (frame->is_unreliable)
		tsym_json_bool(json, "unreliable", true);
	if (miss && !frame->function)
		tsym_json_string(json, "reason", tsym_miss_key(miss));
	tsym_json_end_object(json);
}

static void end_json_stack(struct tsym_json *json)
{
	tsym_json_end_array(json);
	tsym_json_end_object(json);
	tsym_json_end_line(json);
}

static void write_json(struct pass *pass)
{
	struct tsym_json json = { pass->job->out };
	uint64_t stack = 0;
	for (size_t i = 0; i < pass->passage->frame_count; i++) {
		const struct tsym_log_frame *frame = &pass->passage->frames[i];
		if (frame->is_aside || !pass->places[i].is_frame)
			continue;
		if (frame->stack != stack) {
			if (stack)
				end_json_stack(&json);
			stack = frame->stack;
			tsym_json_begin_object(&json, NULL);
			tsym_json_string(&json, "input", pass->input_name);
			tsym_json_string(&json, "layout", frame->layout->name);
			tsym_json_uint(&json, "report", frame->report);
			tsym_json_uint(&json, "stack", stack);
			tsym_json_begin_array(&json, "frames");
		}
		uint32_t calls =
			miss_at(pass, i)
				? 1
				: tsym_batch_result(pass->job->batch, i).answer->frame_count;
		for (uint32_t depth = 0; depth < calls; depth++)
			put_json_call(pass, &json, i, depth);
	}
	if (stack)
		end_json_stack(&json);
}

static struct tsym_error *accept_passage(void *context, const struct tsym_log_passage *passage)
{
	struct pass *pass = context;
	struct tsym_symbolizing *job = pass->job;
	pass->passage = passage;
	if (passage->frame_count) {
		TSYM_TRY(pass->placing.place(pass->placing.context, passage, &pass->places));
		tsym_batch_clear(job->batch);
		for (size_t i = 0; i < passage->frame_count; i++)
			TSYM_TRY(ask(pass, i));
		TSYM_TRY(tsym_batch_name(job->batch));
		for (size_t i = 0; i < passage->frame_count; i++)
			TSYM_TRY(count(pass, i));
	}
	(job->as_json ? write_json : write_text)(pass);
	TSYM_TRY(tsym_buffer_check(&pass->name));
	return job->out->failure && job->output ? tsym_output_flush(job->output)
						: tsym_buffer_check(job->out);
}

static struct tsym_error *flush(void *context)
{
	const struct pass *pass = context;
	return pass->job->output ? tsym_output_flush(pass->job->output) : NULL;
}

struct tsym_error *tsym_symbolize(struct tsym_symbolizing *job, struct tsym_input *input)
{
	const struct tsym_module_table *table = job->batch->table;
	struct tsym_provenance *provenance;
	TSYM_TRY(tsym_profile_add_provenance(table->profile, input->path ?: "-", &provenance));
	provenance->is_complete = true;
	TSYM_SCOPED(pass) pass = { job, input->name, tsym_placer_begin(job->placer, provenance) };
	struct tsym_log_scan scan = { .strings = &table->profile->strings,
				      .has_address_space = pass.placing.has_address_space,
				      .is_impatient = true,
				      .accept = accept_passage,
				      .before_waiting = flush,
				      .context = &pass };
	TSYM_TRY(tsym_log_scan_input(&scan, input));
	if (input->is_cut_off)
		tsym_report(table->reporter, TSYM_DAMAGE,
			    "%s: the compressed data is cut off or damaged after %" PRIu64
			    " unpacked bytes",
			    input->name, input->offset + input->window.size);
	return NULL;
}
