#include "analyze/selection.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/buffer.h"

#define NANOSECONDS_PER_SECOND 1000000000u
#define MOST_EVENTS_LISTED 12

static bool parse_seconds(struct tsym_span text, uint64_t *ret)
{
	uint64_t whole = 0, fraction = 0;
	bool has_digits = tsym_take_decimal(&text, &whole);
	if (tsym_span_take_prefix(&text, ".")) {
		for (uint64_t worth = NANOSECONDS_PER_SECOND / 10;
		     text.size && tsym_is_digit(text.data[0]); worth /= 10) {
			fraction += worth * (uint64_t)(text.data[0] - '0');
			text = tsym_span_skip(text, 1);
			has_digits = true;
		}
	}
	return has_digits && text.size == 0 &&
	       !__builtin_mul_overflow(whole, NANOSECONDS_PER_SECOND, ret) &&
	       !__builtin_add_overflow(*ret, fraction, ret);
}

static bool parse_bound(struct tsym_span text, struct tsym_time_bound *ret)
{
	text = tsym_span_trim(text);
	*ret = (struct tsym_time_bound){ .is_set = text.size > 0 };
	ret->from_start = tsym_span_take_prefix(&text, "+");
	return !ret->is_set || parse_seconds(text, &ret->time);
}

struct tsym_error *tsym_selection_parse_time(struct tsym_selection *selection, const char *label,
					     const char *text)
{
	struct tsym_span rest = tsym_span_of(text);
	struct tsym_time_bound from, to;
	if (!strchr(text, ',') || !parse_bound(tsym_span_take_until(&rest, ','), &from) ||
	    !parse_bound(rest, &to))
		return tsym_error_usage("%s takes FROM,TO in seconds, such as 812.5,814 or "
					"+1,+2.5 or +10, and not '%s'",
					label, text);
	if (from.is_set && to.is_set && from.from_start == to.from_start && from.time >= to.time)
		return tsym_error_usage("%s %s does not end after it begins", label, text);
	selection->from = from;
	selection->to = to;
	return NULL;
}

static bool has_pid(const struct tsym_selection *selection, const struct tsym_thread *thread)
{
	// perf script's default columns give only a thread ID.
	int32_t pid = thread->pid == TSYM_NO_PID ? thread->tid : thread->pid;
	for (size_t i = 0; i < selection->pid_count; i++) {
		if (selection->pids[i] == pid)
			return true;
	}
	return selection->pid_count == 0;
}

static bool is_thread_called(const struct tsym_thread *thread, const char *name, const char *wanted)
{
	uint64_t tid;
	if (tsym_parse_decimal(tsym_span_of(wanted), &tid) && thread->tid >= 0 &&
	    tid == (uint64_t)thread->tid)
		return true;
	return strcmp(wanted, name) == 0 || fnmatch(wanted, name, 0) == 0;
}

bool tsym_selection_has_thread(const struct tsym_selection *selection,
			       const struct tsym_profile *profile, uint32_t id)
{
	const struct tsym_thread *thread = tsym_profile_thread(profile, id);
	if (!has_pid(selection, thread))
		return false;
	const char *name = tsym_profile_string(profile, thread->name).data;
	for (size_t i = 0; i < selection->thread_count; i++) {
		if (is_thread_called(thread, name, selection->threads[i]))
			return true;
	}
	return selection->thread_count == 0;
}

static bool has_reached(const struct tsym_time_bound *bound, uint64_t time, uint64_t start)
{
	uint64_t origin = bound->from_start ? start : 0;
	return time >= origin && time - origin >= bound->time;
}

bool tsym_selection_has_time(const struct tsym_selection *selection, uint64_t time, uint64_t start)
{
	const struct tsym_time_bound *from = &selection->from, *to = &selection->to;
	if (time == TSYM_NO_TIME)
		return !from->is_set && !to->is_set;
	return (!from->is_set || has_reached(from, time, start)) &&
	       (!to->is_set || !has_reached(to, time, start));
}

static uint64_t time_of(const struct tsym_time_bound *bound, uint64_t start)
{
	uint64_t time;
	return __builtin_add_overflow(bound->time, bound->from_start ? start : 0, &time)
		       ? UINT64_MAX
		       : time;
}

bool tsym_selection_clip(const struct tsym_selection *selection, uint64_t start, uint64_t *time,
			 uint64_t *length)
{
	uint64_t from = *time, to = from + TSYM_MIN(*length, UINT64_MAX - from);
	if (from == TSYM_NO_TIME || from == to)
		return tsym_selection_has_time(selection, from, start);
	if (selection->from.is_set)
		from = TSYM_MAX(from, time_of(&selection->from, start));
	if (selection->to.is_set)
		to = TSYM_MIN(to, time_of(&selection->to, start));
	if (from >= to)
		return false;
	*time = from;
	*length = to - from;
	return true;
}

// A number equals one in any spelling. Text may have shell wildcards.
static struct tsym_error *has_value(const struct tsym_tag *tag, const char *wanted, bool *ret)
{
	struct tsym_tag number;
	if (tsym_tag_is_number(tag) && tsym_tag_parse_number(tsym_span_of(wanted), &number)) {
		*ret = number.number == tag->number;
		return NULL;
	}
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	tsym_put_tag_value(&text, tag);
	const char *value = tsym_buffer_text(&text);
	TSYM_TRY_ALLOC(value);
	*ret = strcmp(wanted, value) == 0 || fnmatch(wanted, value, 0) == 0;
	return NULL;
}

// Whether a tag with this key has any of the values that are wanted for it.
static struct tsym_error *has_key(const struct tsym_selection *selection,
				  const struct tsym_tags *tags, struct tsym_span key, bool *ret)
{
	*ret = false;
	for (size_t i = 0; tags && i < selection->tag_count; i++) {
		struct tsym_span value = tsym_span_of(selection->tags[i]);
		if (!tsym_span_equal(tsym_span_take_until(&value, '='), key))
			continue;
		for (size_t j = 0; j < tags->count && !*ret; j++) {
			if (tsym_span_equal(tags->items[j].key, key))
				TSYM_TRY(has_value(&tags->items[j], value.data ?: "", ret));
		}
	}
	return NULL;
}

struct tsym_error *tsym_selection_has_tags(const struct tsym_selection *selection,
					   const struct tsym_tags *tags, bool *ret)
{
	*ret = true;
	for (size_t i = 0; i < selection->tag_count && *ret; i++) {
		struct tsym_span wanted = tsym_span_of(selection->tags[i]);
		TSYM_TRY(has_key(selection, tags, tsym_span_take_until(&wanted, '='), ret));
	}
	return NULL;
}

bool tsym_event_is_called(const struct tsym_event *event, const char *wanted)
{
	struct tsym_span rest = tsym_span_of(event->name);
	if (!tsym_span_take_prefix(&rest, wanted))
		return false;
	if (tsym_span_take_prefix(&rest, ":")) // "sched:sched_switch" has no modifiers
		return strspn(rest.data, "ukhpPGHSDIWebR") == rest.size;
	return rest.size == 0 || rest.data[0] == '/';
}

// "a (12 samples), b (3 samples)": the events that have samples, but for `except`.
static const char *list_events(struct tsym_buffer *list, const struct tsym_profile *profile,
			       uint32_t except)
{
	size_t listed = 0;
	for (uint32_t id = 0; id < profile->events.count; id++) {
		const struct tsym_event *event = &profile->events.items[id];
		if (id == except || event->total_count == 0 || listed++ >= MOST_EVENTS_LISTED)
			continue;
		tsym_put_format(list, "%s%s (%" PRIu64 " sample%s)", listed > 1 ? ", " : "",
				event->name, event->total_count,
				event->total_count == 1 ? "" : "s");
	}
	if (listed > MOST_EVENTS_LISTED)
		tsym_put_format(list, " and %zu more", listed - MOST_EVENTS_LISTED);
	return tsym_buffer_text(list);
}

// The event with exactly the wanted name, else the first with samples that answers to it.
static uint32_t choose_event(const struct tsym_profile *profile, const char *wanted,
			     size_t *candidates_ret)
{
	uint32_t chosen = TSYM_NO_ID;
	*candidates_ret = 0;
	for (uint32_t id = 0; id < profile->events.count; id++) {
		const struct tsym_event *event = &profile->events.items[id];
		if (event->total_count == 0 && event->total_weight == 0)
			continue;
		if (wanted && !tsym_event_is_called(event, wanted))
			continue;
		if (++*candidates_ret == 1 ||
		    (wanted && strcmp(event->name, wanted) == 0 &&
		     strcmp(profile->events.items[chosen].name, wanted) != 0))
			chosen = id;
	}
	return chosen;
}

static struct tsym_error *keep_one_event(void *context, struct tsym_row_key *key)
{
	if (key->event != *(const uint32_t *)context)
		key->event = TSYM_NO_ID;
	return NULL;
}

static struct tsym_error *apply_event(const char *wanted, struct tsym_profile *profile,
				      const struct tsym_reporter *reporter)
{
	size_t candidates;
	uint32_t chosen = choose_event(profile, wanted, &candidates);
	TSYM_SCOPED(tsym_buffer) others = { 0 };
	TSYM_TRY_ALLOC(list_events(&others, profile, chosen));
	if (chosen == TSYM_NO_ID && wanted)
		return tsym_error_input("no samples of event '%s'; there are %s", wanted,
					others.data);
	if (chosen == TSYM_NO_ID || profile->events.count == 1)
		return NULL;

	if (candidates > 1)
		tsym_report(reporter, TSYM_NOTE, "showing event %s; %s chooses another or all: %s",
			    profile->events.items[chosen].name,
			    tsym_choice_name(reporter, TSYM_CHOICE_EVENT), others.data);
	TSYM_FOR_EACH (event, &profile->events)
		event->column = 0;
	return tsym_profile_rewrite_rows(profile, keep_one_event, &chosen);
}

static void weigh_by_count(struct tsym_profile *profile)
{
	TSYM_FOR_EACH (event, &profile->events) {
		*event = (struct tsym_event){ .name = event->name,
					      .unit = "samples",
					      .period = 1,
					      .total_weight = event->total_count,
					      .total_count = event->total_count };
	}
	TSYM_FOR_EACH (row, &profile->rows)
		row->weight = row->count;
	TSYM_FOR_EACH (moment, &profile->moments)
		moment->weight = moment->count;
}

struct tsym_error *tsym_selection_apply(const struct tsym_selection *selection,
					struct tsym_profile *profile,
					const struct tsym_reporter *reporter)
{
	bool keeps_all = selection->event
				 ? strcmp(selection->event, "all") == 0
				 : selection->keeps_columns && tsym_profile_has_columns(profile);
	if (!keeps_all)
		TSYM_TRY(apply_event(selection->event, profile, reporter));
	if (selection->count_samples)
		weigh_by_count(profile);
	return NULL;
}
