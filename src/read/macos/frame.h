// One node of a call graph, and its text in a report of `sample`.
#pragma once

#include "read/text_frame.h"

struct tsym_macos_frame {
	struct tsym_text_frame text;
	uint32_t process;
	uint64_t address, symbol_offset;
	bool has_address, has_symbol_offset;
	bool has_more_addresses; // in the same function, and the count is that of them all
	bool is_truncation;	 // it stands for the outer frames, which are lost
	// What the report says of a thread whose innermost frame this is.
	enum {
		TSYM_MACOS_STATE_UNKNOWN,
		TSYM_MACOS_RUNS,
		TSYM_MACOS_WAITS,
		TSYM_MACOS_WAITS_IF_IN_KERNEL,
	} state;
};

// "NAME  (in MODULE) + 41  [0x10384b549]  main.c:12", and its other forms. A text with no module
// is taken as a name.
struct tsym_macos_frame tsym_macos_frame_parse(struct tsym_span text);

// Whether a thread whose innermost frame this is waits, and uses no CPU.
bool tsym_macos_frame_waits(const struct tsym_macos_frame *frame);

// Removes " + 41" from the end of `text`, if it is there.
bool tsym_macos_take_offset(struct tsym_span *text, uint64_t *ret);
