// A buffer that the kernel writes one CPU's records into.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

// A zeroed one is closed.
struct tsym_ring {
	int fd; // of an event that does nothing but own the buffer, so that no thread's end closes
		// it
	struct perf_event_mmap_page *control;
	const char *data;
	size_t size;	     // a power of two
	uint64_t tail, head; // what lies between them is unread
};

// These two return -1 and set errno on failure.
int tsym_perf_event_open(const struct perf_event_attr *attr, int32_t tid, int cpu);
// `fd` becomes readable whenever another `watermark` bytes have been written.
int tsym_ring_open(struct tsym_ring *ring, int cpu, size_t size, size_t watermark);
void tsym_ring_close(struct tsym_ring *ring);

// Takes in what the kernel has written by now.
void tsym_ring_begin_reading(struct tsym_ring *ring);
// Copies from `offset` bytes after the tail.
void tsym_ring_read(const struct tsym_ring *ring, size_t offset, void *bytes, size_t size);
// Lets the kernel overwrite what lies before the tail.
void tsym_ring_end_reading(struct tsym_ring *ring);

static inline uint64_t tsym_ring_word(const struct tsym_ring *ring, size_t offset)
{
	uint64_t word;
	tsym_ring_read(ring, offset, &word, sizeof(word));
	return word;
}
