// What we ask of the kernel, and what to say when it refuses.
#pragma once

#include "record/counters.h"

// Sets `attrs` and `name` to the most that this kernel allows this user.
TSYM_CHECK struct tsym_error *tsym_choose_attributes(struct tsym_counters *counters,
						     const struct tsym_record_plan *plan);
// For the errno value of an event that could not be opened on a process.
TSYM_CHECK struct tsym_error *tsym_explain_attach_failure(int number, int32_t pid);
