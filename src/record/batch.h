// Records that have been taken out of the kernel's buffers.
#pragma once

#include "base/buffer.h"
#include "base/sort.h"
#include "base/vector.h"
#include "record/layout.h"

// A zeroed one is empty.
struct tsym_record_batch {
	struct tsym_buffer bytes;
	TSYM_VECTOR(struct tsym_keyed) order; // the time and the offset of each
	uint64_t horizon;		      // no later batch has an earlier record
};

static inline void tsym_record_batch_deinit(struct tsym_record_batch *batch)
{
	tsym_buffer_deinit(&batch->bytes);
	TSYM_VECTOR_DEINIT(&batch->order);
}

// Room for one record of `size` bytes, a multiple of 8. NULL means out of memory.
static inline void *tsym_record_batch_add(struct tsym_record_batch *batch, uint64_t time,
					  size_t size)
{
	char *room = tsym_buffer_reserve(&batch->bytes, size);
	if (!room ||
	    !TSYM_VECTOR_PUSH(&batch->order, (struct tsym_keyed){ time, batch->bytes.size }))
		return NULL;
	batch->bytes.size += size;
	return room;
}

static inline const struct perf_event_header *
tsym_record_batch_at(const struct tsym_record_batch *batch, size_t index)
{
	return (const void *)(batch->bytes.data + batch->order.items[index].value);
}

// Which thread was running, when, and for which event.
static inline struct tsym_record_trailer tsym_origin_of(const struct perf_event_header *header)
{
	const struct tsym_sample_head *sample = (const void *)header;
	struct tsym_record_trailer trailer;
	if (header->type == PERF_RECORD_SAMPLE)
		return (struct tsym_record_trailer){ sample->pid, sample->tid, sample->time,
						     sample->cpu, .id = sample->id };
	memcpy(&trailer, (const char *)header + header->size - sizeof(trailer), sizeof(trailer));
	return trailer;
}
