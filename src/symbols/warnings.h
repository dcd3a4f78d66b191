// Warnings that come up on any thread, held until they can be reported in a fixed order.
#pragma once

#include <pthread.h>

#include "base/intern.h"
#include "base/reporter.h"

// Each topic has a cap of its own, so that many of one cannot hide the others.
enum tsym_topic {
	TSYM_TOPIC_OPTIONS,
	TSYM_TOPIC_REFUSED,
	TSYM_TOPIC_UNREADABLE, // a whole file
	TSYM_TOPIC_DAMAGE,     // part of a file that is in use; --strict fails on these
	TSYM_TOPIC_NOT_FOUND,  // the last, so that it can be held back
	TSYM_TOPIC_COUNT,
};

struct tsym_warnings {
	pthread_mutex_t lock;
	struct tsym_topic_warnings {
		struct tsym_intern texts;
		uint32_t reported; // of `texts`, whether shown or only counted
	} topics[TSYM_TOPIC_COUNT];
	bool lost; // for lack of memory
};

void tsym_warnings_init(struct tsym_warnings *warnings);
void tsym_warnings_deinit(struct tsym_warnings *warnings);

// A text that was given before is dropped.
TSYM_PRINTF(3)
void tsym_warn(struct tsym_warnings *warnings, enum tsym_topic topic, const char *format, ...);
bool tsym_warnings_has_new(struct tsym_warnings *warnings, enum tsym_topic topic);
// Passes on the new ones of the topics before `end`, sorted.
void tsym_warnings_report(struct tsym_warnings *warnings, enum tsym_topic end,
			  const struct tsym_reporter *reporter);
