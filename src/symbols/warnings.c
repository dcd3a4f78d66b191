#include "symbols/warnings.h"

#include "base/format.h"

#define MOST_SHOWN 5

static const char *const subjects[TSYM_TOPIC_COUNT] = {
	[TSYM_TOPIC_OPTIONS] = "options",
	[TSYM_TOPIC_REFUSED] = "files that were refused",
	[TSYM_TOPIC_UNREADABLE] = "files that could not be read",
	[TSYM_TOPIC_DAMAGE] = "damaged symbols or debug data",
	[TSYM_TOPIC_NOT_FOUND] = "files that were not found",
};

void tsym_warnings_init(struct tsym_warnings *warnings)
{
	*warnings = (struct tsym_warnings){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void tsym_warnings_deinit(struct tsym_warnings *warnings)
{
	for (size_t topic = 0; topic < TSYM_TOPIC_COUNT; topic++)
		tsym_intern_deinit(&warnings->topics[topic].texts);
	pthread_mutex_destroy(&warnings->lock);
}

void tsym_warn(struct tsym_warnings *warnings, enum tsym_topic topic, const char *format, ...)
{
	TSYM_AUTO_FREE char *text = TSYM_FORMAT_VARARGS(format);
	uint32_t id;
	pthread_mutex_lock(&warnings->lock);
	if (!text || !tsym_intern_add(&warnings->topics[topic].texts, tsym_span_of(text), &id))
		warnings->lost = true;
	pthread_mutex_unlock(&warnings->lock);
}

// The first new text that sorts after `previous`, or NULL.
static const char *next_text(const struct tsym_topic_warnings *topic, const char *previous)
{
	const char *next = NULL;
	for (uint32_t id = topic->reported; id < tsym_intern_count(&topic->texts); id++) {
		const char *text = tsym_intern_get(&topic->texts, id).data;
		if (strcmp(text, previous) > 0 && (!next || strcmp(text, next) < 0))
			next = text;
	}
	return next;
}

static void report_topic(struct tsym_warnings *warnings, enum tsym_topic which,
			 const struct tsym_reporter *reporter)
{
	struct tsym_topic_warnings *topic = &warnings->topics[which];
	enum tsym_severity severity = which == TSYM_TOPIC_DAMAGE ? TSYM_DAMAGE : TSYM_WARNING;
	uint32_t total = tsym_intern_count(&topic->texts), shown = topic->reported;

	for (const char *text = next_text(topic, ""); text && shown < MOST_SHOWN; shown++) {
		tsym_report(reporter, severity, "%s", text);
		text = next_text(topic, text);
	}
	if (shown < total)
		tsym_report(reporter, severity, "%u more about %s", total - shown, subjects[which]);
	topic->reported = total;
}

bool tsym_warnings_has_new(struct tsym_warnings *warnings, enum tsym_topic which)
{
	pthread_mutex_lock(&warnings->lock);
	const struct tsym_topic_warnings *topic = &warnings->topics[which];
	bool has_new = topic->reported < tsym_intern_count(&topic->texts);
	pthread_mutex_unlock(&warnings->lock);
	return has_new;
}

void tsym_warnings_report(struct tsym_warnings *warnings, enum tsym_topic end,
			  const struct tsym_reporter *reporter)
{
	pthread_mutex_lock(&warnings->lock);
	for (enum tsym_topic topic = 0; topic < end; topic++)
		report_topic(warnings, topic, reporter);
	if (warnings->lost)
		tsym_report(reporter, TSYM_WARNING, "there was no memory for some warnings");
	warnings->lost = false;
	pthread_mutex_unlock(&warnings->lock);
}
