#include "record/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

int tsym_perf_event_open(const struct perf_event_attr *attr, int32_t tid, int cpu)
{
	struct perf_event_attr copy = *attr; // the kernel may write to it
	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int tsym_ring_open(struct tsym_ring *ring, int cpu, size_t size, size_t watermark)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.watermark = 1,
					.wakeup_watermark = (uint32_t)watermark,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC };
	int fd = tsym_perf_event_open(&attr, 0, cpu);
	if (fd < 0)
		return -1;
	size = TSYM_MAX(size, page_size());
	void *pages = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pages == MAP_FAILED) {
		close(fd);
		errno = ENOMEM; // it is EPERM where the limit on locked memory is the cause
		return -1;
	}
	*ring = (struct tsym_ring){ fd, pages, (const char *)pages + page_size(), size };
	return 0;
}

void tsym_ring_close(struct tsym_ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, page_size() + ring->size);
	close(ring->fd);
	*ring = (struct tsym_ring){ 0 };
}

void tsym_ring_begin_reading(struct tsym_ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void tsym_ring_read(const struct tsym_ring *ring, size_t offset, void *bytes, size_t size)
{
	size_t start = (ring->tail + offset) & (ring->size - 1);
	size_t before_end = TSYM_MIN(size, ring->size - start);
	memcpy(bytes, ring->data + start, before_end);
	memcpy((char *)bytes + before_end, ring->data, size - before_end);
}

void tsym_ring_end_reading(struct tsym_ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
