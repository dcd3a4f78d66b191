#include "pipeline/trace/waits.h"

#include "pipeline/trace/chains.h"

#define KTHREADD 2 // only a recording of the whole machine lists it, or has the idle task
#define MOST_CPUS 65536
#define PAIRED_FOR_EACH_UNPAIRED 20

enum state { UNSEEN, RUNNING, WAITING, ENDED };

struct held_stack {
	TSYM_VECTOR(struct tsym_frame) frames; // the first is a place for the cause of a wait
	enum tsym_truncation truncation;
	bool is_known;
};

struct thread {
	int32_t pid, tid;
	enum state state;
	bool is_new; // it has not run yet
	enum tsym_wait_cause cause;
	uint64_t since;		 // the time before this is accounted for, or owed
	uint64_t owed;		 // running time that no sample has taken yet
	struct held_stack stack; // of the present wait, or the one that is about to begin
};

struct tsym_waits {
	struct tsym_loader *loader;
	struct tsym_sink sink;
	uint32_t off_cpu, wall;
	uint32_t unknown_stack, running, lost, causes[TSYM_WAIT_FOREVER]; // locations
	struct tsym_sample_chains chains;
	struct held_stack scratch;

	// Of the present input.
	struct tsym_map by_tid;
	TSYM_VECTOR(struct thread) threads;
	TSYM_VECTOR(uint64_t) last_switches; // by CPU
	bool has_whole_machine, has_guessed;
	uint64_t last_loss;    // when records were last lost that may have been switches
	uint32_t switch_event; // if two events sample the switches, the one that is followed

	uint64_t paired, unpaired; // of the inputs without switch records
	bool has_unfounded_guess;
};

static struct tsym_error *add_label(struct tsym_profile *profile, const char *name, unsigned flags,
				    uint32_t *ret)
{
	struct tsym_named_line line = { tsym_span_of(name) };
	struct tsym_named_location location = { TSYM_NO_MODULE, .lines = &line, .line_count = 1,
						.flags = flags | TSYM_LOCATION_VERBATIM };
	return tsym_profile_add_named(profile, &location, ret);
}

static uint32_t event_with_role(const struct tsym_profile *profile, enum tsym_event_role role)
{
	uint32_t id = 0;
	while (id + 1 < profile->events.count && profile->events.items[id].role != role)
		id++;
	return id;
}

struct tsym_error *tsym_waits_create(struct tsym_loader *loader, struct tsym_sink sink,
				     struct tsym_waits **ret)
{
	static const char *const causes[] = { [TSYM_WAIT_UNKNOWN] = "[waiting]",
					      [TSYM_WAIT_BLOCKED] = "[blocked]",
					      [TSYM_WAIT_PREEMPTED] = "[preempted]" };
	struct tsym_profile *profile = loader->profile;
	struct tsym_waits *waits = *ret = malloc(sizeof(*waits));
	TSYM_TRY_ALLOC(waits);
	*waits = (struct tsym_waits){ loader, sink, event_with_role(profile, TSYM_ROLE_OFF_CPU),
				      event_with_role(profile, TSYM_ROLE_WALL),
				      .switch_event = TSYM_NO_ID };
	for (size_t i = 0; i < TSYM_COUNT_OF(causes); i++)
		TSYM_TRY(add_label(profile, causes[i], TSYM_LOCATION_WAITING, &waits->causes[i]));
	TSYM_TRY(add_label(profile, "[running]", 0, &waits->running));
	TSYM_TRY(add_label(profile, "[lost]", 0, &waits->lost));
	return add_label(profile, "[unknown stack]", TSYM_LOCATION_UNSEEN, &waits->unknown_stack);
}

static void forget_input(struct tsym_waits *waits)
{
	TSYM_FOR_EACH (thread, &waits->threads)
		TSYM_VECTOR_DEINIT(&thread->stack.frames);
	TSYM_VECTOR_DEINIT(&waits->threads);
	TSYM_VECTOR_DEINIT(&waits->last_switches);
	tsym_map_deinit(&waits->by_tid);
	waits->has_whole_machine = waits->has_guessed = false;
	waits->switch_event = TSYM_NO_ID;
	waits->last_loss = 0;
}

void tsym_waits_destroy(struct tsym_waits *waits)
{
	if (!waits)
		return;
	forget_input(waits);
	tsym_sample_chains_deinit(&waits->chains);
	TSYM_VECTOR_DEINIT(&waits->scratch.frames);
	free(waits);
}

static const struct tsym_provenance *input_of(const struct tsym_waits *waits)
{
	return waits->loader->state->provenance;
}

static bool has_switch_records(const struct tsym_waits *waits)
{
	return input_of(waits)->switching == TSYM_SWITCHING_RECORDS;
}

// NULL when out of memory. Earlier pointers become invalid.
static struct thread *need_thread(struct tsym_waits *waits, int32_t pid, int32_t tid)
{
	uint32_t index = tsym_map_get(&waits->by_tid, (uint32_t)tid);
	if (index == TSYM_NO_ID) {
		index = (uint32_t)waits->threads.count;
		struct thread unseen = { pid, tid, .since = input_of(waits)->first_time };
		if (!TSYM_VECTOR_PUSH(&waits->threads, unseen) ||
		    !tsym_map_put(&waits->by_tid, (uint32_t)tid, index))
			return NULL;
	}
	struct thread *thread = &waits->threads.items[index];
	thread->pid = pid == TSYM_NO_PID ? thread->pid : pid;
	return thread;
}

// The address space may have changed by the end of a wait, so its frames are located now.
static struct tsym_error *hold_stack(struct tsym_waits *waits, const struct tsym_record *record,
				     struct held_stack *held)
{
	struct tsym_resolved_sample sample;
	TSYM_TRY(tsym_loader_resolve(waits->loader, record, &sample));
	TSYM_TRY(tsym_sample_chains_check(&waits->chains, waits->loader, &record->sample, &sample));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&held->frames, sample.stack.count + 1));
	for (size_t i = 0; i < sample.stack.count; i++)
		held->frames.items[i + 1] =
			(struct tsym_frame){ sample.stack.locations[i], TSYM_FRAME_LOCATION };
	held->truncation = sample.truncation;
	held->is_known = sample.stack.count > 0;
	return NULL;
}

struct stretch {
	uint32_t event;
	uint64_t start, length;
	uint32_t top; // the location that says what the thread did, or TSYM_NO_ID if its stack does
};

static struct tsym_error *emit(struct tsym_waits *waits, const struct thread *thread,
			       struct held_stack *stack, struct stretch stretch)
{
	if (stretch.length == 0)
		return NULL;
	struct tsym_frame unknown[] = { { 0 }, { waits->unknown_stack, TSYM_FRAME_LOCATION } };
	bool is_known = stack && stack->is_known, has_top = stretch.top != TSYM_NO_ID;
	struct tsym_frame *frames = is_known ? stack->frames.items : unknown;
	frames[0] = (struct tsym_frame){ stretch.top, TSYM_FRAME_LOCATION };

	struct tsym_record record = tsym_record_of(TSYM_RECORD_SAMPLE);
	record.time = stretch.start;
	record.pid = thread->pid;
	record.tid = thread->tid;
	record.sample = (struct tsym_sample){
		.event = stretch.event,
		.weight = stretch.length,
		.count = 1,
		.truncation = is_known ? stack->truncation : TSYM_TRUNCATION_NONE,
		.frames = frames + !has_top,
		.frame_count = (is_known ? stack->frames.count : TSYM_COUNT_OF(unknown)) - !has_top,
	};
	return tsym_emit(&waits->sink, &record);
}

// The time from the last call until `time`.
static uint64_t advance(struct thread *thread, uint64_t time)
{
	uint64_t length = time > thread->since ? time - thread->since : 0;
	thread->since += length;
	return length;
}

// For a time in which the thread may have both run and waited.
static struct tsym_error *emit_gap(struct tsym_waits *waits, struct thread *thread, uint64_t time)
{
	struct stretch gap = { waits->wall, thread->since, .top = waits->lost };
	gap.length = advance(thread, time);
	return emit(waits, thread, NULL, gap);
}

static struct tsym_error *switch_in(struct tsym_waits *waits, struct thread *thread, uint64_t time)
{
	if (thread->state == ENDED)
		return NULL;
	if (thread->state == RUNNING || thread->since < waits->last_loss) {
		TSYM_TRY(emit_gap(waits, thread, time));
	} else {
		struct stretch wait = { waits->off_cpu, thread->since,
					.top = waits->causes[thread->cause] };
		wait.length = advance(thread, time);
		waits->paired += thread->state == WAITING && !has_switch_records(waits);
		TSYM_TRY(emit(waits, thread, &thread->stack, wait));
		wait.event = waits->wall;
		TSYM_TRY(emit(waits, thread, &thread->stack, wait));
	}
	thread->state = RUNNING;
	thread->is_new = thread->stack.is_known = false;
	return NULL;
}

// A record shows that the thread runs at `time`, whatever the switches so far have said.
static struct tsym_error *see_running(struct tsym_waits *waits, struct thread *thread,
				      uint64_t time)
{
	bool is_unpaired = thread->state == WAITING && !thread->is_new;
	waits->unpaired += is_unpaired && !has_switch_records(waits);
	if (is_unpaired || thread->since < waits->last_loss)
		TSYM_TRY(emit_gap(waits, thread, time));
	thread->state = RUNNING;
	thread->is_new = false;
	thread->owed += advance(thread, time);
	return NULL;
}

static struct tsym_error *emit_owed(struct tsym_waits *waits, struct thread *thread, uint64_t keep)
{
	struct stretch rest = { waits->wall, thread->since - thread->owed, thread->owed - keep,
				waits->running };
	thread->owed = keep;
	return emit(waits, thread, NULL, rest);
}

static struct tsym_error *end_thread(struct tsym_waits *waits, struct thread *thread, uint64_t time)
{
	if (thread->state == WAITING)
		TSYM_TRY(switch_in(waits, thread, time));
	if (thread->state == RUNNING)
		TSYM_TRY(see_running(waits, thread, time));
	thread->state = ENDED;
	TSYM_VECTOR_DEINIT(&thread->stack.frames);
	thread->stack.is_known = false;
	return emit_owed(waits, thread, 0);
}

static struct tsym_error *switch_out(struct tsym_waits *waits, struct thread *thread, uint64_t time,
				     enum tsym_wait_cause cause)
{
	if (thread->state == ENDED)
		return NULL;
	TSYM_TRY(see_running(waits, thread, time));
	if (cause == TSYM_WAIT_FOREVER)
		return end_thread(waits, thread, time);
	thread->state = WAITING;
	thread->cause = cause;
	return NULL;
}

// Where all switches of a CPU are sampled, the thread that runs there came in at the last one.
static struct tsym_error *guess_switch_in(struct tsym_waits *waits, struct thread *thread,
					  const struct tsym_record *record)
{
	if ((size_t)record->cpu >= waits->last_switches.count || thread->state == RUNNING)
		return NULL;
	uint64_t time = waits->last_switches.items[record->cpu];
	waits->has_guessed |= time >= thread->since;
	return time >= thread->since ? switch_in(waits, thread, time) : NULL;
}

// Samples stand for the running time since the last. Where much more has passed than one period,
// they missed it, as when the kernel's code may not be sampled.
static struct tsym_error *follow_running(struct tsym_waits *waits, struct thread *thread,
					 const struct tsym_record *record, uint64_t period)
{
	TSYM_TRY(guess_switch_in(waits, thread, record));
	uint64_t slice_start = thread->since;
	TSYM_TRY(see_running(waits, thread, record->time));
	thread->stack.is_known = false;
	if (period && thread->owed > period + period / 2)
		TSYM_TRY(emit_owed(waits, thread, period));
	TSYM_TRY(hold_stack(waits, record, &waits->scratch));
	struct stretch run = { waits->wall, TSYM_MAX(slice_start, thread->since - thread->owed),
			       thread->owed, TSYM_NO_ID };
	thread->owed = 0;
	return emit(waits, thread, &waits->scratch, run);
}

static struct tsym_error *note_cpu_switch(struct tsym_waits *waits,
					  const struct tsym_record *record)
{
	waits->has_whole_machine |= record->tid == 0;
	if (record->cpu < 0 || record->cpu >= MOST_CPUS)
		return NULL;
	if ((size_t)record->cpu >= waits->last_switches.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&waits->last_switches, (size_t)record->cpu + 1));
	waits->last_switches.items[record->cpu] = record->time;
	return NULL;
}

// `thread` is NULL for an idle CPU.
static struct tsym_error *follow_sampled_switch(struct tsym_waits *waits, struct thread *thread,
						const struct tsym_record *record)
{
	const struct tsym_switch *told = record->sample.leaving;
	if (waits->switch_event == TSYM_NO_ID)
		waits->switch_event = record->sample.event;
	if (waits->switch_event != record->sample.event)
		return NULL;
	if (thread) {
		TSYM_TRY(guess_switch_in(waits, thread, record));
		TSYM_TRY(hold_stack(waits, record, &thread->stack));
		TSYM_TRY(switch_out(waits, thread, record->time,
				    told ? told->cause : TSYM_WAIT_UNKNOWN));
	}
	if (!told)
		return note_cpu_switch(waits, record);
	if (told->next_tid <= 0)
		return NULL;
	struct thread *next = need_thread(waits, TSYM_NO_PID, told->next_tid);
	TSYM_TRY_ALLOC(next);
	return switch_in(waits, next, record->time);
}

static struct tsym_error *follow_sample(struct tsym_waits *waits, struct thread *thread,
					const struct tsym_record *record)
{
	const struct tsym_event *event =
		&waits->loader->profile->events.items[record->sample.event];
	if (thread && thread->state == ENDED)
		thread = NULL;
	if (event->role == TSYM_ROLE_SWITCH && !has_switch_records(waits))
		return follow_sampled_switch(waits, thread, record);
	if (thread && event->role == TSYM_ROLE_SWITCH)
		return hold_stack(waits, record, &thread->stack);
	if (!thread || event->role != TSYM_ROLE_RUNNING)
		return NULL;
	bool is_clock = strcmp(event->unit, "nanoseconds") == 0;
	return follow_running(waits, thread, record, is_clock ? record->sample.weight : 0);
}

// A thread that calls exec takes the ID of its process's first thread, which has then ended.
static struct tsym_error *follow_exec(struct tsym_waits *waits, struct thread *leader,
				      uint64_t time)
{
	if (leader->state == ENDED) {
		TSYM_FOR_EACH (thread, &waits->threads) {
			if (thread->pid == leader->pid)
				TSYM_TRY(end_thread(waits, thread, time));
		}
	}
	if (leader->state == ENDED || leader->state == UNSEEN)
		*leader = (struct thread){ leader->pid, leader->tid, RUNNING, .since = time,
					   .stack.frames = leader->stack.frames };
	return NULL;
}

static struct tsym_error *follow_fork(struct tsym_waits *waits, struct thread *thread,
				      uint64_t time)
{
	TSYM_TRY(end_thread(waits, thread, time));
	*thread = (struct thread){
		thread->pid,  thread->tid, WAITING, .is_new = true, .cause = TSYM_WAIT_PREEMPTED,
		.since = time
	};
	return NULL;
}

struct tsym_error *tsym_waits_follow(struct tsym_waits *waits, const struct tsym_record *record)
{
	struct thread *thread = NULL;
	if (record->type == TSYM_RECORD_NAME && record->pid == KTHREADD)
		waits->has_whole_machine |= tsym_span_is(record->naming.name, "kthreadd");
	if (record->time == TSYM_NO_TIME)
		return NULL;
	if (record->type == TSYM_RECORD_LOSS && record->loss.may_hold_switches)
		waits->last_loss = record->time;
	if (record->tid > 0)
		TSYM_TRY_ALLOC(thread = need_thread(waits, record->pid, record->tid));
	if (record->type == TSYM_RECORD_SAMPLE)
		return follow_sample(waits, thread, record);
	if (!thread)
		return NULL;

	switch (record->type) {
	case TSYM_RECORD_SWITCH:
		return record->switching.is_out
			       ? switch_out(waits, thread, record->time, record->switching.cause)
			       : switch_in(waits, thread, record->time);
	case TSYM_RECORD_FORK:
		return record->fork.already_running ? NULL
						    : follow_fork(waits, thread, record->time);
	case TSYM_RECORD_NAME:
		return record->naming.is_exec ? follow_exec(waits, thread, record->time) : NULL;
	case TSYM_RECORD_EXIT:
		TSYM_TRY(guess_switch_in(waits, thread, record));
		return switch_out(waits, thread, record->time, TSYM_WAIT_FOREVER);
	default:
		return NULL;
	}
}

struct tsym_error *tsym_waits_end_input(struct tsym_waits *waits)
{
	uint64_t paired = waits->paired; // these ends are no evidence
	TSYM_FOR_EACH (thread, &waits->threads)
		TSYM_TRY(end_thread(waits, thread, input_of(waits)->last_time));
	waits->paired = paired;
	waits->has_unfounded_guess |= waits->has_guessed && !waits->has_whole_machine;
	forget_input(waits);
	return NULL;
}

static struct tsym_error *drop_time(void *context, struct tsym_row_key *key)
{
	const struct tsym_waits *waits = context;
	if (key->event == waits->off_cpu || key->event == waits->wall)
		key->event = TSYM_NO_ID;
	return NULL;
}

struct tsym_error *tsym_waits_check_rows(struct tsym_waits *waits)
{
	bool has_pairs = waits->paired || has_switch_records(waits);
	if (has_pairs && !waits->has_unfounded_guess &&
	    waits->unpaired * PAIRED_FOR_EACH_UNPAIRED <= waits->paired)
		return NULL;
	tsym_report(waits->loader->config.reporter, TSYM_NOTE,
		    "the recording does not show when its waits ended, so it has counts and no "
		    "off-cpu or wall time; give perf record --switch-events");
	return tsym_profile_rewrite_rows(waits->loader->profile, drop_time, waits);
}
