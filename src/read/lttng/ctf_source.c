#include "read/lttng/ctf_source.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/format.h"
#include "read/lttng/ctf_damage.h"
#include "read/lttng/ctf_fields.h"
#include "read/lttng/ctf_search.h"

#define MOST_OPEN_FILES 1024 // which also bounds the memory of the library
#define LONGEST_BOOT_ID 64
// A batch is 15 messages. But for an array, the library first makes as many fields as its length
// says, which in a damaged event can be billions.
#define SECONDS_FOR_BATCH 2
#define SECONDS_TO_LOAD 10
#define BYTES_OPENED_PER_SECOND (4 << 20) // at the very least; it may visit every packet

// One trace. Each has a graph of its own, so that a damaged one does not end the others.
struct ctf_source {
	struct tsym_lttng_source base;
	const struct tsym_reading *reading;
	const struct tsym_ctf_library *bt;
	char *path;
	char *subject; // of guarded calls
	struct tsym_ctf_summary summary;
	unsigned seconds_to_open;
	struct tsym_ctf_remains *remains; // if set, it is read in place of `path`
	bt_graph *graph;
	struct tsym_ctf_decoder decoder;
	uint64_t event_count;

	// The latest batch. Its references are released when the next is needed.
	bt_message_array_const messages;
	uint64_t message_count, next_message;

	// With per-process buffers, the trace itself says whose events these are.
	struct tsym_lttng_fields owner;
};

static bt_graph_simple_sink_component_consume_func_status take_batch(bt_message_iterator *iterator,
								     void *context)
{
	struct ctf_source *ctf = context;
	uint64_t count = 0;
	bt_message_iterator_next_status status =
		ctf->bt->message_iterator_next(iterator, &ctf->messages, &count);
	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		ctf->message_count = count;
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
	}
	return status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END
		       ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
		       : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
}

static void release_batch(struct ctf_source *ctf)
{
	for (uint64_t i = 0; i < ctf->message_count; i++)
		ctf->bt->message_put_ref(ctf->messages[i]);
	ctf->message_count = ctf->next_message = 0;
}

static bool add_reader(struct ctf_source *ctf, const bt_component_source **ret)
{
	const struct tsym_ctf_library *bt = ctf->bt;
	const char *path = ctf->remains ? ctf->remains->path : ctf->path;
	bt_value *parameters = bt->value_map_create(), *inputs;
	if (!parameters)
		return false;
	bool added = bt->value_map_insert_empty_array_entry(parameters, "inputs", &inputs) == 0 &&
		     bt->value_array_append_string_element(inputs, path) == 0 &&
		     bt->graph_add_source_component(ctf->graph, bt->reader, "reader", parameters,
						    BT_LOGGING_LEVEL_NONE, ret) == 0;
	bt->value_put_ref(parameters);
	return added;
}

// The streams of the trace -> a muxer, which orders them by time -> take_batch().
static bool connect_graph(struct ctf_source *ctf)
{
	const struct tsym_ctf_library *bt = ctf->bt;
	const bt_component_source *reader;
	const bt_component_filter *muxer;
	const bt_component_sink *sink;
	ctf->graph = bt->graph_create(ctf->summary.is_ctf_2); // the version of its message protocol
	if (!ctf->graph || !add_reader(ctf, &reader) ||
	    bt->graph_add_filter_component(ctf->graph, bt->muxer, "muxer", NULL,
					   BT_LOGGING_LEVEL_NONE, &muxer) != 0 ||
	    bt->graph_add_simple_sink_component(ctf->graph, "sink", NULL, take_batch, NULL, ctf,
						&sink) != 0)
		return false;

	for (uint64_t i = 0; i < bt->component_source_get_output_port_count(reader); i++) {
		// The muxer gains a port whenever one is connected.
		if (bt->graph_connect_ports(
			    ctf->graph,
			    bt->component_source_borrow_output_port_by_index_const(reader, i),
			    bt->component_filter_borrow_input_port_by_index_const(muxer, i),
			    NULL) != 0)
			return false;
	}
	return bt->graph_connect_ports(
		       ctf->graph, bt->component_filter_borrow_output_port_by_index_const(muxer, 0),
		       bt->component_sink_borrow_input_port_by_index_const(sink, 0), NULL) == 0;
}

static bool build_graph(struct ctf_source *ctf)
{
	tsym_report_guard(ctf->reading->reporter, ctf->subject, ctf->seconds_to_open);
	errno = 0;
	bool built = connect_graph(ctf);
	tsym_report_guard(ctf->reading->reporter, NULL, 0);
	if (built) // it keeps the errors that it has worked around, and would abort on them later
		tsym_ctf_library_forget_error(ctf->bt);
	return built;
}

static struct tsym_lttng_boot parse_boot(struct tsym_span uuid)
{
	struct tsym_lttng_boot boot;
	for (size_t i = 0; i < sizeof(boot.bytes); i++) {
		uint64_t byte;
		tsym_span_take_prefix(&uuid, "-");
		if (!tsym_parse_hex(tsym_span_head(uuid, 2), &byte))
			return (struct tsym_lttng_boot){ 0 };
		boot.bytes[i] = (uint8_t)byte;
		uuid = tsym_span_skip(uuid, 2);
	}
	return boot;
}

// The library aborts if it is asked for what the other version of CTF has.
static struct tsym_lttng_boot boot_of(const struct ctf_source *ctf, const bt_stream *stream)
{
	const struct tsym_ctf_library *bt = ctf->bt;
	const bt_clock_class *clock = bt->stream_class_borrow_default_clock_class_const(
		bt->stream_borrow_class_const(stream));
	if (clock && ctf->summary.is_ctf_2)
		return parse_boot(tsym_span_of(bt->clock_class_get_uid(clock)));
	struct tsym_lttng_boot boot = { 0 };
	if (clock && bt->clock_class_get_uuid(clock))
		memcpy(boot.bytes, bt->clock_class_get_uuid(clock), sizeof(boot.bytes));
	return boot;
}

static bool is_this_boot(const struct tsym_lttng_boot *boot)
{
	char space[LONGEST_BOOT_ID];
	struct tsym_span id =
		tsym_file_peek("/proc/sys/kernel/random/boot_id", space, sizeof(space));
	struct tsym_lttng_boot running = parse_boot(id);
	return id.size && memcmp(boot, &running, sizeof(running)) == 0;
}

// The value of the trace's environment with this name and type, or NULL.
static const bt_value *find_setting(const struct tsym_ctf_library *bt, const bt_stream *stream,
				    const char *name, bt_value_type type)
{
	const bt_value *value = bt->trace_borrow_environment_entry_value_by_name_const(
		bt->stream_borrow_trace_const(stream), name);
	return value && bt->value_get_type(value) == type ? value : NULL;
}

static const char *find_text(const struct tsym_ctf_library *bt, const bt_stream *stream,
			     const char *name)
{
	const bt_value *value = find_setting(bt, stream, name, BT_VALUE_TYPE_STRING);
	return value ? bt->value_string_get(value) : NULL;
}

// Returns 0 if there is none.
static uint64_t find_number(const struct tsym_ctf_library *bt, const bt_stream *stream,
			    const char *name)
{
	const bt_value *value = find_setting(bt, stream, name, BT_VALUE_TYPE_SIGNED_INTEGER);
	if (value)
		return (uint64_t)bt->value_integer_signed_get(value);
	value = find_setting(bt, stream, name, BT_VALUE_TYPE_UNSIGNED_INTEGER);
	return value ? bt->value_integer_unsigned_get(value) : 0;
}

static void learn_environment(struct ctf_source *ctf, const bt_stream *stream)
{
	const struct tsym_ctf_library *bt = ctf->bt;
	struct tsym_lttng_value owner = { find_number(bt, stream, "vpid"),
					  tsym_span_of(find_text(bt, stream, "procname")) };
	if (owner.number && owner.text.size) {
		tsym_lttng_set(&ctf->owner, TSYM_LTTNG_VPID, owner);
		tsym_lttng_set(&ctf->owner, TSYM_LTTNG_PROCNAME, owner);
		ctf->base.own_pid = (uint32_t)owner.number;
	}
	ctf->base.event.host_name = tsym_span_of(find_text(bt, stream, "hostname"));
	ctf->base.boot = boot_of(ctf, stream);
	if (ctf->base.kernel_release)
		return;
	ctf->base.kernel_release = find_text(bt, stream, "kernel_release");
	ctf->base.is_of_this_boot = ctf->base.kernel_release && is_this_boot(&ctf->base.boot);
}

static uint64_t time_of(const struct tsym_ctf_library *bt, const bt_clock_snapshot *snapshot)
{
	int64_t time;
	if (bt->clock_snapshot_get_ns_from_origin(snapshot, &time) == 0)
		return time < 0 ? TSYM_NO_TIME : (uint64_t)time;
	tsym_ctf_library_forget_error(bt);
	return TSYM_NO_TIME;
}

static struct tsym_error *copy_event(struct ctf_source *ctf, const bt_message *message)
{
	const struct tsym_ctf_library *bt = ctf->bt;
	struct tsym_lttng_event *event = &ctf->base.event;
	if (bt->message_event_borrow_stream_class_default_clock_class_const(message))
		event->time =
			time_of(bt, bt->message_event_borrow_default_clock_snapshot_const(message));
	TSYM_TRY(tsym_ctf_decode(&ctf->decoder, bt->message_event_borrow_event_const(message),
				 event));
	for (uint32_t left = ctf->owner.present & ~event->context.present; left; left &= left - 1) {
		int field = __builtin_ctz(left);
		tsym_lttng_set(&event->context, field, ctf->owner.values[field]);
	}
	ctf->event_count++;
	return NULL;
}

// The library has one set of functions for discarded events, and a twin set for packets.
#define COPY_GAP(bt, message, event, things)                                                              \
	do {                                                                                              \
		(event)->is_gap = true;                                                                   \
		(event)->gap = (struct tsym_lttng_gap){ 0 };                                              \
		uint64_t count;                                                                           \
		if ((bt)->message_discarded_##things##_get_count(message, &count) ==                      \
		    BT_PROPERTY_AVAILABILITY_AVAILABLE)                                                   \
			(event)->gap.things = count;                                                      \
		const bt_stream *stream =                                                                 \
			(bt)->message_discarded_##things##_borrow_stream_const(message);                  \
		if (!(bt)->stream_class_discarded_##things##_have_default_clock_snapshots(                \
			    (bt)->stream_borrow_class_const(stream)))                                     \
			break;                                                                            \
		(event)->time = time_of(                                                                  \
			bt,                                                                               \
			(bt)->message_discarded_##things##_borrow_beginning_default_clock_snapshot_const( \
				message));                                                                \
		(event)->gap.end = time_of(                                                               \
			bt,                                                                               \
			(bt)->message_discarded_##things##_borrow_end_default_clock_snapshot_const(       \
				message));                                                                \
	} while (0)

// Sets `*ret` to whether the message has become the current event.
static struct tsym_error *take_message(struct ctf_source *ctf, bool *ret)
{
	const struct tsym_ctf_library *bt = ctf->bt;
	const bt_message *message = ctf->messages[ctf->next_message++];
	bt_message_type type = bt->message_get_type(message);
	*ret = true;
	if (type == BT_MESSAGE_TYPE_EVENT)
		return copy_event(ctf, message);
	if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
		COPY_GAP(bt, message, &ctf->base.event, events);
	else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
		COPY_GAP(bt, message, &ctf->base.event, packets);
	else
		*ret = false;
	if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
		learn_environment(ctf, bt->message_stream_beginning_borrow_stream_const(message));
	return NULL;
}

static struct tsym_error *next_batch(struct ctf_source *ctf)
{
	bool is_first = ctf->message_count == 0;
	tsym_report_guard(ctf->reading->reporter, ctf->subject,
			  is_first ? ctf->seconds_to_open : SECONDS_FOR_BATCH);
	release_batch(ctf);
	errno = 0;
	bt_graph_run_once_status status = ctf->bt->graph_run_once(ctf->graph);
	tsym_report_guard(ctf->reading->reporter, NULL, 0);
	ctf->base.has_ended = status != BT_GRAPH_RUN_ONCE_STATUS_OK;
	if (status >= 0)
		return NULL;
	struct tsym_error *err = tsym_ctf_library_error(ctf->bt);
	if (err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_report(ctf->reading->reporter, TSYM_DAMAGE,
		    "%s: what follows event %" PRIu64 " is left out: %s", ctf->path,
		    ctf->event_count, err->message);
	tsym_error_destroy(err);
	return NULL;
}

static struct tsym_error *advance(struct tsym_lttng_source *source)
{
	struct ctf_source *ctf = TSYM_CONTAINER_OF(source, struct ctf_source, base);
	for (bool found = false; !found && !source->has_ended;) {
		struct tsym_error *err = ctf->next_message == ctf->message_count
						 ? next_batch(ctf)
						 : take_message(ctf, &found);
		if (err)
			return tsym_error_wrap(err, "%s", ctf->path);
	}
	return NULL;
}

static void destroy(struct tsym_lttng_source *source)
{
	struct ctf_source *ctf = TSYM_CONTAINER_OF(source, struct ctf_source, base);
	// Even releasing allocates, and GLib aborts if that fails.
	tsym_report_guard(ctf->reading->reporter, ctf->subject, ctf->seconds_to_open);
	release_batch(ctf);
	if (ctf->graph)
		ctf->bt->graph_put_ref(ctf->graph);
	tsym_report_guard(ctf->reading->reporter, NULL, 0);
	tsym_ctf_decoder_deinit(&ctf->decoder);
	tsym_lttng_event_deinit(&source->event);
	tsym_ctf_remains_destroy(ctf->remains);
	free(ctf->subject);
	free(ctf->path);
	free(ctf);
}

static struct tsym_error *start_reading(struct ctf_source *ctf)
{
	TSYM_TRY(tsym_ctf_inspect(ctf->path, &ctf->summary));
	if (ctf->summary.is_ctf_2 && !ctf->bt->reads_ctf_2)
		return tsym_error_input(
			"the trace is CTF 2, which needs libbabeltrace2 2.1 or later; install "
			"that, or record with `lttng create --trace-format=ctf-1.8`");
	ctf->seconds_to_open =
		SECONDS_FOR_BATCH + (unsigned)(ctf->summary.size / BYTES_OPENED_PER_SECOND);
	ctf->subject = tsym_format("%s: libbabeltrace2", ctf->path);
	TSYM_TRY_ALLOC(ctf->subject);
	if (build_graph(ctf))
		return NULL;

	struct tsym_error *refusal = tsym_ctf_library_error(ctf->bt);
	if (!ctf->graph || refusal->code == TSYM_ERROR_NO_MEMORY)
		return refusal;
	struct tsym_error *err = tsym_ctf_remains_create(ctf->path, &ctf->remains);
	if (!err && ctf->remains->lost_bytes == 0 && !ctf->remains->has_unpacked_metadata)
		return refusal;
	tsym_error_destroy(refusal);
	if (err)
		return tsym_error_wrap(err, "cannot copy what is whole of the damaged trace");

	ctf->bt->graph_put_ref(ctf->graph);
	if (!build_graph(ctf))
		return tsym_ctf_library_error(ctf->bt);
	if (ctf->remains->lost_bytes == 0)
		return NULL;
	tsym_report(ctf->reading->reporter, TSYM_DAMAGE,
		    "%s: the trace is cut off; %" PRIu64
		    " bytes after the last whole packets are left out",
		    ctf->path, ctf->remains->lost_bytes);
	return NULL;
}

// Most of the process's files are left for the trace that is being opened, and for naming.
static bool has_spare_files(const struct tsym_ctf_shared *shared)
{
	struct rlimit limit = { MOST_OPEN_FILES };
	getrlimit(RLIMIT_NOFILE, &limit);
	return shared->open_files < TSYM_MIN(limit.rlim_cur / 4, MOST_OPEN_FILES);
}

// Takes `*path`.
static struct tsym_error *open_trace(const struct tsym_reading *reading,
				     struct tsym_ctf_shared *shared, char **path,
				     struct tsym_lttng_sources *sources)
{
	const struct tsym_ctf_library *bt = &shared->library;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(sources, 1));
	struct ctf_source *ctf = malloc(sizeof(*ctf));
	TSYM_TRY_ALLOC(ctf);
	*ctf = (struct ctf_source){
		.base = { .advance = advance, .destroy = destroy },
		.reading = reading,
		.bt = bt,
		.path = TSYM_MOVE(*path),
		.decoder = { bt, reading->options.describe || reading->options.gives_fields },
	};
	struct tsym_error *err = start_reading(ctf);
	if (err) {
		err = tsym_error_wrap(err, "%s", ctf->path);
		destroy(&ctf->base);
		return err;
	}
	struct tsym_lttng_source *source = &ctf->base;
	if (has_spare_files(shared))
		shared->open_files += ctf->summary.file_count;
	else
		err = tsym_lttng_spool_add(&shared->spool, &source);
	if (err)
		destroy(source);
	else
		sources->items[sources->count++] = source;
	return err;
}

struct tsym_error *tsym_lttng_open_ctf(const struct tsym_reading *reading,
				       const struct tsym_input *input,
				       struct tsym_ctf_shared *shared,
				       struct tsym_lttng_sources *sources)
{
	TSYM_SCOPED(tsym_ctf_paths) traces = { 0 };
	TSYM_TRY(tsym_ctf_find_traces(input->path, SIZE_MAX, &traces));
	if (traces.count == 0)
		return tsym_error_input("%s: no CTF metadata file is in it or below it",
					input->name);
	tsym_report_guard(reading->reporter, "libbabeltrace2", SECONDS_TO_LOAD);
	struct tsym_error *load_error = tsym_ctf_library_load(&shared->library);
	tsym_report_guard(reading->reporter, NULL, 0);
	TSYM_TRY(load_error);

	size_t failures = 0;
	TSYM_FOR_EACH (path, &traces) {
		struct tsym_error *err = open_trace(reading, shared, path, sources);
		if (!err)
			continue;
		if (err->code != TSYM_ERROR_INPUT || ++failures == traces.count)
			return err;
		tsym_report(reading->reporter, TSYM_DAMAGE, "%s; this trace is left out",
			    err->message);
		tsym_error_destroy(err);
	}
	return NULL;
}

void tsym_ctf_shared_deinit(struct tsym_ctf_shared *shared)
{
	tsym_lttng_spool_deinit(&shared->spool);
	tsym_ctf_library_deinit(&shared->library);
}

enum tsym_match tsym_lttng_probe_ctf(const struct tsym_probe *head)
{
	if (!head->directory)
		return TSYM_MATCH_NONE;
	TSYM_SCOPED(tsym_ctf_paths) traces = { 0 };
	struct tsym_error *err = tsym_ctf_find_traces(head->directory, 1, &traces);
	if (err) { // reading will give the cause
		tsym_error_destroy(err);
		return TSYM_MATCH_POSSIBLE;
	}
	return traces.count ? TSYM_MATCH_LIKELY : TSYM_MATCH_NONE;
}
