// The line that begins a sample or a side-band record in the text of `perf script`:
//
//     [NAME] [PID/TID] [CPU] [MISC] [DATE] [TIME:] [PERIOD] [EVENT:] [DETAILS] [ADDRESS SYMBOL]
//
// -F chooses the columns, and the name and the details are free text. What tells the columns apart
// is the time where there is one, and else the widths that perf pads them to.
#pragma once

#include "model/record.h"

#define TSYM_SCRIPT_LONGEST_NAME 15

enum tsym_script_column {
	TSYM_SCRIPT_NAME = 1 << 0,
	TSYM_SCRIPT_TASK = 1 << 1,
	TSYM_SCRIPT_CPU = 1 << 2,
	TSYM_SCRIPT_TIME = 1 << 3,
	TSYM_SCRIPT_PERIOD = 1 << 4,
	TSYM_SCRIPT_EVENT = 1 << 5,
	TSYM_SCRIPT_FRAME = 1 << 6,
	TSYM_SCRIPT_SIDE_BAND = 1 << 7, // `event` is such as "PERF_RECORD_LOST"
	TSYM_SCRIPT_DEFERRED = 1 << 8,	// the user frames of earlier samples follow
	TSYM_SCRIPT_METRIC = 1 << 9,	// a figure about the sample above
};

struct tsym_script_header {
	unsigned columns;
	unsigned guessed; // those of them that could as well be the end of the name
	struct tsym_span name;
	int32_t pid, tid, cpu;
	uint64_t time, period, cookie;
	struct tsym_span event;	  // without its colon
	struct tsym_span details; // such as a tracepoint's fields
	struct tsym_span frame;	  // "ADDRESS SYMBOL (MODULE)" of a sample with no call chain
};

// Any line gives a result: one that has no columns comes out as a name. The `absent` columns
// are never guessed.
void tsym_script_header_parse(struct tsym_span line, unsigned absent,
			      struct tsym_script_header *ret);

// Whether the columns are ones that other text is unlikely to have by chance.
static inline bool tsym_script_header_is_certain(const struct tsym_script_header *header)
{
	unsigned fixed = header->columns & ~(unsigned)(TSYM_SCRIPT_NAME | TSYM_SCRIPT_FRAME);
	bool has_several = fixed & (fixed - 1);
	return has_several || (fixed & (TSYM_SCRIPT_TIME | TSYM_SCRIPT_SIDE_BAND |
					TSYM_SCRIPT_DEFERRED | TSYM_SCRIPT_METRIC));
}
