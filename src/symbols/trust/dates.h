// Whether an input was made on this machine, and when by the calendar.
#pragma once

#include "model/provenance.h"

enum tsym_dating {
	TSYM_UNDATED,
	TSYM_AT_LATEST, // only the input's own file tells, and that may be a later copy
	TSYM_DATED,
};

struct tsym_date {
	enum tsym_dating dating;
	int64_t time; // nanoseconds since 1970
};

// By its host name. Both accept NULL, and are false for an input that names no host.
bool tsym_is_from_this_machine(const struct tsym_provenance *provenance);
bool tsym_is_from_other_machine(const struct tsym_provenance *provenance);

// The date of a record's `time`, where 0 stands for the input's start. It is exact enough to be
// compared with `rival`, a file's time: reading perf's clock exactly takes 20 ms.
struct tsym_date tsym_date_of(const struct tsym_provenance *provenance, uint64_t time,
			      int64_t rival);
// When the recorder had finished, as far as that can be compared with `rival`.
struct tsym_date tsym_end_of(const struct tsym_provenance *provenance, int64_t rival);
