// Filters on named stacks. Patterns are PCRE2 and match anywhere in the text.
#pragma once

#include "model/profile.h"

struct tsym_patterns {
	const char *const *items;
	size_t count;
	const char *label; // for messages
};

// What a pattern is matched against: a frame's name, its module's path, or its source file's.
enum tsym_frame_part { TSYM_PART_NAME, TSYM_PART_MODULE, TSYM_PART_FILE, TSYM_PART_COUNT };

// Of the patterns in one list, any may match. Each list that has some must be satisfied.
struct tsym_filter_rules {
	struct tsym_patterns focus;  // keep only stacks with a frame that matches
	struct tsym_patterns ignore; // drop stacks with such a frame
	struct tsym_patterns hide;   // remove such frames; their cost goes to their callers
	struct tsym_patterns only;   // remove all other frames
};

struct tsym_filter_config {
	struct tsym_filter_rules rules[TSYM_PART_COUNT];
	bool collapse_recursion; // a function that calls itself becomes one frame
	bool no_inline;		 // remove inlined frames, which an input with names may bring
	bool merge_threads;
};

// Whether it keeps only some stacks.
bool tsym_filter_chooses_stacks(const struct tsym_filter_config *config);
bool tsym_filter_needs_files(const struct tsym_filter_config *config);

struct tsym_filter;

TSYM_CHECK struct tsym_error *tsym_filter_create(const struct tsym_filter_config *config,
						 struct tsym_profile *profile,
						 struct tsym_filter **ret);
void tsym_filter_destroy(struct tsym_filter *filter);
TSYM_DEFINE_AUTO(tsym_filter);

// Whether --focus and --ignore keep a named stack.
TSYM_CHECK struct tsym_error *tsym_filter_keeps(struct tsym_filter *filter, struct tsym_stack stack,
						bool *ret);
// The location that remains of `location` when its hidden and repeated lines are gone, or
// TSYM_NO_ID. Walk a stack outwards, with `*callee_name` set to TSYM_NO_ID at first.
TSYM_CHECK struct tsym_error *tsym_filter_location(struct tsym_filter *filter, uint32_t location,
						   uint32_t *callee_name, uint32_t *ret);
// Filters every row of the profile.
TSYM_CHECK struct tsym_error *tsym_filter_apply(struct tsym_filter *filter);
