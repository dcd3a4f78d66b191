// One record of any trace, as text or as a JSON line.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct tsym_dumped_frame {
	struct tsym_frame frame;
	uint32_t location; // named
};

struct tsym_dumped_record {
	const struct tsym_record *record;
	struct tsym_span thread_name;
	// Of a sample:
	const struct tsym_dumped_frame *frames;
	size_t frame_count;
	enum tsym_truncation truncation;
};

// Neither takes a MESSAGE record.
void tsym_dump_text(struct tsym_buffer *out, const struct tsym_profile *profile,
		    const struct tsym_dumped_record *dumped);
void tsym_dump_json(struct tsym_buffer *out, const struct tsym_profile *profile,
		    const struct tsym_dumped_record *dumped);

// A MESSAGE record in protobuf's text format, as the tracer's own tools print it, or as JSON.
void tsym_dump_message_text(struct tsym_buffer *out, const struct tsym_message *message,
			    bool no_secrets);
void tsym_dump_message_json(struct tsym_buffer *out, const struct tsym_message *message,
			    bool no_secrets);
