// Which samples the user wants, by what they are rather than by their stacks.
#pragma once

#include "base/reporter.h"
#include "model/profile.h"

struct tsym_time_bound {
	bool is_set;
	bool from_start; // counted from the first sample, not on the trace's own clock
	uint64_t time;	 // nanoseconds
};

// A zeroed selection keeps every sample of the first event that has any.
struct tsym_selection {
	const char *event;	 // a name, or "all"
	bool count_samples;	 // weigh each sample as 1
	bool keeps_columns;	 // with no `event`, all sample types of pprof files are kept
	const char *weight_tag;	 // weigh each sample by this number, and drop those without it
	const char *const *tags; // each "KEY=VALUE"; of those with one key, any may match
	size_t tag_count;
	const int32_t *pids;
	size_t pid_count;
	const char *const *threads; // each a thread ID, or a name with shell wildcards
	size_t thread_count;
	struct tsym_time_bound from, to; // `to` is exclusive
};

// Parses "FROM,TO" in seconds, where either may be empty and "+" counts from the first sample.
TSYM_CHECK struct tsym_error *tsym_selection_parse_time(struct tsym_selection *selection,
							const char *label, const char *text);

// Whether it chooses among the samples of an event: by process, thread, time or tag.
static inline bool tsym_selection_picks_samples(const struct tsym_selection *selection)
{
	return selection->tag_count || selection->pid_count || selection->thread_count ||
	       selection->from.is_set || selection->to.is_set;
}

bool tsym_selection_has_thread(const struct tsym_selection *selection,
			       const struct tsym_profile *profile, uint32_t id);
bool tsym_selection_has_time(const struct tsym_selection *selection, uint64_t time, uint64_t start);
// Cuts the stretch from `*time` down to the chosen times. Returns false if nothing remains.
bool tsym_selection_clip(const struct tsym_selection *selection, uint64_t start, uint64_t *time,
			 uint64_t *length);
// `tags` may be NULL.
TSYM_CHECK struct tsym_error *tsym_selection_has_tags(const struct tsym_selection *selection,
						      const struct tsym_tags *tags, bool *ret);
// Whether `wanted` is the event's name, with or without modifiers such as ":u".
bool tsym_event_is_called(const struct tsym_event *event, const char *wanted);

// Drops the rows of the events that were not chosen, and applies the choice of weight.
TSYM_CHECK struct tsym_error *tsym_selection_apply(const struct tsym_selection *selection,
						   struct tsym_profile *profile,
						   const struct tsym_reporter *reporter);
