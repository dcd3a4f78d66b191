// Reads traces: inputs -> records -> address spaces -> unwinding -> profile -> names.
#pragma once

#include "analyze/filter.h"
#include "analyze/selection.h"
#include "pipeline/processes.h"
#include "read/reader.h"
#include "symbols/demangle/demangle.h"

// All of it is borrowed for the life of the loader, and may be zero.
struct tsym_loader_config {
	struct tsym_context *shared; // if NULL, the loader makes a context of its own from the next
	struct tsym_context_config context;
	struct tsym_paths maps; // each "FILE" or "PID=FILE"

	const char *format; // NULL to detect it
	struct tsym_read_options read;
	struct tsym_selection selection;
	struct tsym_filter_config filter;
	bool keep_timeline;

	bool no_inline;
	bool ignores_merging; // merged functions have the name of one of them, as in other tools
	bool lines;	      // look up files and lines, which costs time
	bool keeps_symbols;   // look up columns too, and fill in the profile's `symbols`
	enum tsym_name_style name_style;

	const struct tsym_reporter *reporter;
	// Naming is the peak of memory. The owner of the process may give back its free heap here.
	void (*before_naming)(void);
};

struct tsym_loader {
	struct tsym_loader_config config;
	struct tsym_context *context;
	struct tsym_module_table modules;
	struct tsym_profile *profile;	 // that of `modules`
	struct tsym_processes processes; // those of `config.maps`, or else the snapshot's
	struct tsym_machine *machine;	 // of the input that is being read, or was read last
	struct tsym_loader_state *state;
};

TSYM_CHECK struct tsym_error *tsym_loader_create(const struct tsym_loader_config *config,
						 struct tsym_loader **ret);
void tsym_loader_destroy(struct tsym_loader *loader);
TSYM_DEFINE_AUTO(tsym_loader);

// The whole job: afterwards `profile` holds the chosen samples, named and filtered. No samples is
// an error that gives the cause.
TSYM_CHECK struct tsym_error *tsym_loader_load(struct tsym_loader *loader,
					       struct tsym_paths inputs);

// The steps of that job, for commands that follow the record stream.

// Passes every record to `sink`, after `machine` has followed it. Each input starts from a machine
// that has only the mappings of `processes`.
TSYM_CHECK struct tsym_error *tsym_loader_read(struct tsym_loader *loader, struct tsym_paths inputs,
					       struct tsym_sink sink);
// Whether the selection by process, thread and time keeps this record.
TSYM_CHECK struct tsym_error *tsym_loader_selects(struct tsym_loader *loader,
						  const struct tsym_record *record, bool *ret);

struct tsym_resolved_sample {
	struct tsym_stack stack;
	const struct tsym_frame *frames; // one for each location, with those that unwinding added
	enum tsym_truncation truncation;
	uint32_t thread;
};

// Unwinds a sample and turns its frames into locations. The result is valid until the next call.
TSYM_CHECK struct tsym_error *tsym_loader_resolve(struct tsym_loader *loader,
						  const struct tsym_record *record,
						  struct tsym_resolved_sample *ret);
// Names those locations of `stack` that have no name yet.
TSYM_CHECK struct tsym_error *tsym_loader_name_stack(struct tsym_loader *loader,
						     struct tsym_stack stack);
// Resolves a sample, and gives it the named stack that its row would have. The result is valid
// until the next call.
TSYM_CHECK struct tsym_error *tsym_loader_name_sample(struct tsym_loader *loader,
						      const struct tsym_record *record,
						      struct tsym_resolved_sample *ret);
// As tsym_module_table_get(), once the input has shown all that the module's files are judged by.
TSYM_CHECK struct tsym_error *tsym_loader_module(struct tsym_loader *loader, uint32_t module,
						 struct tsym_module **ret);
