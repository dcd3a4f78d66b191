// Turns the header and the frames of `perf script` into records.
#pragma once

#include "read/deferred.h"
#include "read/perf_script/frame.h"
#include "read/perf_script/header.h"

struct tsym_script_sample {
	struct tsym_text_reader *text;
	struct tsym_record record;
	struct tsym_script_frame
		frame; // the outermost so far; the others are on the stack of `text`
	unsigned columns;
	struct tsym_buffer name, details;

	struct tsym_intern event_names;
	TSYM_VECTOR(uint32_t) events; // by the ID of the name; TSYM_NO_ID until it has a sample
	uint32_t event_name;

	bool awaits_user_frames; // they come later, under `cookie`
	uint64_t cookie;
	struct tsym_perf_deferred deferred;
	struct tsym_intern waiting_names; // of the threads of those samples
};

static inline struct tsym_script_sample tsym_script_sample_for(struct tsym_text_reader *text)
{
	return (struct tsym_script_sample){ .text = text, .record = tsym_text_sample(0, 1) };
}

// Starts a sample with no frames, in place of one that was not emitted.
TSYM_CHECK struct tsym_error *tsym_script_sample_begin(struct tsym_script_sample *sample,
						       const struct tsym_script_header *header);
TSYM_CHECK struct tsym_error *tsym_script_sample_emit(struct tsym_script_sample *sample);
// Emits the samples whose user frames never came.
TSYM_CHECK struct tsym_error *tsym_script_sample_finish(struct tsym_script_sample *sample);
void tsym_script_sample_deinit(struct tsym_script_sample *sample);

// Emits what a PERF_RECORD_ line says, and adds the samples that it calls lost to `*lost`.
TSYM_CHECK struct tsym_error *tsym_script_emit_side_band(const struct tsym_reading *reading,
							 const struct tsym_script_header *header,
							 uint64_t *lost);
