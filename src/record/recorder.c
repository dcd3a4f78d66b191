#include "record/recorder.h"

#include "pipeline/trace/images.h"
#include "read/perf/recording.h"
#include "record/blocked.h"
#include "record/drain.h"
#include "record/held_files.h"
#include "record/memory.h"
#include "record/names_section.h"
#include "record/perf_file.h"
#include "record/perf_records.h"
#include "record/present.h"
#include "record/sample_writer.h"

#define MOST_UNFLUSHED ((size_t)1 << 20)

struct tsym_recorder {
	const struct tsym_record_plan *plan;
	struct tsym_counters counters;
	struct tsym_drain *drain;
	struct tsym_record_batch batch;

	struct tsym_held_files held;
	struct tsym_process_memory memory;
	struct tsym_loader *loader;
	struct tsym_reading reading;
	struct tsym_perf_recording *parser;

	uint32_t kind; // of the counter whose record is at hand; TSYM_NO_ID for one of our own
	int64_t process_count; // that have begun, and not ended
	bool has_begun_program;

	struct tsym_sample_writer samples;
	struct tsym_perf_file file;
	int64_t flushed_at;
};

// A debug file in a container can be found only while that runs.
static struct tsym_error *open_debug_file(struct tsym_loader *loader,
					  const struct tsym_record *record)
{
	uint32_t id = tsym_mapped_code_module(loader, record);
	struct tsym_module *module;
	struct tsym_objfile *file;
	if (id == TSYM_NO_MODULE || !record->mapping.module.held)
		return NULL;
	TSYM_TRY(tsym_loader_module(loader, id, &module));
	return tsym_module_debug_file(module, &file);
}

static struct tsym_error *write_mapping(struct tsym_recorder *recorder, struct tsym_record record)
{
	TSYM_TRY(tsym_hold_mapped_file(&recorder->held, record.time, &record.mapping.module));
	record.mapping.module.kernel_release = recorder->file.host.release;
	TSYM_TRY(tsym_loader_follow(recorder->loader, &record));
	tsym_put_perf_record(&recorder->file.records, &record);
	return open_debug_file(recorder->loader, &record);
}

static void note_task(struct tsym_recorder *recorder, const struct tsym_record *record)
{
	if (record->type == TSYM_RECORD_EXIT)
		tsym_sample_writer_forget(&recorder->samples, record->tid);
	if (record->pid == record->tid)
		recorder->process_count +=
			(record->type == TSYM_RECORD_FORK) - (record->type == TSYM_RECORD_EXIT);
	recorder->has_begun_program |= record->type == TSYM_RECORD_NAME;
}

static struct tsym_error *write_record(void *context, const struct tsym_record *record)
{
	struct tsym_recorder *recorder = context;
	if (record->type == TSYM_RECORD_MAP)
		return write_mapping(recorder, *record);
	TSYM_TRY(tsym_loader_follow(recorder->loader, record));
	if (record->type == TSYM_RECORD_SAMPLE)
		return tsym_write_sample(&recorder->samples, record,
					 recorder->kind == TSYM_COUNTER_SAMPLES
						 ? TSYM_SAMPLE_OF_EVENT
					 : recorder->kind == TSYM_NO_ID ? TSYM_SAMPLE_OF_BLOCKED
									: TSYM_SAMPLE_AT_SWITCH);
	note_task(recorder, record);
	struct tsym_record copy = *record;
	if (copy.type == TSYM_RECORD_LOSS &&
	    recorder->kind != TSYM_NO_ID) // each has its own buffer
		copy.loss.may_hold_switches &= recorder->kind == TSYM_COUNTER_SWITCHES;
	tsym_put_perf_record(&recorder->file.records, &copy);
	return NULL;
}

static struct tsym_error *describe_event(struct tsym_perf_events *events,
					 const struct perf_event_attr *attr, struct tsym_span ids)
{
	bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	return tsym_perf_events_add(events, tsym_cursor_over(TSYM_BYTES_OF(*attr), big_endian),
				    tsym_cursor_over(ids, big_endian));
}

static struct tsym_error *create_parser(struct tsym_recorder *recorder)
{
	const struct tsym_counters *counters = &recorder->counters;
	TSYM_TRY(tsym_perf_recording_create(&recorder->reading, &recorder->parser));
	struct tsym_perf_recording *parser = recorder->parser;
	parser->is_live = parser->has_begun = true;
	parser->big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	parser->host.arch = TSYM_HOST_ARCH;
	for (size_t kind = 0; kind < TSYM_COUNTER_KINDS; kind++) {
		TSYM_SCOPED_VECTOR(uint64_t) ids = { 0 };
		TSYM_FOR_EACH (counter, &counters->all)
			TSYM_TRY_ALLOC(counter->kind != kind ||
				       TSYM_VECTOR_PUSH(&ids, counter->id));
		if (ids.count)
			TSYM_TRY(describe_event(&parser->events, &counters->attrs[kind],
						TSYM_BYTES_OF_ARRAY(ids.items, ids.count)));
	}
	struct perf_event_attr blocked = tsym_blocked_attr();
	const uint64_t id = TSYM_BLOCKED_EVENT_ID;
	return describe_event(&parser->events, &blocked, TSYM_BYTES_OF(id));
}

static struct tsym_error *create_loader(struct tsym_recorder *recorder,
					struct tsym_loader_config config)
{
	config.lines = config.keeps_symbols = true;
	config.live = &recorder->memory.live;
	TSYM_TRY(tsym_loader_create(&config, &recorder->loader));
	TSYM_TRY(tsym_loader_begin_live(recorder->loader, &recorder->reading));
	recorder->samples =
		(struct tsym_sample_writer){ recorder->loader, &recorder->file.records };
	recorder->reading.sink = (struct tsym_sink){ write_record, recorder };
	struct tsym_provenance *provenance = recorder->reading.provenance;
	provenance->host = recorder->file.host.nodename;
	provenance->kernel_release = recorder->file.host.release;
	provenance->clock = TSYM_CLOCK_POSIX;
	provenance->clock_id = CLOCK_MONOTONIC;
	provenance->clock_origin = tsym_now(CLOCK_REALTIME) - tsym_now(CLOCK_MONOTONIC);
	return NULL;
}

struct tsym_error *tsym_recorder_create(const struct tsym_record_plan *plan,
					const struct tsym_loader_config *config,
					struct tsym_recorder **ret)
{
	TSYM_AUTO(tsym_recorder) recorder = calloc(1, sizeof(*recorder));
	TSYM_TRY_ALLOC(recorder);
	recorder->plan = plan;
	uname(&recorder->file.host);
	tsym_process_memory_init(&recorder->memory);
	TSYM_TRY(tsym_counters_open(&recorder->counters, plan));
	TSYM_TRY(create_loader(recorder, *config));
	TSYM_TRY(create_parser(recorder));
	*ret = TSYM_MOVE(recorder);
	return NULL;
}

void tsym_recorder_destroy(struct tsym_recorder *recorder)
{
	if (!recorder)
		return;
	tsym_drain_destroy(recorder->drain);
	tsym_counters_deinit(&recorder->counters);
	tsym_record_batch_deinit(&recorder->batch);
	tsym_perf_recording_destroy(recorder->parser);
	tsym_sample_writer_deinit(&recorder->samples);
	tsym_loader_destroy(recorder->loader);
	tsym_process_memory_deinit(&recorder->memory);
	tsym_held_files_deinit(&recorder->held);
	tsym_perf_file_deinit(&recorder->file);
	free(recorder);
}

// As if the kernel had made the chains itself.
static void add_written_event(struct tsym_perf_file *file, struct perf_event_attr attr,
			      const char *name)
{
	attr.sample_type = TSYM_SAMPLE_FIELDS;
	attr.read_format = attr.sample_regs_user = attr.sample_stack_user = 0;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.build_id =
		file->event_count == 0;
	file->events[file->event_count++] = (struct tsym_written_event){ attr, name };
}

static struct tsym_error *begin_file(struct tsym_recorder *recorder)
{
	struct tsym_counters *counters = &recorder->counters;
	struct perf_event_attr samples = counters->attrs[TSYM_COUNTER_SAMPLES];
	const char *name = tsym_buffer_text(&counters->name);
	TSYM_TRY_ALLOC(name);
	samples.context_switch = recorder->plan->wall;
	add_written_event(&recorder->file, samples, name);
	if (recorder->plan->wall)
		add_written_event(&recorder->file, tsym_blocked_attr(),
				  counters->attrs[TSYM_COUNTER_SWITCH_STACKS].size
					  ? "context-switches"
					  : "waits-seen");
	return tsym_perf_file_begin(&recorder->file);
}

struct tsym_error *tsym_recorder_start(struct tsym_recorder *recorder, int fd, const char *path)
{
	struct tsym_counters *counters = &recorder->counters;
	const struct tsym_sink *sink = &recorder->reading.sink;
	recorder->file.fd = fd;
	recorder->file.path = path;
	TSYM_TRY(begin_file(recorder));
	if (!counters->attrs[TSYM_COUNTER_SAMPLES].exclude_kernel)
		TSYM_TRY(tsym_describe_kernel(recorder->file.host.release, sink));
	// The lists are read once the kernel tells of changes, so that none falls between the two.
	TSYM_TRY(tsym_drain_start(counters, recorder->plan, &recorder->drain));
	return recorder->plan->awaits_exec
		       ? NULL
		       : tsym_describe_tasks(counters->tasks.items, counters->tasks.count, sink);
}

int tsym_recorder_fd(const struct tsym_recorder *recorder)
{
	return tsym_drain_fd(recorder->drain);
}

// It says how long the waits under way have lasted, even if nothing was lost.
static struct tsym_error *write_loss(struct tsym_recorder *recorder, uint64_t time,
				     struct tsym_loss loss)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_LOSS);
	record.time = time;
	record.loss = loss;
	recorder->kind = TSYM_NO_ID;
	return write_record(recorder, &record);
}

struct tsym_error *tsym_recorder_step(struct tsym_recorder *recorder)
{
	struct tsym_perf_recording *parser = recorder->parser;
	TSYM_TRY(tsym_drain_take(recorder->drain, &recorder->batch));
	for (size_t i = 0; i < recorder->batch.order.count; i++) {
		const struct perf_event_header *record = tsym_record_batch_at(&recorder->batch, i);
		struct tsym_perf_raw raw =
			tsym_perf_raw_at((const char *)record, parser->big_endian,
					 (struct tsym_perf_place){ "the kernel" });
		recorder->kind =
			tsym_map_get(&recorder->counters.kind_by_id, tsym_origin_of(record).id);
		TSYM_TRY(tsym_perf_deliver(parser, &raw));
	}
	int64_t now = tsym_now(CLOCK_MONOTONIC);
	if (now < recorder->flushed_at + TSYM_RECORDER_FLUSH_MS * TSYM_MILLISECOND &&
	    recorder->file.records.size < MOST_UNFLUSHED)
		return NULL;
	recorder->flushed_at = now;
	if (recorder->plan->wall &&
	    recorder->batch.horizon > recorder->reading.provenance->last_time &&
	    recorder->reading.provenance->last_time)
		TSYM_TRY(write_loss(recorder, recorder->batch.horizon, (struct tsym_loss){ 0 }));
	return tsym_perf_file_flush(&recorder->file);
}

// A loss just before the end has had no record yet.
static struct tsym_error *write_end(struct tsym_recorder *recorder, uint64_t time)
{
	uint64_t lost = tsym_counters_lost(&recorder->counters);
	lost -= TSYM_MIN(lost, recorder->parser->lost_in_passing);
	TSYM_TRY(write_loss(recorder, time,
			    (struct tsym_loss){ lost, .may_hold_switches = lost > 0 }));
	TSYM_TRY(tsym_perf_finish(recorder->parser));
	if (!recorder->has_begun_program)
		tsym_report(
			recorder->reading.reporter, TSYM_WARNING,
			"the kernel ends the recording of a program that gains privileges, as a "
			"setuid one does; record it as root");
	return tsym_perf_file_flush(&recorder->file);
}

bool tsym_recorder_has_orphans(const struct tsym_recorder *recorder)
{
	return recorder->process_count >= 0 &&
	       recorder->has_begun_program; // the command had no fork
}

struct tsym_error *tsym_recorder_finish(struct tsym_recorder *recorder)
{
	uint64_t end = tsym_drain_stop(recorder->drain);
	TSYM_TRY(tsym_recorder_step(recorder));
	TSYM_TRY(write_end(recorder, end));
	recorder->reading.provenance->is_complete = true;

	TSYM_SCOPED(tsym_buffer) names = { 0 };
	struct tsym_error *err = tsym_put_names_section(&names, recorder->loader);
	if (err) {
		tsym_report(recorder->reading.reporter, TSYM_WARNING,
			    "the recording carries no names, so it needs its binaries: %s",
			    err->message);
		names.size = 0;
	}
	tsym_error_destroy(err);
	return tsym_perf_file_end(&recorder->file, tsym_buffer_span(&names));
}
