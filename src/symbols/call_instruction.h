// Tells from machine code whether an address can be a return address, and what was called.
#pragma once

#include "base/span.h"
#include "model/record.h"

// The longest call instruction, without its prefixes.
#define TSYM_LONGEST_CALL 7

enum tsym_call_kind {
	TSYM_CALL_NONE,	    // no call ends here, so this is no return address
	TSYM_CALL_DIRECT,   // `target` is the code that was called
	TSYM_CALL_SLOT,	    // `target` is a word that holds its address, as in the GOT
	TSYM_CALL_INDIRECT, // the code does not show what was called
};

struct tsym_call_instruction {
	enum tsym_call_kind kind;
	uint64_t target;
};

// The call that ends at `address`. `before` is code that ends there: TSYM_LONGEST_CALL bytes, or as
// many as there are. The target is in the same terms as `address`. An architecture other than
// x86-64 and arm64 has no calls.
//
// x86-64 cannot be read backwards with certainty: a few other places in a hundred pass for return
// addresses too. A target that lies outside the file's code gives most of them away.
struct tsym_call_instruction tsym_call_before(enum tsym_arch arch, struct tsym_span before,
					      uint64_t address);
