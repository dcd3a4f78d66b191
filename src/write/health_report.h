// The report of `tracesym doctor`.
#pragma once

#include "analyze/health.h"

struct tsym_health_report {
	const struct tsym_health *health;
	const struct tsym_profile *profile;
	bool input_is_damaged;
	bool lists_all; // the text names every module and place, not only the first few
	const char *how_to_list_all;
	void (*put_remedy)(struct tsym_buffer *out, enum tsym_remedy remedy, const char *subject);
};

void tsym_put_health_text(struct tsym_buffer *out, const struct tsym_health_report *report);
void tsym_put_health_json(struct tsym_buffer *out, const struct tsym_health_report *report);
