// What the files of a session share. Nothing outside this folder includes it.
#pragma once

#include "pipeline/session.h"
#include "pipeline/unwinding.h"

struct tsym_session_parts {
	struct tsym_resolver *resolver;
	struct tsym_unwinder *unwinder;
	struct tsym_jit_frames *jit_frames;
	const struct tsym_reader_format *format; // of the current input
	const struct tsym_reading *reading;	 // NULL between inputs
	struct tsym_provenance *provenance;
	uint64_t start_time; // of the current input's first sample

	TSYM_VECTOR(struct tsym_module *) modules; // by the profile's ID; NULL until needed
	TSYM_VECTOR(uint32_t) styled_names;	   // by the raw name's ID; 0 until needed
	struct tsym_map strings_by_address;	   // of the symbolizer's strings, in the profile

	bool has_merged; // some location is shared by several functions
	struct tsym_map chosen_by_call, chosen_by_name; // the locations of single ones
	TSYM_VECTOR(uint32_t) chosen_stack;
};

// Starts again from a machine without processes.
TSYM_CHECK struct tsym_error *tsym_session_reset_machine(struct tsym_session *session);

void tsym_resolver_destroy(struct tsym_resolver *resolver);
// Call this when the machine is replaced, whose versions key the resolver's cache. Accepts NULL.
void tsym_resolver_forget_images(struct tsym_resolver *resolver);
// The halves of tsym_session_resolve(). The first gives all but `stack.locations`. The second gives
// the locations of all samples that were begun, one stack after the other.
TSYM_CHECK struct tsym_error *tsym_session_begin_resolving(struct tsym_session *session,
							   const struct tsym_record *record,
							   struct tsym_resolved_sample *ret);
TSYM_CHECK struct tsym_error *tsym_session_finish_resolving(struct tsym_session *session,
							    const uint32_t **ret);
// Whether finishing would wait for memory.
bool tsym_session_has_lookups(const struct tsym_session *session);

// Names the locations that the profile's rows use.
TSYM_CHECK struct tsym_error *tsym_session_name_rows(struct tsym_session *session);

// Names a location in merged functions after the one among `callees`, if that is sure.
TSYM_CHECK struct tsym_error *tsym_session_name_called(struct tsym_session *session,
						       uint32_t location,
						       struct tsym_callees *callees);
// Applies tsym_session_choose_merged() to the rows, which are named.
TSYM_CHECK struct tsym_error *tsym_session_choose_merged_in_rows(struct tsym_session *session);

// Sets the shown name of these locations' lines from their raw name.
TSYM_CHECK struct tsym_error *tsym_session_style(struct tsym_session *session,
						 const uint32_t *locations, size_t count);
