// Checks a chain of frame pointers against the code that it passes through. The recorder follows
// the register blindly: it skips the caller of a function that has no frame record, and goes astray
// in one that uses the register for something else. Code whose file is not at hand is believed.
#pragma once

#include "unwind/unwinder.h"

enum tsym_chain {
	TSYM_CHAIN_NONE,
	TSYM_CHAIN_FROM_LEAF,
	TSYM_CHAIN_FROM_CALLER, // saved registers have given the caller of the innermost frame
};

struct tsym_chain_checker;

// It adds locations to `profile`, and has no use for the machine of `config`.
TSYM_CHECK struct tsym_error *tsym_chain_checker_create(const struct tsym_unwinder_config *config,
							struct tsym_profile *profile,
							struct tsym_chain_checker **ret);
void tsym_chain_checker_destroy(struct tsym_chain_checker *checker);
TSYM_DEFINE_AUTO(tsym_chain_checker);

// Reads the code at the innermost user frames of the stacks that are to be checked, in the order of
// addresses. Those are most of the distinct ones, and their pages need then not stay in memory.
// A stack is borrowed until it is studied.
TSYM_CHECK struct tsym_error *tsym_chain_note(struct tsym_chain_checker *checker,
					      struct tsym_stack stack);
TSYM_CHECK struct tsym_error *tsym_chain_study_noted(struct tsym_chain_checker *checker);

#define TSYM_ADDED_FRAME UINT32_MAX

struct tsym_checked_chain {
	struct tsym_stack stack;
	// For each location, its index in the given stack, or TSYM_ADDED_FRAME. NULL if `stack` is
	// the given one.
	const uint32_t *origins;
	bool is_cut;	  // it went astray, and the rest was dropped
	bool is_rootless; // it is known to lack its outer frames
};

// `stack` may begin with kernel frames. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_chain_check(struct tsym_chain_checker *checker,
					       struct tsym_stack stack, enum tsym_chain kind,
					       struct tsym_checked_chain *ret);
