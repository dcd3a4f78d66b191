// tracesym dump: every record, with its addresses named.
#include "write/dump.h"
#include "cli/engine.h"

static struct {
	bool json, no_env;
} given;

struct dumper {
	struct tsym_loader *loader;
	struct tsym_filter *filter;
	struct tsym_output *output;
	TSYM_VECTOR(struct tsym_dumped_frame) frames;
};

static void dumper_deinit(struct dumper *dumper)
{
	TSYM_VECTOR_DEINIT(&dumper->frames);
	tsym_output_destroy(dumper->output);
	tsym_filter_destroy(dumper->filter);
	tsym_loader_destroy(dumper->loader);
}

static void write_record(struct dumper *dumper, struct tsym_dumped_record *dumped, uint32_t thread)
{
	const struct tsym_profile *profile = dumper->loader->profile;
	if (thread != TSYM_NO_ID && !dumper->loader->config.filter.merge_threads)
		dumped->thread_name =
			tsym_profile_string(profile, tsym_profile_thread(profile, thread)->name);
	(given.json ? tsym_dump_json : tsym_dump_text)(&dumper->output->buffer, profile, dumped);
}

static struct tsym_error *thin_frames(struct dumper *dumper,
				      const struct tsym_resolved_sample *sample)
{
	uint32_t callee_name = TSYM_NO_ID;
	dumper->frames.count = 0;
	for (size_t i = 0; i < sample->stack.count; i++) {
		struct tsym_dumped_frame frame = { .frame = sample->frames[i] };
		TSYM_TRY(tsym_filter_location(dumper->filter, sample->stack.locations[i],
					      &callee_name, &frame.location));
		if (frame.location != TSYM_NO_ID)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&dumper->frames, frame));
	}
	return NULL;
}

static struct tsym_error *dump_sample(struct dumper *dumper, const struct tsym_record *record)
{
	struct tsym_loader *loader = dumper->loader;
	const char *event = loader->config.selection.event;
	if (event && strcmp(event, "all") != 0 &&
	    !tsym_event_is_called(&loader->profile->events.items[record->sample.event], event))
		return NULL;

	struct tsym_resolved_sample sample;
	bool is_kept = false;
	TSYM_TRY(tsym_loader_name_sample(loader, record, &sample));
	TSYM_TRY(tsym_filter_keeps(dumper->filter, sample.stack, &is_kept));
	if (!is_kept)
		return NULL;

	TSYM_TRY(thin_frames(dumper, &sample));
	struct tsym_dumped_record dumped = { .record = record,
					     .frames = dumper->frames.items,
					     .frame_count = dumper->frames.count,
					     .truncation = sample.truncation };
	write_record(dumper, &dumped, sample.thread);
	return NULL;
}

static struct tsym_error *dump_other(struct dumper *dumper, const struct tsym_record *record)
{
	if (record->type == TSYM_RECORD_MESSAGE) {
		(given.json ? tsym_dump_message_json : tsym_dump_message_text)(
			&dumper->output->buffer, record->message, given.no_env);
		return NULL;
	}
	if (record->label.size == 0 || tsym_shared.tag.count)
		return NULL;
	uint32_t thread = TSYM_NO_ID;
	if (record->pid != TSYM_NO_PID)
		TSYM_TRY(tsym_machine_thread(dumper->loader->machine, record->pid, record->tid,
					     TSYM_SPAN(""), &thread));
	write_record(dumper, &(struct tsym_dumped_record){ .record = record }, thread);
	return NULL;
}

static struct tsym_error *dump_record(void *context, const struct tsym_record *record)
{
	struct dumper *dumper = context;
	bool is_selected = false;
	TSYM_TRY(tsym_loader_selects(dumper->loader, record, &is_selected));
	if (!is_selected)
		return NULL;
	TSYM_TRY(record->type == TSYM_RECORD_SAMPLE ? dump_sample(dumper, record)
						    : dump_other(dumper, record));
	return dumper->output->buffer.failure ? tsym_output_flush(dumper->output) : NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	TSYM_SCOPED(dumper) dumper = { 0 };
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.read.describe = config.read.gives_fields = true;

	TSYM_TRY(tsym_loader_create(&config, &dumper.loader));
	TSYM_TRY(tsym_filter_create(&config.filter, dumper.loader->profile, &dumper.filter));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &dumper.output));
	if (!dumper.output->path)
		cli->shows_progress = false; // the records may be going to the same terminal

	struct tsym_error *err = tsym_loader_read(dumper.loader, tsym_cli_inputs(cli),
						  (struct tsym_sink){ dump_record, &dumper });
	// The records before a fault show where it is.
	tsym_error_destroy(tsym_output_flush(dumper.output));
	return err ? err : tsym_cli_commit_output(cli, dumper.output);
}

static const struct tsym_option_group options = {
	"Output",
	(const struct tsym_option[]){
		{ "output", 'o', "FILE", "write to FILE instead of standard output",
		  .text = &tsym_general.output },
		{ "json", 0, NULL, "print one JSON object a line", .flag = &given.json },
		{ "no-env", 0, NULL, "leave out the environments in a process trace",
		  .flag = &given.no_env },
		{ 0 },
	},
};

const struct tsym_command tsym_command_dump = {
	.name = "dump",
	.operands = "[INPUT...]",
	.summary = "print every record, with its addresses named",
	.description =
		"Prints each record in time order: its time, CPU, thread, PID/TID, type and\n"
		"fields, and under it any frames, innermost first. A process trace is printed\n"
		"in protobuf's text format, environments included, which may hold secrets.\n"
		"All events are shown unless --event names one.\n",
	.examples = "tracesym dump perf.data | less\n"
		    "tracesym dump --lines --pid 4242 --time +1,+1.1 perf.data\n"
		    "tracesym dump ~/lttng-traces/app-20260101\n"
		    "tracesym dump --json --no-env build.upt\n",
	.groups = { &options, TSYM_PROFILE_OPTIONS },
	.unused = { &tsym_shared.weight, &tsym_shared.modules },
	.run = run,
};
