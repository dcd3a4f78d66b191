// Opens inputs, picks their readers, and keeps the machine in step with their records.
#include <inttypes.h>

#include "pipeline/parts.h"

#define MOST_OPEN_INPUTS 16

struct relay {
	struct tsym_session *session;
	struct tsym_sink sink;
};

static struct tsym_error *relay_record(void *context, const struct tsym_record *record)
{
	const struct relay *relay = context;
	struct tsym_session *session = relay->session;
	tsym_provenance_note_time(session->parts->provenance, record->time);
	if (TSYM_LIKELY(record->type == TSYM_RECORD_SAMPLE)) {
		session->profile->recorded_samples += record->sample.count;
		if (session->parts->start_time == TSYM_NO_TIME)
			session->parts->start_time = record->time;
	} else if (record->type == TSYM_RECORD_LOSS) {
		session->profile->loss.samples += record->loss.samples;
		session->profile->loss.throttles += record->loss.throttles;
	} else {
		TSYM_TRY(tsym_machine_apply(session->machine, record));
	}
	return tsym_emit(&relay->sink, record);
}

static void show_progress(void *context, const struct tsym_input *input, uint64_t done)
{
	const struct tsym_session *session = context;
	tsym_report_progress(session->config.reporter, "reading", done, input->file_size);
}

static struct tsym_error *run_reader(struct tsym_session *session,
				     const struct tsym_reader_format *format,
				     struct tsym_input *const *inputs, size_t count,
				     struct tsym_sink sink)
{
	const struct tsym_reporter *reporter = session->config.reporter;
	struct tsym_provenance *provenance;
	TSYM_TRY(
		tsym_profile_add_provenance(session->profile, inputs[0]->path ?: "-", &provenance));
	session->parts->provenance = provenance;
	struct tsym_reading reading = { .inputs = inputs,
					.input_count = count,
					.options = session->config.read,
					.profile = session->profile,
					.provenance = provenance,
					.sink = sink,
					.reporter = reporter,
					.pool = &session->pool };
	tsym_machine_set_provenance(session->machine, provenance);
	session->parts->format = format;
	session->parts->reading = &reading;
	struct tsym_error *err = format->read(&reading);
	session->parts->reading = NULL;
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

struct maps_owner {
	struct tsym_machine *machine;
	int32_t pid;
};

static struct tsym_error *apply_owned_mapping(void *context, const struct tsym_record *record)
{
	const struct maps_owner *owner = context;
	if (record->type != TSYM_RECORD_MAP)
		return NULL;
	struct tsym_record owned = *record;
	owned.pid = owned.tid = owner->pid;
	return tsym_machine_apply(owner->machine, &owned);
}

static struct tsym_error *read_maps(struct tsym_session *session,
				    const struct tsym_snapshot_maps *maps)
{
	const struct tsym_reader_format *format;
	TSYM_TRY(tsym_reader_format_named("maps", &format));
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(maps->path, &input));
	struct maps_owner owner = { session->machine, maps->pid };
	TSYM_TRY(run_reader(session, format, &input, 1,
			    (struct tsym_sink){ apply_owned_mapping, &owner }));
	session->parts->provenance->is_from_snapshot = !session->config.maps_count;
	return NULL;
}

// A process starts from the mappings that name no PID, so those are read last.
static struct tsym_error *read_given_maps(struct tsym_session *session, bool with_pid)
{
	TSYM_FOR_EACH (maps, &session->maps) {
		if ((maps->pid != TSYM_NO_PID) == with_pid)
			TSYM_TRY(read_maps(session, maps));
	}
	return NULL;
}

static struct tsym_error *start_machine(struct tsym_session *session)
{
	TSYM_TRY(tsym_session_reset_machine(session));
	TSYM_TRY(read_given_maps(session, true));
	TSYM_TRY(read_given_maps(session, false));
	tsym_machine_pin(session->machine);
	return NULL;
}

static struct tsym_error *open_trace(struct tsym_session *session, const char *path,
				     const struct tsym_reader_format **format_ret,
				     struct tsym_input **ret)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(path, &input));
	input->on_progress = show_progress;
	input->progress_context = session;
	if (session->config.format)
		TSYM_TRY(tsym_reader_format_named(session->config.format, format_ret));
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

struct tsym_error *tsym_session_read(struct tsym_session *session, struct tsym_paths inputs,
				     struct tsym_sink sink)
{
	struct relay relay = { session, sink };
	struct tsym_sink relayed = { relay_record, &relay };
	TSYM_SCOPED(joined) joined = { 0 };

	for (size_t i = 0; i < inputs.count; i++) {
		TSYM_AUTO(tsym_input) input = NULL;
		const struct tsym_reader_format *format = NULL;
		TSYM_TRY(open_trace(session, inputs.items[i], &format, &input));
		if (format->joins_inputs &&
		    (!joined.format || joined.format->read == format->read)) {
			joined.format = format;
			if (joined.inputs.count >= MOST_OPEN_INPUTS)
				tsym_input_park(input);
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&joined.inputs, TSYM_MOVE(input)));
		} else {
			TSYM_TRY(start_machine(session));
			TSYM_TRY(run_reader(session, format, &input, 1, relayed));
		}
	}
	if (!joined.format)
		return NULL;
	TSYM_TRY(start_machine(session));
	return run_reader(session, joined.format, joined.inputs.items, joined.inputs.count,
			  relayed);
}

struct tsym_error *tsym_session_selects(struct tsym_session *session,
					const struct tsym_record *record, bool *ret)
{
	const struct tsym_selection *selection = &session->config.selection;
	uint64_t start = session->parts->start_time;
	*ret = tsym_selection_has_time(selection, record->time, start ? start : record->time);
	if (!*ret || (selection->pid_count == 0 && selection->thread_count == 0))
		return NULL;

	bool is_sample = record->type == TSYM_RECORD_SAMPLE;
	struct tsym_span name = is_sample ? record->sample.thread_name : TSYM_SPAN("");
	uint32_t thread;
	TSYM_TRY(tsym_machine_thread(session->machine, record->pid, record->tid, name, &thread));
	*ret = tsym_selection_has_thread(selection, session->profile, thread);
	return NULL;
}
