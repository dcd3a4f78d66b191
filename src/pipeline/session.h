// One run of the engine: inputs -> records -> address spaces -> unwinding -> profile -> names.
#pragma once

#include "analyze/filter.h"
#include "analyze/selection.h"
#include "model/machine.h"
#include "read/reader.h"
#include "symbols/demangle.h"
#include "symbols/snapshot/snapshot.h"
#include "symbols/symbolizer.h"

// All of it is borrowed for the life of the session, and may be zero.
struct tsym_session_config {
	struct tsym_symbolizer_config symbols; // the session fills in the store, pool and reporter
	const char *snapshot;
	const char *const *maps; // each "FILE" or "PID=FILE"
	size_t maps_count;

	const char *format; // NULL to detect it
	struct tsym_read_options read;
	struct tsym_selection selection;
	struct tsym_filter_config filter;
	bool keep_timeline;

	bool no_inline;
	bool ignores_merging; // merged functions have the name of one of them, as in other tools
	bool lines;	      // look up files and lines, which costs time
	enum tsym_name_style name_style;

	unsigned jobs;
	const struct tsym_reporter *reporter;
};

struct tsym_session {
	struct tsym_session_config config;
	struct tsym_pool pool;
	struct tsym_profile *profile;
	struct tsym_snapshot *snapshot;		     // or NULL
	TSYM_VECTOR(struct tsym_snapshot_maps) maps; // those of --maps, or else the snapshot's
	struct tsym_symbolizer *symbolizer;
	struct tsym_machine *machine; // of the input that is being read, or was read last
	struct tsym_session_parts *parts;
};

struct tsym_paths {
	const char *const *items;
	size_t count;
};

TSYM_CHECK struct tsym_error *tsym_session_create(const struct tsym_session_config *config,
						  struct tsym_session **ret);
void tsym_session_destroy(struct tsym_session *session);
TSYM_DEFINE_AUTO(tsym_session);

// The whole job: afterwards `profile` holds the chosen samples, named and filtered. No samples is
// an error that gives the cause.
TSYM_CHECK struct tsym_error *tsym_session_load(struct tsym_session *session,
						struct tsym_paths inputs);

// The steps of that job, for commands that follow the record stream.

// Passes every record to `sink`, after `machine` has followed it. Each input starts from a machine
// that has only the mappings of --maps or the snapshot.
TSYM_CHECK struct tsym_error *tsym_session_read(struct tsym_session *session,
						struct tsym_paths inputs, struct tsym_sink sink);
// Whether the selection by process, thread and time keeps this record.
TSYM_CHECK struct tsym_error *tsym_session_selects(struct tsym_session *session,
						   const struct tsym_record *record, bool *ret);

struct tsym_resolved_sample {
	struct tsym_stack stack;
	const struct tsym_frame *frames; // one for each location, with those that unwinding added
	enum tsym_truncation truncation;
	uint32_t thread;
};

// Unwinds a sample and turns its frames into locations. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_session_resolve(struct tsym_session *session,
						   const struct tsym_record *record,
						   struct tsym_resolved_sample *ret);
// Names those locations of `stack` that have no name yet.
TSYM_CHECK struct tsym_error *tsym_session_name_stack(struct tsym_session *session,
						      struct tsym_stack stack);
// Where a call site shows which of several merged functions ran, gives the named `stack` that one's
// location. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_session_choose_merged(struct tsym_session *session,
							 struct tsym_stack *stack);
// The symbolizer's module for one of the profile's.
TSYM_CHECK struct tsym_error *tsym_session_module(struct tsym_session *session, uint32_t module,
						  struct tsym_module **ret);
