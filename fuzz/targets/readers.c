// Any reader, through the loader and on into the writers.
#include <errno.h>

#include "api/target.h"
#include "base/format.h"
#include "codec/json.h"
#include "pipeline/logs/symbolize.h"
#include "pipeline/trace/loader.h"
#include "read/lttng/ctf_damage.h"
#include "targets/targets.h"
#include "write/dump.h"
#include "write/export/export.h"
#include "write/flame/flame.h"
#include "write/folded.h"
#include "write/processes.h"

#define GRAPH_WIDTH 1200
#define TERMINAL_WIDTH 80
#define RANKED_PROCESSES 10

// The input's size picks one, so that an input is a plain file that tracesym itself reads.
enum use {
	FOLD,
	FOLD_SELECTION,
	DUMP_TEXT,
	DUMP_JSON,
	LIST_PROCESSES,
	DRAW,
	EXPORT,
	USE_COUNT,
};

// With a store, the paths in a trace never lead to this machine's files.
static struct tsym_stored_file find_fixture(void *context, const struct tsym_file_key *key,
					    const struct tsym_build_id *build_id)
{
	static const char *const programs[] = { FUZZ_PROGRAMS "/app", FUZZ_PROGRAMS "/app-nopie",
						FUZZ_PROGRAMS "/libwork.so",
						FUZZ_PROGRAMS "/plugin.so" };
	struct tsym_span name = tsym_span_basename(tsym_span_of(key->name));
	if (key->role == TSYM_FILE_KALLSYMS)
		return (struct tsym_stored_file){ TSYM_FIT_EXACT, FUZZ_RECORDED
						  "/lttng-kernel-synthetic/kallsyms.excerpt" };
	for (size_t i = 0; key->role == TSYM_FILE_BINARY && i < TSYM_COUNT_OF(programs); i++) {
		if (tsym_span_equal(name, tsym_span_basename(tsym_span_of(programs[i]))))
			return (struct tsym_stored_file){ TSYM_FIT_EXACT, programs[i] };
	}
	return (struct tsym_stored_file){ TSYM_FIT_NONE };
}

static const struct tsym_file_store fixtures = { .find = find_fixture, .name = "fixtures" };

struct job {
	struct tsym_loader *loader;
	struct tsym_paths inputs;
	size_t variant;
	bool as_json;
	struct tsym_buffer out;
	TSYM_VECTOR(struct tsym_dumped_frame) frames;
};

static void job_deinit(struct job *job)
{
	TSYM_VECTOR_DEINIT(&job->frames);
	tsym_buffer_deinit(&job->out);
	tsym_loader_destroy(job->loader);
}

static struct tsym_error *name_frames(struct job *job, struct tsym_dumped_record *dumped)
{
	struct tsym_resolved_sample sample;
	TSYM_TRY(tsym_loader_name_sample(job->loader, dumped->record, &sample));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&job->frames, sample.stack.count));
	for (size_t i = 0; i < sample.stack.count; i++)
		job->frames.items[i] =
			(struct tsym_dumped_frame){ sample.frames[i], sample.stack.locations[i] };
	dumped->frames = job->frames.items;
	dumped->frame_count = job->frames.count;
	dumped->truncation = sample.truncation;
	return NULL;
}

static struct tsym_error *dump_record(void *context, const struct tsym_record *record)
{
	struct job *job = context;
	struct tsym_dumped_record dumped = { .record = record };
	job->out.size = 0;
	if (record->type == TSYM_RECORD_SAMPLE)
		TSYM_TRY(name_frames(job, &dumped));
	if (record->type == TSYM_RECORD_MESSAGE)
		(job->as_json ? tsym_dump_message_json
			      : tsym_dump_message_text)(&job->out, record->message, false);
	else if (record->type == TSYM_RECORD_SAMPLE || record->label.size)
		(job->as_json ? tsym_dump_json : tsym_dump_text)(&job->out, job->loader->profile,
								 &dumped);
	return NULL;
}

static struct tsym_error *list_processes(struct job *job)
{
	TSYM_SCOPED(tsym_process_tree) tree;
	TSYM_TRY(tsym_process_tree_init(&tree, job->loader->profile, NULL));
	TSYM_TRY(tsym_loader_read(job->loader, job->inputs,
				  (struct tsym_sink){ tsym_process_tree_accept, &tree }));
	TSYM_TRY(tsym_process_tree_finish(&tree, NULL, 0, NULL));
	tsym_write_process_json(&job->out, &tree, RANKED_PROCESSES);
	return tsym_write_process_tables(
		&job->out, &tree, RANKED_PROCESSES,
		(struct tsym_terminal){ TERMINAL_WIDTH, .how_to_show_all = "" });
}

static struct tsym_error *export_profile(struct job *job)
{
	static const struct tsym_export_format *const formats[] = {
		&tsym_export_pprof,
		&tsym_export_speedscope,
		&tsym_export_trace_event,
		&tsym_export_ndjson,
	};
	struct tsym_export export = { job->loader->profile, .title = "fuzz" };
	return formats[job->variant % TSYM_COUNT_OF(formats)]->write(&job->out, &export);
}

static struct tsym_error *write_profile(struct job *job, enum use use)
{
	TSYM_TRY(tsym_loader_load(job->loader, job->inputs));
	if (use == EXPORT)
		return export_profile(job);

	TSYM_SCOPED(tsym_view) view = { 0 };
	struct tsym_view_options options = { .lines = job->loader->config.lines,
					     .modules = job->variant & 2,
					     .match_builds = job->variant & 4 };
	TSYM_TRY(tsym_view_init(&view, job->loader->profile, options));
	if (use != DRAW)
		return tsym_write_folded(&job->out, &view, true, NULL);
	struct tsym_graph_plan plan = { .format =
						job->variant % 3 ? TSYM_GRAPH_SVG : TSYM_GRAPH_HTML,
					.width = GRAPH_WIDTH };
	return tsym_write_graph(&job->out, &view, "fuzz", &plan);
}

static struct tsym_error *read_trace(const char *format, const char *path, size_t size)
{
	enum use use = size % USE_COUNT;
	TSYM_SCOPED(job)
	job = { .inputs = { &path, 1 }, .variant = size / USE_COUNT, .as_json = use == DUMP_JSON };
	struct tsym_loader_config config = {
		.context = { { .store = &fixtures, .reporter = &fuzz_reporter }, .jobs = 1 },
		.format = format,
		.read = { .describe = use == DUMP_TEXT || use == DUMP_JSON,
			  .gives_fields = use == DUMP_TEXT || use == DUMP_JSON,
			  .selects_tasks = use == FOLD_SELECTION,
			  .no_idle = use == FOLD_SELECTION },
		.selection.event = use == FOLD_SELECTION ? "all" : NULL,
		.keep_timeline = use == EXPORT,
		.keeps_labels = use == EXPORT,
		.lines = job.variant & 1,
		.reporter = &fuzz_reporter,
	};
	fuzz_require(tsym_loader_create(&config, &job.loader));
	if (config.read.describe)
		return tsym_loader_read(job.loader, job.inputs,
					(struct tsym_sink){ dump_record, &job });
	return use == LIST_PROCESSES ? list_processes(&job) : write_profile(&job, use);
}

// The metadata, an index and a stream. Only our own checks see them: the library that parses CTF
// leaks and aborts on damage.
static struct tsym_error *inspect_ctf(struct tsym_span input)
{
	fuzz_write("metadata", fuzz_take_file(&input));
	fuzz_write("stream.idx", fuzz_take_file(&input));
	fuzz_write("stream", input);
	TSYM_AUTO_FREE char *indexes = tsym_format("%s/index", fuzz_scratch());
	if (!indexes || symlink(".", indexes) < 0)
		fuzz_require(tsym_error_system(errno, "cannot make the folder of indexes"));

	TSYM_AUTO(tsym_ctf_remains) remains = NULL;
	struct tsym_ctf_summary summary;
	TSYM_TRY(tsym_ctf_inspect(fuzz_scratch(), &summary));
	return tsym_ctf_remains_create(fuzz_scratch(), &remains);
}

struct tsym_error *fuzz_reader(const char *format, struct tsym_span input)
{
	if (strcmp(format, "ctf") == 0)
		return inspect_ctf(input);
	return read_trace(format, fuzz_write("trace", input), input.size);
}

struct tsym_error *fuzz_symbolize(struct tsym_span input)
{
	struct tsym_context_config context = { { .store = &fixtures, .reporter = &fuzz_reporter },
					       .jobs = 1 };
	struct tsym_batch_config batch =
		tsym_target_defaults(TSYM_NAME_SHORT, true, tsym_put_json_string);
	const char *program = FUZZ_PROGRAMS "/app";
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_AUTO(tsym_placer) placer = NULL;
	TSYM_AUTO(tsym_input) log = NULL;
	TSYM_SCOPED(tsym_buffer) out = { 0 };
	fuzz_require(tsym_target_create(&context, &batch, &target));
	struct tsym_placer_config config = { &target->processes, { &program, input.size / 2 % 2 } };
	fuzz_require(tsym_placer_create(&config, &placer));
	TSYM_TRY(tsym_input_open(fuzz_write("log", input), &log));
	struct tsym_symbolizing job = { placer, &target->batch, &out, .as_json = input.size % 2 };
	return tsym_symbolize(&job, log);
}

// Unpacking, text encodings and every format's probe.
struct tsym_error *fuzz_detect(struct tsym_span input)
{
	return read_trace(NULL, fuzz_write("trace", input), input.size);
}
