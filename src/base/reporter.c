#include "base/reporter.h"

#include "base/cleanup.h"
#include "base/format.h"

void tsym_report(const struct tsym_reporter *reporter, enum tsym_severity severity,
		 const char *format, ...)
{
	if (!reporter || !reporter->message)
		return;
	TSYM_AUTO_FREE char *text = TSYM_FORMAT_VARARGS(format);
	reporter->message(reporter->context, severity, text ? text : "no memory for this message");
}

void tsym_report_advice(const struct tsym_reporter *reporter, enum tsym_severity severity,
			enum tsym_remedy remedy, const char *format, ...)
{
	TSYM_AUTO_FREE char *cause = TSYM_FORMAT_VARARGS(format);
	TSYM_SCOPED(tsym_buffer) advice = { 0 };
	if (reporter && reporter->put_remedy) {
		tsym_put_text(&advice, "; ");
		reporter->put_remedy(&advice, remedy, NULL);
	}
	tsym_report(reporter, severity, "%s%s", cause ?: "no memory for this message",
		    tsym_buffer_text(&advice) ?: "");
}

const char *tsym_choice_name(const struct tsym_reporter *reporter, enum tsym_choice choice)
{
	const char *name =
		reporter && reporter->choice_names ? reporter->choice_names[choice] : NULL;
	return name ?: "a choice";
}

void tsym_report_progress(const struct tsym_reporter *reporter, const char *activity, uint64_t done,
			  uint64_t total)
{
	if (reporter && reporter->progress)
		reporter->progress(reporter->context, activity, done, total);
}

void tsym_report_guard(const struct tsym_reporter *reporter, const char *subject,
		       unsigned cpu_seconds)
{
	if (reporter && reporter->guard)
		reporter->guard(reporter->context, subject, cpu_seconds);
}
