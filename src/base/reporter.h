// How code below the command line tells the user something without printing or failing.
#pragma once

#include <stdint.h>

#include "base/buffer.h"

enum tsym_severity {
	TSYM_NOTE,    // a choice that was made for the user
	TSYM_WARNING, // the result is poorer than it could be
	TSYM_DAMAGE,  // part of the input was unreadable and is left out; --strict fails on these
};

// Any function may be NULL. Call them from one thread at a time, and in an order that does not
// depend on timing.
struct tsym_reporter {
	void (*message)(void *context, enum tsym_severity severity, const char *text);
	// `total` is 0 if unknown. A NULL `activity` says that it has ended.
	void (*progress)(void *context, const char *activity, uint64_t done, uint64_t total);
	void *context;
	// Called before a call into a library that bad input can crash or stall, and with NULL
	// after it. `subject` is "INPUT: LIBRARY". Only the owner of the process can act on that.
	void (*guard)(void *context, const char *subject, unsigned cpu_seconds);
	// The front end's own words. A remedy is one line; `subject` is NULL where it has none.
	void (*put_remedy)(struct tsym_buffer *out, enum tsym_remedy remedy, const char *subject);
	const char *const *choice_names; // by enum tsym_choice; any of them may be NULL
	// Tells of a temporary folder, which the owner of the process may remove at a signal.
	void (*note_temporary)(const char *path);
};

// All accept a NULL reporter.
TSYM_PRINTF(3)
void tsym_report(const struct tsym_reporter *reporter, enum tsym_severity severity,
		 const char *format, ...);
// The same, followed by the remedy if the front end has words for it.
TSYM_PRINTF(4)
void tsym_report_advice(const struct tsym_reporter *reporter, enum tsym_severity severity,
			enum tsym_remedy remedy, const char *format, ...);
const char *tsym_choice_name(const struct tsym_reporter *reporter, enum tsym_choice choice);
void tsym_report_progress(const struct tsym_reporter *reporter, const char *activity, uint64_t done,
			  uint64_t total);
void tsym_report_guard(const struct tsym_reporter *reporter, const char *subject,
		       unsigned cpu_seconds);
