// What a recording says about threads that leave a CPU and come back.
#include "read/perf/recording.h"

// In the raw data of sched:sched_switch, on a 64-bit kernel.
#define PREV_PID 24
#define PREV_STATE 32
#define NEXT_PID 56
#define SLEEPING_STATES 0xff // the bit for preemption lies above these, wherever a version has it
#define DEAD_STATES 0x30

struct survey {
	bool has_records, has_stacks, has_every_switch, has_running;
};

static struct survey survey_events(const struct tsym_perf_events *events)
{
	struct survey found = { 0 };
	TSYM_FOR_EACH (event, &events->all) {
		enum tsym_event_role role = tsym_perf_event_role(event);
		found.has_records |= (event->flags & PERF_FLAG_SWITCH_RECORDS) != 0;
		found.has_stacks |= role == TSYM_ROLE_SWITCH;
		found.has_every_switch |=
			role == TSYM_ROLE_SWITCH && tsym_perf_event_usual_period(event) == 1;
		found.has_running |= role == TSYM_ROLE_RUNNING;
	}
	return found;
}

static struct tsym_error *add_time(struct tsym_profile *profile, enum tsym_event_role role)
{
	struct tsym_event event = { role == TSYM_ROLE_WALL ? "wall" : "off-cpu", "nanoseconds",
				    .is_duration = true, .role = role };
	uint32_t id;
	return tsym_profile_add_event(profile, &event, &id);
}

// The first event is the default. That is time, if the recording was made to see where threads
// wait.
struct tsym_error *tsym_perf_announce_switching(struct tsym_perf_recording *recording)
{
	struct tsym_profile *profile = recording->reading->profile;
	struct survey found = survey_events(&recording->events);
	if (recording->events.lacks_times || !(found.has_records || found.has_every_switch))
		return NULL;
	recording->reading->provenance->switching =
		found.has_records ? TSYM_SWITCHING_RECORDS : TSYM_SWITCHING_SAMPLES;
	recording->reading->provenance->has_wait_stacks = found.has_stacks;
	if (!found.has_stacks)
		TSYM_TRY(tsym_perf_events_register(&recording->events, NULL, profile));
	TSYM_TRY(add_time(profile, found.has_running ? TSYM_ROLE_WALL : TSYM_ROLE_OFF_CPU));
	return add_time(profile, found.has_running ? TSYM_ROLE_OFF_CPU : TSYM_ROLE_WALL);
}

void tsym_perf_parse_switch(const struct tsym_perf_raw *raw, struct tsym_record *record)
{
	record->type = TSYM_RECORD_SWITCH;
	record->switching = (struct tsym_switch){
		.is_out = raw->misc & PERF_MISC_SWITCH_OUT,
		.cause = raw->misc & PERF_MISC_SWITCH_PREEMPTED ? TSYM_WAIT_PREEMPTED
								: TSYM_WAIT_BLOCKED,
		.next_tid = TSYM_NO_PID,
	};
}

bool tsym_perf_parse_sched_switch(struct tsym_cursor raw, int32_t tid, struct tsym_switch *ret)
{
	uint64_t state = tsym_perf_word_at(raw, PREV_STATE);
	tsym_cursor_seek(&raw, PREV_PID);
	int32_t leaver = (int32_t)tsym_cursor_u32(&raw);
	tsym_cursor_seek(&raw, NEXT_PID);
	*ret = (struct tsym_switch){ true, TSYM_WAIT_PREEMPTED, (int32_t)tsym_cursor_u32(&raw) };
	if (state & SLEEPING_STATES)
		ret->cause = state & DEAD_STATES ? TSYM_WAIT_FOREVER : TSYM_WAIT_BLOCKED;
	// A thread that has ended has lost its ID.
	return !raw.failed && (leaver == tid || tid == TSYM_NO_PID);
}
