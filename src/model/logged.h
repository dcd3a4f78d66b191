// Addresses as a log prints them. Most logs have no build ID, so these are also the only evidence
// of which file ran.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum tsym_logged_kind {
	TSYM_LOGGED_EXACT,	  // an instruction that was running
	TSYM_LOGGED_RETURN,	  // a return address
	TSYM_LOGGED_STEPPED_BACK, // one less a byte, or on arm64 less an instruction
	TSYM_LOGGED_EITHER,	  // exact or a return address: only the code tells
	TSYM_LOGGED_DATA,
};

// It has no padding, so that it can be hashed.
struct tsym_logged_address {
	const char *symbol;	     // or NULL
	uint64_t value;		     // from the symbol, or else of the module's address kind
	uint64_t symbol_size;	     // as the kernel prints it; 0 if unknown
	uint64_t runtime;	     // 0 if unknown
	uint32_t kind;		     // enum tsym_logged_kind
	uint32_t may_follow_no_call; // so that is nothing against a file
};

struct tsym_symbol_names;

// Those of one report that lie in one module, in the order of the log.
struct tsym_logged_frames {
	const struct tsym_logged_address *items;
	size_t count;
	struct tsym_symbol_names *symbols; // for looking up `symbol` in each candidate
};
