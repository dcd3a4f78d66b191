// What the parts of the loader work on.
#pragma once

#include "analyze/filter.h"
#include "analyze/selection.h"
#include "pipeline/name_cache.h"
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
	// What else keeps rows apart: the tag with this key, the CPU as a tag, or all labels.
	const char *kept_tag;
	bool keeps_cpu, keeps_labels;
	bool keep_timeline;
	bool ignores_thread_ids; // a row may have another thread of the same name
	bool may_repeat_rows;	 // the caller merges rows anyway, as a view does
	bool may_be_empty;	 // it is no error if the filter leaves no samples

	bool no_inline;
	bool ignores_merging; // merged functions have the name of one of them, as in other tools
	bool lines;	      // look up files and lines, which costs time
	bool keeps_symbols;   // look up columns too, and fill in the profile's `symbols`
	bool merges_clones;   // "f.part.0" and "JS:*f" are shown as "f" and "JS:f"
	enum tsym_name_style name_style;

	const struct tsym_live_memory *live; // while the traced processes run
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
	uint32_t first_event; // after loading: of the samples that were chosen, before the filter
	struct tsym_loader_state *state;
};

// Nothing outside this folder uses it.
struct tsym_loader_state {
	struct tsym_resolver *resolver;
	struct tsym_unwinder *unwinder;
	struct tsym_jit_frames *jit_frames;
	struct tsym_placer *placer; // of the frames in logs
	uint64_t timed_frames;	    // counts the frames whose location depended on their time
	bool unwinds_ahead; // every sample is going to be unwound, and there are threads to do it
	struct tsym_chain_sums *sums;		 // NULL if every sample must go through the stream
	const struct tsym_reader_format *format; // of the current input
	const struct tsym_reading *reading;	 // NULL between inputs
	struct tsym_provenance *provenance;
	uint64_t start_time; // of the current input's first sample

	struct tsym_context *own_context;
	bool has_given_maps;
	struct tsym_sample_chains *chains; // NULL until a sample is named by itself

	struct tsym_name_cache names;	 // of the profile's strings
	TSYM_VECTOR(uint32_t) shown_ids; // by the ID in `names`: that of the result in the profile

	TSYM_VECTOR(uint32_t) originals; // by string: the same name without the marks of a clone
	bool has_merged;		 // some location is shared by several functions
	struct tsym_map chosen_by_call, chosen_by_name; // the locations of single ones
	TSYM_VECTOR(uint32_t) chosen_stack;
};

// As tsym_module_table_get(), once the input has shown all that the module's files are judged by.
TSYM_CHECK struct tsym_error *tsym_loader_module(struct tsym_loader *loader, uint32_t module,
						 struct tsym_module **ret);
