// Derives the events off-cpu and wall. It follows each thread from switch to switch, so that every
// nanosecond of its life goes to one sample: of a wait, or of the code that it ran.
#pragma once

#include "pipeline/trace/state.h"

struct tsym_waits;

// The samples go to `sink`. Their frames are locations already.
TSYM_CHECK struct tsym_error *tsym_waits_create(struct tsym_loader *loader, struct tsym_sink sink,
						struct tsym_waits **ret);
void tsym_waits_destroy(struct tsym_waits *waits);

// Takes each record of an input that shows switches. No sample may be half resolved.
TSYM_CHECK struct tsym_error *tsym_waits_follow(struct tsym_waits *waits,
						const struct tsym_record *record);
// Ends the waits that last past the input's end.
TSYM_CHECK struct tsym_error *tsym_waits_end_input(struct tsym_waits *waits);
// Call it once all rows are added. If the switches did not pair up, the times would mislead, and
// their rows are dropped.
TSYM_CHECK struct tsym_error *tsym_waits_check_rows(struct tsym_waits *waits);
