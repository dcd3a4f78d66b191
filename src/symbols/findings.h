// What the searches for one module's files came up with: the makings of its diagnosis.
#pragma once

#include "base/buffer.h"
#include "model/module_spec.h"

// A zeroed one is empty.
struct tsym_findings {
	enum tsym_miss miss; // for all addresses, if there is no source of names
	struct tsym_buffer detail, tried, remedy_subject;
	enum tsym_remedy remedy;
	bool unverified, has_void_id;
};

// These two replace the earlier text.
TSYM_PRINTF(3)
void tsym_findings_conclude(struct tsym_findings *findings, enum tsym_miss miss, const char *format,
			    ...);
// `subject` may be NULL.
void tsym_findings_advise(struct tsym_findings *findings, enum tsym_remedy remedy,
			  const char *subject);
void tsym_findings_add_tried(struct tsym_findings *findings, const char *line);

// Fails if there was no memory for some of the text.
TSYM_CHECK struct tsym_error *tsym_findings_check(const struct tsym_findings *findings);
struct tsym_diagnosis tsym_findings_diagnosis(const struct tsym_findings *findings);
void tsym_findings_deinit(struct tsym_findings *findings);
