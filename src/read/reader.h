// Input formats. Each is one file or folder here and one row in the table of formats.c.
#pragma once

#include "base/pool.h"
#include "base/reporter.h"
#include "codec/input.h"
#include "model/profile.h"

enum tsym_match { TSYM_MATCH_NONE, TSYM_MATCH_POSSIBLE, TSYM_MATCH_LIKELY, TSYM_MATCH_CERTAIN };

// The start of an input: 256 KiB, or all of a shorter one.
struct tsym_probe {
	struct tsym_span bytes;
	struct tsym_span text; // the same as UTF-8 with LF endings; the last line may be cut
	const char *directory; // set if the input is a directory; the spans are then empty
};

struct tsym_read_options {
	bool describe;	    // fill in `label` and `text`, and emit OTHER and MESSAGE records
	bool gives_labels;  // pprof's labels become tags
	bool gives_fields;  // so do the fields of tracepoints, which are costly to decode
	bool skip_samples;  // the sink ignores them, so they need not be parsed or emitted
	bool selects_tasks; // samples are chosen by process or thread, so they must say which
	bool no_idle;	    // drop the stacks of waiting threads
};

struct tsym_reading {
	struct tsym_input *const *inputs; // one, unless the format joins inputs
	size_t input_count;
	struct tsym_read_options options;
	struct tsym_profile *profile; // for events, and for the locations of named frames
	struct tsym_provenance
		*provenance; // for what the input says about where and when it was made
	struct tsym_sink sink;
	struct tsym_chain_sums *sums; // takes repeated samples; NULL if the sink needs each one
	const struct tsym_forecaster
		*forecaster; // unwinds samples ahead of their turn; may be NULL
	const struct tsym_reporter *reporter;
	struct tsym_pool *pool;
	const struct tsym_log_placing *placing; // of read/logs/log.h; NULL if nothing is named
};

struct tsym_reader_format {
	const char *name; // the value of --from
	const char *summary;
	enum tsym_match (*probe)(const struct tsym_probe *head);
	// Messages, in errors and reports alike, begin with the input's name and the position.
	struct tsym_error *(*read)(const struct tsym_reading *reading);
	// One call gets all inputs whose formats have this `read`, as parts of one trace.
	bool joins_inputs;
};

// Walks the table. Returns NULL past its end.
const struct tsym_reader_format *tsym_reader_format_at(size_t index);
TSYM_CHECK struct tsym_error *tsym_reader_format_named(const char *name,
						       const struct tsym_reader_format **ret);
// The best match, or the earliest of equal ones. Consumes nothing.
TSYM_CHECK struct tsym_error *tsym_reader_format_detect(struct tsym_input *input,
							const struct tsym_reader_format **ret);
