// How far a named profile can be trusted. Figures count samples, whatever their weight.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

// What one module costs, for one reason.
struct tsym_name_loss {
	uint32_t module;
	enum tsym_miss miss;
	uint64_t samples; // with such a frame anywhere
	uint64_t leaves;  // with such a frame innermost
	uint64_t frames;
	double weight; // of `samples`, as a share of their event
};

struct tsym_health {
	uint64_t samples, named_leaves;
	uint64_t frames, named_frames;
	uint64_t truncated, truncated_by[TSYM_TRUNCATION_COUNT];
	uint64_t stray_chains; // a caller is in no mapping: the mark of missing frame pointers
	uint64_t recorded, lost, throttles; // of the whole recording
	// Nanoseconds of off-cpu and wall, where one sample may outweigh all the others.
	double time, truncated_time, unseen_time;
	TSYM_VECTOR(struct tsym_name_loss) losses; // the costliest first
};

TSYM_CHECK struct tsym_error *tsym_health_measure(const struct tsym_profile *profile,
						  struct tsym_health *ret);
void tsym_health_deinit(struct tsym_health *health);

// Whether nothing is unnamed, cut short or lost.
bool tsym_health_is_perfect(const struct tsym_health *health);

enum tsym_verdict { TSYM_VERDICT_GOOD, TSYM_VERDICT_FAIR, TSYM_VERDICT_POOR };

enum tsym_verdict tsym_health_verdict(const struct tsym_health *health);
// Whether the verdict is not good, or a file that was refused or unreadable costs names.
bool tsym_health_needs_warning(const struct tsym_health *health);
// "good", "fair" or "poor".
const char *tsym_verdict_name(enum tsym_verdict verdict);
// One line without its newline: "3.1% of frames unnamed (most in libz.so.1), 12 samples lost".
void tsym_put_health_summary(struct tsym_buffer *out, const struct tsym_health *health,
			     const struct tsym_profile *profile);

// From 0 to 1. Nothing out of nothing is 0.
double tsym_share(uint64_t part, uint64_t whole);
double tsym_health_named_frame_share(const struct tsym_health *health);
double tsym_health_time_share(const struct tsym_health *health, double time);
double tsym_health_lost_share(const struct tsym_health *health);
// "12.5%". Never rounds to nothing or to everything.
void tsym_put_share(struct tsym_buffer *out, double share);
