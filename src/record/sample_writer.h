// Unwinds samples, and puts them in perf's form.
#pragma once

#include "pipeline/trace/resolver.h"

enum tsym_sample_origin { TSYM_SAMPLE_OF_EVENT, TSYM_SAMPLE_AT_SWITCH, TSYM_SAMPLE_OF_BLOCKED };

// Set `loader` and `out`, and zero the rest.
struct tsym_sample_writer {
	struct tsym_loader *loader;
	struct tsym_buffer *out;
	struct tsym_map last_switches; // by thread: its kernel frames, if the user's were cut short
	struct tsym_intern kernel_stacks;
	TSYM_VECTOR(struct tsym_frame) frames;
};

void tsym_sample_writer_deinit(struct tsym_sample_writer *writer);
TSYM_CHECK struct tsym_error *tsym_write_sample(struct tsym_sample_writer *writer,
						const struct tsym_record *record,
						enum tsym_sample_origin origin);

static inline void tsym_sample_writer_forget(struct tsym_sample_writer *writer, int32_t tid)
{
	tsym_map_remove(&writer->last_switches, (uint32_t)tid);
}
