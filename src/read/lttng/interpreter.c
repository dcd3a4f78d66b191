#include "read/lttng/interpreter.h"

#include <inttypes.h>

#include "model/kernel_path.h"
#include "read/lttng/tags.h"

enum role { ROLE_PLAIN, ROLE_ENTRY, ROLE_EXIT, ROLE_OBJECT, ROLE_TASK };

struct meaning {
	const char *name;
	enum role role;
	int kind; // a tsym_lttng_object_event or a tsym_lttng_task_event
};

static const struct meaning meanings[] = {
	{ "lttng_ust_cyg_profile:func_entry", ROLE_ENTRY },
	{ "lttng_ust_cyg_profile:func_exit", ROLE_EXIT },
	{ "lttng_ust_cyg_profile_fast:func_entry", ROLE_ENTRY },
	{ "lttng_ust_cyg_profile_fast:func_exit", ROLE_EXIT },
	{ "lttng_ust_statedump:start", ROLE_OBJECT, TSYM_LTTNG_DUMP_START },
	{ "lttng_ust_statedump:bin_info", ROLE_OBJECT, TSYM_LTTNG_DUMP_OBJECT },
	{ "lttng_ust_statedump:build_id", ROLE_OBJECT, TSYM_LTTNG_OBJECT_BUILD_ID },
	{ "lttng_ust_statedump:debug_link", ROLE_OBJECT, TSYM_LTTNG_OBJECT_DEBUG_LINK },
	{ "lttng_ust_statedump:end", ROLE_OBJECT, TSYM_LTTNG_DUMP_END },
	{ "lttng_ust_statedump:procname", ROLE_TASK, TSYM_LTTNG_PROCESS_NAME },
	{ "lttng_ust_lib:load", ROLE_OBJECT, TSYM_LTTNG_LOAD },
	{ "lttng_ust_lib:build_id", ROLE_OBJECT, TSYM_LTTNG_OBJECT_BUILD_ID },
	{ "lttng_ust_lib:debug_link", ROLE_OBJECT, TSYM_LTTNG_OBJECT_DEBUG_LINK },
	{ "lttng_ust_lib:unload", ROLE_OBJECT, TSYM_LTTNG_UNLOAD },
	{ "lttng_ust_dl:dlopen", ROLE_OBJECT, TSYM_LTTNG_DLOPEN },
	{ "lttng_ust_dl:dlmopen", ROLE_OBJECT, TSYM_LTTNG_DLOPEN },
	{ "lttng_ust_dl:build_id", ROLE_OBJECT, TSYM_LTTNG_OBJECT_BUILD_ID },
	{ "lttng_ust_dl:debug_link", ROLE_OBJECT, TSYM_LTTNG_OBJECT_DEBUG_LINK },
	{ "lttng_ust_dl:dlclose", ROLE_OBJECT, TSYM_LTTNG_DLCLOSE },
	{ "sched_process_fork", ROLE_TASK, TSYM_LTTNG_FORK },
	{ "sched_process_exec", ROLE_TASK, TSYM_LTTNG_EXEC },
	{ "sched_process_exit", ROLE_TASK, TSYM_LTTNG_EXIT },
	{ "lttng_statedump_process_state", ROLE_TASK, TSYM_LTTNG_RUNNING_TASK },
};

// All events with one name.
struct tsym_lttng_event_type {
	struct meaning meaning;
	bool has_samples;	// false for the tracer's own bookkeeping
	uint32_t profile_event; // TSYM_NO_ID until its first sample
};

// One event, and what has been looked up for it.
struct step {
	struct tsym_lttng_interpreter *interpreter;
	const struct tsym_reading *reading;
	const struct tsym_lttng_source *source;
	const struct tsym_lttng_event *event;
	struct tsym_lttng_event_type *type;
	struct tsym_record origin; // only a time, a task and a CPU
	struct tsym_lttng_task task;
};

static struct tsym_lttng_event_type type_named(struct tsym_span name, bool describe)
{
	struct tsym_lttng_event_type type = { .profile_event = TSYM_NO_ID };
	for (size_t i = 0; i < TSYM_COUNT_OF(meanings); i++) {
		if (tsym_span_is(name, meanings[i].name))
			type.meaning = meanings[i];
	}
	type.meaning.name = name.data;
	// Who called dlopen is worth a line of a dump, but must not displace the program's events.
	type.has_samples = !tsym_span_starts_with(name, "lttng_ust_statedump:") &&
			   !tsym_span_starts_with(name, "lttng_statedump_") &&
			   (type.meaning.role != ROLE_OBJECT || describe);
	return type;
}

static struct tsym_error *find_type(struct step *step)
{
	struct tsym_lttng_interpreter *interpreter = step->interpreter;
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&interpreter->names, step->event->name, &id));
	if (id == interpreter->types.count) {
		struct tsym_span name = tsym_intern_get(&interpreter->names, id);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&interpreter->types,
						type_named(name, step->reading->options.describe)));
	}
	step->type = &interpreter->types.items[id];
	return NULL;
}

static struct tsym_record sample_record(const struct step *step)
{
	struct tsym_record record = step->origin;
	record.type = TSYM_RECORD_SAMPLE;
	record.sample = (struct tsym_sample){ .weight = 1, .count = 1 };
	if (tsym_lttng_is_anonymous(record.pid) ||
	    record.tid == TSYM_NO_PID) // then no record names it
		record.sample.thread_name =
			tsym_lttng_get(&step->event->context, TSYM_LTTNG_PROCNAME).text;
	return record;
}

// Emits the record that stands for the event itself.
static struct tsym_error *emit_event(struct step *step, struct tsym_record *record)
{
	if (record->type == TSYM_RECORD_SAMPLE) {
		if (step->type->profile_event == TSYM_NO_ID) {
			struct tsym_event event = { step->type->meaning.name, "events", 1 };
			TSYM_TRY(tsym_profile_add_event(step->reading->profile, &event,
							&step->type->profile_event));
		}
		record->sample.event = step->type->profile_event;
	}
	record->label = step->event->name;
	record->text = tsym_buffer_span(&step->event->description);
	TSYM_TRY(tsym_buffer_check(&step->event->description));
	if (record->type == TSYM_RECORD_SAMPLE && step->reading->options.gives_fields) {
		struct tsym_lttng_interpreter *interpreter = step->interpreter;
		TSYM_TRY(tsym_lttng_parse_tags(record->text, &interpreter->tag_strings,
					       &interpreter->tags));
		record->sample.tags = &interpreter->tags;
	}
	return tsym_emit(&step->reading->sink, record);
}

static struct tsym_error *map_kernel(struct step *step)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_MAP);
	record.time = step->origin.time;
	record.mapping.executable = true;
	record.mapping.module = (struct tsym_module_spec){
		.kind = TSYM_MODULE_KERNEL,
		.address_kind = TSYM_ADDRESS_RUNTIME,
		.path = TSYM_KERNEL_PATH,
		.pid = TSYM_NO_PID,
		.size = UINT64_MAX,
		.live = step->source->is_of_this_boot,
		.kernel_release = step->source->kernel_release,
	};
	return tsym_emit(&step->reading->sink, &record);
}

static void note_kernel(struct tsym_lttng_interpreter *interpreter, uint32_t host)
{
	interpreter->has_several_kernels |=
		interpreter->kernel != TSYM_NO_ID && interpreter->kernel != host;
	interpreter->kernel = host;
}

// A list of kernel symbols does not say whose it is. Of several kernels, only the running one is
// named.
static struct tsym_error *choose_kernel(struct step *step, enum tsym_frame_kind *ret)
{
	struct tsym_lttng_interpreter *interpreter = step->interpreter;
	note_kernel(interpreter, tsym_lttng_ids_kernel(&interpreter->tasks.ids, step->source));
	if (interpreter->has_several_kernels && !step->source->is_of_this_boot) {
		*ret = TSYM_FRAME_USER; // where nothing is mapped at such addresses
		return NULL;
	}
	bool is_mapped = interpreter->has_mapped_kernel;
	interpreter->has_mapped_kernel = true;
	return is_mapped ? NULL : map_kernel(step);
}

// `frames` has room. The tracer ends a stack that filled its array with a word of all ones.
static void append_stack(struct tsym_sample *sample, struct tsym_frame *frames,
			 const struct tsym_lttng_numbers *stack, enum tsym_frame_kind kind)
{
	size_t count = stack->count;
	if (count &&
	    (stack->items[count - 1] == UINT64_MAX || stack->items[count - 1] == UINT32_MAX)) {
		sample->truncation = TSYM_TRUNCATION_DEPTH_LIMIT;
		count--;
	}
	for (size_t i = 0; i < count; i++) {
		// A user stack begins at the interrupted instruction, a kernel stack at a call.
		bool is_return = i > 0 || kind == TSYM_FRAME_KERNEL;
		frames[sample->frame_count++] =
			(struct tsym_frame){ stack->items[i], kind, is_return };
	}
}

static struct tsym_error *emit_context_stack(struct step *step)
{
	struct tsym_lttng_interpreter *interpreter = step->interpreter;
	const struct tsym_lttng_event *event = step->event;
	enum tsym_frame_kind kernel_kind = TSYM_FRAME_KERNEL;
	if (event->kernel_stack.count)
		TSYM_TRY(choose_kernel(step, &kernel_kind));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(
		&interpreter->frames, event->kernel_stack.count + event->user_stack.count + 1));

	struct tsym_frame *frames = interpreter->frames.items;
	struct tsym_record record = sample_record(step);
	record.sample.frames = frames;
	append_stack(&record.sample, frames, &event->kernel_stack, kernel_kind);
	append_stack(&record.sample, frames, &event->user_stack, TSYM_FRAME_USER);
	record.sample.is_chain = event->user_stack.count > 0;
	// The ip context is where the tracepoint's probe returns to.
	uint64_t ip = tsym_lttng_get(&event->context, TSYM_LTTNG_IP).number;
	if (record.sample.frame_count == 0 && ip)
		frames[record.sample.frame_count++] =
			(struct tsym_frame){ ip, TSYM_FRAME_USER, true };
	return emit_event(step, &record);
}

static struct tsym_error *follow_plain(struct step *step)
{
	const struct tsym_lttng_fields *context = &step->event->context;
	bool has_stack = tsym_lttng_has(context, TSYM_LTTNG_KERNEL_STACK) ||
			 tsym_lttng_has(context, TSYM_LTTNG_USER_STACK) ||
			 tsym_lttng_has(context, TSYM_LTTNG_IP);
	if (has_stack && step->type->has_samples) {
		step->interpreter->has_stacks = true;
		return emit_context_stack(step);
	}
	if (!step->reading->options.describe)
		return NULL;
	struct tsym_record record = step->origin;
	return emit_event(step, &record);
}

// Emits the time that the thread has spent with its present stack.
static struct tsym_error *emit_stretch(struct step *step, const struct tsym_lttng_calls *calls)
{
	if (calls->depth == 0 || step->origin.time <= calls->since)
		return NULL;
	struct tsym_record record = sample_record(step);
	record.time = calls->since;
	record.sample.event = step->interpreter->time_event;
	record.sample.weight = step->origin.time - calls->since;
	tsym_lttng_calls_fill(calls, &record.sample);
	return tsym_emit(&step->reading->sink, &record);
}

static struct tsym_error *describe_call(struct step *step, const struct tsym_lttng_calls *calls,
					uint64_t function)
{
	struct tsym_frame frame = { function, TSYM_FRAME_USER };
	struct tsym_record record = sample_record(step);
	tsym_lttng_calls_fill(calls, &record.sample);
	if (record.sample.frame_count == 0 && function) {
		record.sample.frames = &frame;
		record.sample.frame_count = 1;
	}
	return emit_event(step, &record);
}

static uint64_t pair(int32_t high, int32_t low)
{
	return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

static struct tsym_error *follow_call(struct step *step)
{
	struct tsym_lttng_interpreter *interpreter = step->interpreter;
	struct tsym_lttng_thread *thread = step->task.thread;
	struct tsym_lttng_calls *calls = &thread->calls;
	uint64_t function = tsym_lttng_get(&step->event->payload, TSYM_LTTNG_ADDR).number;
	bool describe = step->reading->options.describe;
	interpreter->has_stacks = true;
	interpreter->mixes_threads |= step->origin.tid == TSYM_NO_PID;
	if (thread->gaps != interpreter->gaps && calls->since)
		tsym_lttng_calls_lose(calls);
	thread->gaps = interpreter->gaps;

	if (!describe)
		TSYM_TRY(emit_stretch(step, calls));
	calls->since = step->origin.time;

	bool is_entry = step->type->meaning.role == ROLE_ENTRY;
	if (is_entry) {
		TSYM_TRY_ALLOC(tsym_lttng_calls_enter(calls, function));
	} else if (!tsym_lttng_calls_unwind_to(calls, function)) {
		// Unless its entry was discarded, the function was below all earlier stacks.
		if (!calls->lacks_callers && !interpreter->gap_end)
			TSYM_TRY_ALLOC(tsym_map_put(&interpreter->late_threads,
						    pair(step->origin.pid, step->origin.tid), 0));
		tsym_lttng_calls_lose(calls);
	}
	if (describe)
		TSYM_TRY(describe_call(step, calls, function));
	if (!is_entry)
		tsym_lttng_calls_leave(calls);
	return NULL;
}

static struct tsym_error *follow_object(struct step *step)
{
	struct tsym_lttng_process *process = step->task.process;
	enum tsym_lttng_object_event kind = step->type->meaning.kind;
	TSYM_TRY(follow_plain(step));
	TSYM_TRY(tsym_lttng_objects_follow(&process->objects, step->reading, &step->origin, kind,
					   step->event));
	if (kind == TSYM_LTTNG_DUMP_END && process->objects.is_new_program &&
	    !process->objects.is_mixed)
		tsym_lttng_process_forget_calls(process);
	return NULL;
}

static struct tsym_error *follow_task(struct step *step)
{
	// The stack of an exec event is that of the new program already.
	enum tsym_lttng_task_event kind = step->type->meaning.kind;
	if (kind != TSYM_LTTNG_EXEC)
		TSYM_TRY(follow_plain(step));
	TSYM_TRY(tsym_lttng_tasks_follow(&step->interpreter->tasks, &step->origin, kind,
					 step->source));
	return kind == TSYM_LTTNG_EXEC ? follow_plain(step) : NULL;
}

// The tracer drops events while a packet is full, so they are missing from the end of the range.
static struct tsym_error *follow_gap(struct step *step)
{
	struct tsym_lttng_interpreter *interpreter = step->interpreter;
	const struct tsym_lttng_gap *gap = &step->event->gap;
	uint64_t end = gap->end + step->source->time_shift;
	interpreter->gap_end = TSYM_MAX(TSYM_MAX(interpreter->gap_end, end), 1);
	interpreter->lost_packets += gap->packets;

	struct tsym_record record = step->origin;
	record.type = TSYM_RECORD_LOSS;
	record.label =
		gap->packets ? TSYM_SPAN("discarded packets") : TSYM_SPAN("discarded events");
	record.loss = (struct tsym_loss){ .samples = TSYM_MAX(gap->events + gap->packets, 1) };
	return tsym_emit(&step->reading->sink, &record);
}

struct tsym_error *tsym_lttng_interpreter_add_source(struct tsym_lttng_interpreter *interpreter,
						     struct tsym_lttng_source *source)
{
	if (source->has_ended || source->event.is_gap)
		return NULL;
	struct tsym_lttng_ids *ids = &interpreter->tasks.ids;
	TSYM_TRY_ALLOC(tsym_lttng_ids_find_host(ids, source));
	if (tsym_lttng_has(&source->event.context, TSYM_LTTNG_KERNEL_STACK))
		note_kernel(interpreter, tsym_lttng_ids_kernel(ids, source));
	return NULL;
}

// Traces of single processes that have one PID at one time come from different PID namespaces.
static struct tsym_error *begin_source(struct tsym_lttng_interpreter *interpreter,
				       struct tsym_lttng_source *source)
{
	source->has_begun = true;
	uint64_t key = pair((int32_t)source->host, (int32_t)source->own_pid);
	if (tsym_map_get(&interpreter->live_traces, key) != TSYM_NO_ID)
		source->namesake = ++interpreter->namesakes;
	else if (source->own_pid)
		TSYM_TRY_ALLOC(tsym_map_put(&interpreter->live_traces, key, 0));
	return NULL;
}

void tsym_lttng_interpreter_end_source(struct tsym_lttng_interpreter *interpreter,
				       const struct tsym_lttng_source *source)
{
	if (source->has_begun && source->own_pid && !source->namesake)
		tsym_map_remove(&interpreter->live_traces,
				pair((int32_t)source->host, (int32_t)source->own_pid));
}

struct tsym_error *tsym_lttng_interpret(struct tsym_lttng_interpreter *interpreter,
					struct tsym_lttng_source *source)
{
	struct step step = { interpreter, interpreter->reading, source, &source->event,
			     .origin = tsym_record_of(TSYM_RECORD_OTHER) };
	step.origin.time = source->event.time + source->time_shift;
	if (interpreter->gap_end && step.origin.time >= interpreter->gap_end) {
		interpreter->gap_end = 0;
		interpreter->gaps++;
	}
	if (step.event->is_gap)
		return follow_gap(&step);

	TSYM_TRY(find_type(&step));
	TSYM_TRY_ALLOC(tsym_lttng_ids_find_host(&interpreter->tasks.ids, source));
	if (!source->has_begun)
		TSYM_TRY(begin_source(interpreter, source));
	TSYM_TRY(tsym_lttng_tasks_identify(&interpreter->tasks, source, &step.origin, &step.task));
	enum role role = step.type->meaning.role;
	if (role == ROLE_OBJECT)
		return follow_object(&step);

	struct tsym_lttng_objects *objects = &step.task.process->objects;
	if (objects->has_pending && objects->pending_tid == step.origin.tid)
		TSYM_TRY(tsym_lttng_objects_flush(objects, step.reading, &step.origin));
	if (role == ROLE_TASK)
		return follow_task(&step);
	return role == ROLE_PLAIN ? follow_plain(&step) : follow_call(&step);
}

struct tsym_error *tsym_lttng_interpreter_init(struct tsym_lttng_interpreter *interpreter,
					       const struct tsym_reading *reading)
{
	*interpreter = (struct tsym_lttng_interpreter){ reading, .tasks.reading = reading,
							.kernel = TSYM_NO_ID };
	// As the first event, it is the one that is shown whenever it has samples.
	struct tsym_event time = { "function-time", "nanoseconds", .is_duration = true };
	return tsym_profile_add_event(reading->profile, &time, &interpreter->time_event);
}

static struct tsym_error *mark_late_threads(const struct tsym_lttng_interpreter *interpreter)
{
	struct tsym_profile *profile = interpreter->reading->profile;
	for (uint32_t id = 0; id < tsym_intern_count(&profile->threads); id++) {
		const struct tsym_thread *thread = tsym_profile_thread(profile, id);
		if (tsym_map_get(&interpreter->late_threads, pair(thread->pid, thread->tid)) !=
		    TSYM_NO_ID)
			TSYM_TRY(tsym_profile_truncate_later(profile, interpreter->time_event, id));
	}
	return NULL;
}

static void report_hosts(const struct tsym_lttng_interpreter *interpreter)
{
	const struct tsym_reporter *reporter = interpreter->reading->reporter;
	const struct tsym_lttng_ids *ids = &interpreter->tasks.ids;
	if (ids->renumbered)
		tsym_report(reporter, TSYM_NOTE,
			    "several hosts or PID namespaces use the same IDs; the second to use "
			    "one has 10000000 added to it, and so on");
	if (ids->has_namespaces && ids->lacks_namespaces)
		tsym_report(
			reporter, TSYM_WARNING,
			"only some events say their PID namespace, so the others are not joined "
			"with them; record both domains with `lttng add-context -t pid_ns`");
	if (interpreter->has_several_kernels)
		tsym_report(reporter, TSYM_WARNING,
			    "the traces have frames of several kernels; to name them, give one "
			    "host's traces at a time");
}

struct tsym_error *tsym_lttng_interpreter_finish(const struct tsym_lttng_interpreter *interpreter)
{
	const struct tsym_reading *reading = interpreter->reading;
	report_hosts(interpreter);
	if (interpreter->lost_packets)
		tsym_report(reading->reporter, TSYM_WARNING,
			    "%" PRIu64
			    " whole packets were lost; each counts as one event, and held "
			    "many more",
			    interpreter->lost_packets);
	if (interpreter->mixes_threads)
		tsym_report(
			reading->reporter, TSYM_WARNING,
			"function entries have no thread ID, so the stacks are right only if there "
			"was one thread; record with `lttng add-context -u -t vtid`");
	if (interpreter->late_threads.count)
		tsym_report(reading->reporter, TSYM_WARNING,
			    "threads that leave a function with no entry in the trace: %zu"
			    "; their earlier stacks lack that caller",
			    interpreter->late_threads.count);
	if (!interpreter->has_stacks && !reading->options.describe &&
	    !reading->options.skip_samples)
		tsym_report(
			reading->reporter, TSYM_NOTE,
			"no event has a call stack; record with `lttng add-context -k -t "
			"callstack-user -t callstack-kernel`, with `lttng add-context -u -t ip`, "
			"or with liblttng-ust-cyg-profile.so preloaded");
	return mark_late_threads(interpreter);
}

void tsym_lttng_interpreter_deinit(struct tsym_lttng_interpreter *interpreter)
{
	tsym_lttng_tasks_deinit(&interpreter->tasks);
	tsym_intern_deinit(&interpreter->names);
	tsym_map_deinit(&interpreter->late_threads);
	tsym_map_deinit(&interpreter->live_traces);
	TSYM_VECTOR_DEINIT(&interpreter->types);
	TSYM_VECTOR_DEINIT(&interpreter->frames);
	TSYM_VECTOR_DEINIT(&interpreter->tags);
	tsym_buffer_deinit(&interpreter->tag_strings);
}
