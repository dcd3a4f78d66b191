// From the model's records to perf's, in the layout of record/layout.h.
#pragma once

#include "base/buffer.h"
#include "model/record.h"

// A record that perf has no form for adds nothing.
void tsym_put_perf_record(struct tsym_buffer *out, const struct tsym_record *record);
// `frames` and `truncation` take the place of the sample's own. Events have the IDs 1, 2 and so on.
void tsym_put_perf_sample(struct tsym_buffer *out, const struct tsym_record *record,
			  uint64_t event_id, const struct tsym_frame *frames, size_t count,
			  enum tsym_truncation truncation);
