#include "symbols/findings.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/format.h"

static void append(struct tsym_buffer *buffer, const char *text)
{
	if (!text) // formatting it failed
		buffer->failure = ENOMEM;
	tsym_put_span(buffer, tsym_span_of(text));
	tsym_buffer_text(buffer); // ends it now, so that reading needs no change
}

void tsym_findings_conclude(struct tsym_findings *findings, enum tsym_miss miss, const char *format,
			    ...)
{
	TSYM_AUTO_FREE char *text = TSYM_FORMAT_VARARGS(format);
	findings->miss = miss;
	findings->detail.size = 0;
	append(&findings->detail, text);
}

void tsym_findings_advise(struct tsym_findings *findings, enum tsym_remedy remedy,
			  const char *subject)
{
	findings->remedy = remedy;
	findings->remedy_subject.size = 0;
	if (subject)
		append(&findings->remedy_subject, subject);
}

void tsym_findings_add_tried(struct tsym_findings *findings, const char *line)
{
	for (struct tsym_span rest = tsym_buffer_span(&findings->tried); rest.size;) {
		if (tsym_span_is(tsym_span_take_until(&rest, '\n'), line))
			return;
	}
	if (findings->tried.size)
		tsym_put_char(&findings->tried, '\n');
	append(&findings->tried, line);
}

struct tsym_error *tsym_findings_check(const struct tsym_findings *findings)
{
	TSYM_TRY(tsym_buffer_check(&findings->detail));
	TSYM_TRY(tsym_buffer_check(&findings->tried));
	return tsym_buffer_check(&findings->remedy_subject);
}

static const char *text_of(const struct tsym_buffer *buffer)
{
	return buffer->size && !buffer->failure ? buffer->data : NULL;
}

struct tsym_diagnosis tsym_findings_diagnosis(const struct tsym_findings *findings)
{
	return (struct tsym_diagnosis){
		.detail = text_of(&findings->detail),
		.tried = text_of(&findings->tried),
		.remedy = findings->remedy,
		.remedy_subject = text_of(&findings->remedy_subject),
		.unverified = findings->unverified,
		.has_void_id = findings->has_void_id,
	};
}

void tsym_findings_deinit(struct tsym_findings *findings)
{
	tsym_buffer_deinit(&findings->detail);
	tsym_buffer_deinit(&findings->tried);
	tsym_buffer_deinit(&findings->remedy_subject);
}
