// From inputs to records that the machine has followed.
#pragma once

#include "pipeline/trace/state.h"
#include "symbols/snapshot/write.h"

struct tsym_traces {
	struct tsym_snapshot_trace *items;
	size_t count, capacity;
};

// Appends the inputs, with its traces in the place of each that is one of the context's snapshots.
TSYM_CHECK struct tsym_error *tsym_loader_list_traces(const struct tsym_loader *loader,
						      struct tsym_paths inputs,
						      struct tsym_traces *traces);

// Starts again from a machine without processes.
TSYM_CHECK struct tsym_error *tsym_loader_reset_machine(struct tsym_loader *loader);

// Passes every record to `sink`, after `machine` has followed it. Each input starts from a machine
// that has only the mappings of `processes`.
TSYM_CHECK struct tsym_error *tsym_loader_read(struct tsym_loader *loader, struct tsym_paths inputs,
					       struct tsym_sink sink);
// For records that come from no input, but as they happen. The caller sets the reading's sink,
// which gives each record to tsym_loader_follow().
TSYM_CHECK struct tsym_error *tsym_loader_begin_live(struct tsym_loader *loader,
						     struct tsym_reading *ret);
TSYM_CHECK struct tsym_error *tsym_loader_follow(struct tsym_loader *loader,
						 const struct tsym_record *record);

struct tsym_stretch {
	uint64_t time, length; // the length is 0 unless the record is a sample that lasts
};

// The part of a record that lies in the chosen time. Returns false if there is none.
bool tsym_loader_clip(const struct tsym_loader *loader, const struct tsym_record *record,
		      struct tsym_stretch *ret);
// Whether the selection by process, thread, time and tag keeps this record.
TSYM_CHECK struct tsym_error *tsym_loader_selects(struct tsym_loader *loader,
						  const struct tsym_record *record, bool *ret);
