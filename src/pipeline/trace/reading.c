// Opens inputs, picks their readers, and keeps the machine in step with their records.
#include <inttypes.h>

#include "model/chain_sums.h"
#include "pipeline/logs/placer.h"
#include "pipeline/trace/reading.h"
#include "pipeline/trace/resolver.h"
#include "pipeline/trace/unwinding.h"

#define MOST_OPEN_INPUTS 16

struct relay {
	struct tsym_loader *loader;
	struct tsym_sink sink;
};

static void note_start(struct tsym_loader *loader, uint64_t time)
{
	struct tsym_profile *profile = loader->profile;
	loader->state->start_time = time;
	if (time != TSYM_NO_TIME &&
	    (profile->start_time == TSYM_NO_TIME || time < profile->start_time))
		profile->start_time = time;
}

struct tsym_error *tsym_loader_follow(struct tsym_loader *loader, const struct tsym_record *record)
{
	tsym_provenance_note_time(loader->state->provenance, record->time);
	if (TSYM_LIKELY(record->type == TSYM_RECORD_SAMPLE)) {
		loader->profile->recorded_samples += record->sample.count;
		if (loader->state->start_time == TSYM_NO_TIME)
			note_start(loader, record->time);
	} else if (record->type == TSYM_RECORD_LOSS) {
		loader->profile->loss.samples += record->loss.samples;
		loader->profile->loss.throttles += record->loss.throttles;
	} else {
		// The first wait may begin long before the first sample.
		if (loader->state->start_time == TSYM_NO_TIME &&
		    loader->state->provenance->has_wait_stacks)
			note_start(loader, record->time);
		TSYM_TRY(tsym_machine_apply(loader->machine, record));
	}
	return NULL;
}

static struct tsym_error *relay_record(void *context, const struct tsym_record *record)
{
	const struct relay *relay = context;
	TSYM_TRY(tsym_loader_follow(relay->loader, record));
	return tsym_emit(&relay->sink, record);
}

static struct tsym_error *relay_end(void *context)
{
	const struct relay *relay = context;
	return relay->sink.end_input ? relay->sink.end_input(relay->sink.context) : NULL;
}

static void show_progress(void *context, const struct tsym_input *input, uint64_t done)
{
	const struct tsym_loader *loader = context;
	tsym_report_progress(loader->config.reporter, "reading", done, input->file_size);
}

static struct tsym_error *run_reader(struct tsym_loader *loader,
				     const struct tsym_reader_format *format,
				     struct tsym_input *const *inputs, size_t count,
				     struct tsym_sink sink)
{
	const struct tsym_reporter *reporter = loader->config.reporter;
	struct tsym_provenance *provenance;
	TSYM_TRY(tsym_profile_add_provenance(loader->profile, inputs[0]->path ?: "-", &provenance));
	loader->state->provenance = provenance;
	struct tsym_log_placing placing = tsym_placer_begin(loader->state->placer, provenance);
	struct tsym_reading reading = { .inputs = inputs,
					.input_count = count,
					.options = loader->config.read,
					.profile = loader->profile,
					.provenance = provenance,
					.sink = sink,
					.sums = loader->state->sums,
					.reporter = reporter,
					.pool = &loader->context->pool,
					.placing = &placing };
	struct tsym_forecaster forecaster;
	if (loader->state->unwinds_ahead) {
		TSYM_TRY(tsym_loader_create_unwinder(loader, &loader->state->unwinder));
		forecaster = tsym_unwinder_forecaster(loader->state->unwinder);
		reading.forecaster = &forecaster;
	}
	tsym_machine_set_provenance(loader->machine, provenance);
	if (reading.sums)
		tsym_chain_sums_begin_input(reading.sums, loader->machine, provenance);
	loader->state->format = format;
	loader->state->reading = &reading;
	struct tsym_error *err = format->read(&reading) ?: sink.end_input(sink.context);
	loader->state->reading = NULL;
	provenance->is_complete = true;
	tsym_report_progress(reporter, NULL, 0, 0);
	for (size_t i = 0; i < count; i++) {
		if (inputs[i]->is_cut_off)
			tsym_report(reporter, TSYM_DAMAGE,
				    "%s: the compressed data is cut off or damaged after %" PRIu64
				    " unpacked bytes",
				    inputs[i]->name, inputs[i]->offset + inputs[i]->window.size);
	}
	return err;
}

struct tsym_error *tsym_loader_reset_machine(struct tsym_loader *loader)
{
	struct tsym_loader_state *state = loader->state;
	tsym_unwinder_destroy(TSYM_MOVE(state->unwinder));
	tsym_resolver_forget_images(state->resolver);
	tsym_machine_destroy(TSYM_MOVE(loader->machine));
	state->start_time = TSYM_NO_TIME;
	return tsym_machine_create(loader->profile, &loader->machine);
}

static struct tsym_error *start_machine(struct tsym_loader *loader)
{
	if (!loader->state->has_given_maps)
		TSYM_TRY(tsym_processes_add_given(&loader->processes, loader->config.maps));
	loader->state->has_given_maps = true;
	TSYM_TRY(tsym_loader_reset_machine(loader));
	TSYM_TRY(tsym_processes_copy_to(&loader->processes, loader->machine));
	tsym_machine_pin(loader->machine);
	return NULL;
}

struct tsym_error *tsym_loader_list_traces(const struct tsym_loader *loader,
					   struct tsym_paths inputs, struct tsym_traces *traces)
{
	for (size_t i = 0; i < inputs.count; i++) {
		struct tsym_snapshot_trace trace = { inputs.items[i], inputs.items[i] };
		const struct tsym_snapshot *packed =
			tsym_snapshot_named(loader->context->snapshot, trace.name);
		if (!packed)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(traces, trace));
		else if (!tsym_snapshot_trace_at(packed, 0))
			return tsym_error_input("%s: the snapshot holds no trace", trace.name);
		for (size_t j = 0; packed && (trace.path = tsym_snapshot_trace_at(packed, j)); j++)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(traces, trace));
	}
	return NULL;
}

static struct tsym_error *open_trace(struct tsym_loader *loader, struct tsym_snapshot_trace trace,
				     const struct tsym_reader_format **format_ret,
				     struct tsym_input **ret)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(trace.path, &input));
	if (trace.path != trace.name)
		input->name = trace.name;
	input->on_progress = show_progress;
	input->progress_context = loader;
	if (loader->config.format)
		TSYM_TRY(tsym_reader_format_named(loader->config.format, format_ret));
	else
		TSYM_TRY(tsym_reader_format_detect(input, format_ret));
	*ret = TSYM_MOVE(input);
	return NULL;
}

// Inputs that are parts of one trace, held back until all of them are open.
struct joined {
	const struct tsym_reader_format *format;
	TSYM_VECTOR(struct tsym_input *) inputs;
};

static void joined_deinit(struct joined *joined)
{
	TSYM_FOR_EACH (input, &joined->inputs)
		tsym_input_destroy(*input);
	TSYM_VECTOR_DEINIT(&joined->inputs);
}

struct tsym_error *tsym_loader_read(struct tsym_loader *loader, struct tsym_paths inputs,
				    struct tsym_sink sink)
{
	struct relay relay = { loader, sink };
	struct tsym_sink relayed = { relay_record, &relay, relay_end };
	TSYM_SCOPED(joined) joined = { 0 };
	TSYM_AUTO_FREE struct tsym_traces traces = { 0 };
	TSYM_TRY(tsym_loader_list_traces(loader, inputs, &traces));
	TSYM_FOR_EACH (trace, &traces) {
		TSYM_AUTO(tsym_input) input = NULL;
		const struct tsym_reader_format *format = NULL;
		TSYM_TRY(open_trace(loader, *trace, &format, &input));
		if (format->joins_inputs &&
		    (!joined.format || joined.format->read == format->read)) {
			joined.format = format;
			if (joined.inputs.count >= MOST_OPEN_INPUTS)
				tsym_input_park(input);
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&joined.inputs, TSYM_MOVE(input)));
		} else {
			TSYM_TRY(start_machine(loader));
			TSYM_TRY(run_reader(loader, format, &input, 1, relayed));
		}
	}
	if (!joined.format)
		return NULL;
	TSYM_TRY(start_machine(loader));
	return run_reader(loader, joined.format, joined.inputs.items, joined.inputs.count, relayed);
}

struct tsym_error *tsym_loader_begin_live(struct tsym_loader *loader, struct tsym_reading *ret)
{
	TSYM_TRY(start_machine(loader));
	TSYM_TRY(tsym_profile_add_provenance(loader->profile, NULL, &loader->state->provenance));
	tsym_machine_set_provenance(loader->machine, loader->state->provenance);
	*ret = (struct tsym_reading){ .profile = loader->profile,
				      .provenance = loader->state->provenance,
				      .reporter = loader->config.reporter,
				      .pool = &loader->context->pool };
	return NULL;
}

bool tsym_loader_clip(const struct tsym_loader *loader, const struct tsym_record *record,
		      struct tsym_stretch *ret)
{
	bool lasts = record->type == TSYM_RECORD_SAMPLE &&
		     loader->profile->events.items[record->sample.event].is_duration;
	*ret = (struct tsym_stretch){ record->time, lasts ? record->sample.weight : 0 };
	return tsym_selection_clip(&loader->config.selection,
				   loader->state->start_time ?: record->time, &ret->time,
				   &ret->length);
}

struct tsym_error *tsym_loader_selects(struct tsym_loader *loader, const struct tsym_record *record,
				       bool *ret)
{
	const struct tsym_selection *selection = &loader->config.selection;
	bool is_sample = record->type == TSYM_RECORD_SAMPLE;
	struct tsym_stretch stretch;
	*ret = tsym_loader_clip(loader, record, &stretch);
	if (*ret && is_sample && selection->tag_count)
		TSYM_TRY(tsym_selection_has_tags(selection, record->sample.tags, ret));
	if (!*ret || (selection->pid_count == 0 && selection->thread_count == 0))
		return NULL;

	struct tsym_span name = is_sample ? record->sample.thread_name : TSYM_SPAN("");
	uint32_t thread;
	TSYM_TRY(tsym_machine_thread(loader->machine, record->pid, record->tid, name, &thread));
	*ret = tsym_selection_has_thread(selection, loader->profile, thread);
	return NULL;
}
