// Tells from machine code whether an address can be a return address, and what was called.
#pragma once

#include "base/span.h"
#include "objfile/objfile.h"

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

// The same at a linked address of a file, where the target is checked.
struct tsym_call_instruction tsym_call_in_file(const struct tsym_objfile *file, uint64_t address);

// Whether the code at a linked address ends a signal's handler. That is returned to, but not
// called.
bool tsym_is_signal_return(const struct tsym_objfile *file, uint64_t address);

enum tsym_branch_type {
	TSYM_BRANCH_CALL,
	TSYM_BRANCH_JUMP,    // never TSYM_CALL_INDIRECT
	TSYM_BRANCH_ADDRESS, // no branch: it loads the target into a register. Only on x86-64.
};

struct tsym_branch {
	enum tsym_branch_type type;
	uint8_t size;
	uint64_t address;
	struct tsym_call_instruction to;
};

// Finds the first branch from offset `*at` of `code`, which is at `address`, and moves `*at` on. On
// x86-64 every byte is tried, so none is missed, and some are only parts of other instructions.
bool tsym_next_branch(enum tsym_arch arch, struct tsym_span code, uint64_t address, size_t *at,
		      struct tsym_branch *ret);
