// What to tell the user about each fault of a profile.
#pragma once

#include "analyze/health.h"

struct tsym_advice {
	const char *key; // a fixed word for JSON
	const char *cause;
	enum tsym_remedy remedy;
};

// A fault of the recording rather than of one module, and the samples that it touches.
struct tsym_fault {
	struct tsym_advice advice;
	uint64_t count;
	double share; // 0 where it has no meaning
};

struct tsym_faults {
	struct tsym_fault items[TSYM_TRUNCATION_COUNT + 3];
	size_t count;
};

const struct tsym_advice *tsym_truncation_advice(enum tsym_truncation truncation);
struct tsym_faults tsym_health_faults(const struct tsym_health *health);
// The module's own remedy if the search for its names left one, or else a general one.
enum tsym_remedy tsym_name_loss_remedy(const struct tsym_name_loss *loss,
				       const struct tsym_profile *profile);
