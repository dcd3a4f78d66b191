#include "record/drain.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/stamp.h"
#include "record/blocked.h"

#define WORD sizeof(uint64_t)
#define USUAL_PAUSE_MS 50
#define WATCHFUL_PAUSE_MS 5 // so that a wait of 20 ms is seen even if this thread is late
#define HANDOVER_INTERVAL (20 * TSYM_MILLISECOND)
// Beyond this the buffers are left to fill up, and the kernel counts what is lost.
#define LARGEST_BACKLOG ((size_t)128 << 20)

struct tsym_drain {
	struct tsym_counters *counters;
	struct tsym_blocked blocked;
	struct tsym_map first_ids;	    // by thread, CPU and kind of counter
	TSYM_VECTOR(struct pollfd) watched; // the last is `stop_fd`
	int ready_fd, stop_fd;
	pthread_t thread;
	bool is_running, is_urgent;
	uint64_t handed_over_at;

	pthread_mutex_t lock; // guards the rest
	struct tsym_record_batch batch;
	bool is_out_of_memory;
};

// A sample has room for the largest stack, and mostly uses little of it.
static bool copy_sample(struct tsym_record_batch *batch, const struct tsym_ring *ring, size_t size,
			uint64_t time)
{
	size_t at = sizeof(struct tsym_sample_head);
	at += WORD * tsym_ring_word(ring, at - WORD);
	if (at < size && tsym_ring_word(ring, at) != PERF_SAMPLE_REGS_ABI_NONE)
		at += WORD * (size_t)__builtin_popcountll(TSYM_ALL_REGISTERS);
	size_t stack = at + 2 * WORD;
	uint64_t used = stack < size ? tsym_ring_word(ring, size - WORD) : 0;
	uint64_t kept = TSYM_MAX((used + WORD - 1) / WORD * WORD, WORD);
	size_t copied = stack + kept + WORD < size ? stack + kept + WORD : size;

	char *room = tsym_record_batch_add(batch, time, copied);
	if (!room)
		return false;
	tsym_ring_read(ring, 0, room, copied);
	if (copied < size) {
		((struct perf_event_header *)(void *)room)->size = (uint16_t)copied;
		memcpy(room + stack - WORD, &kept, WORD);
		memcpy(room + copied - WORD, &used, WORD);
	}
	return true;
}

static bool copy_ring(struct tsym_drain *drain, struct tsym_ring *ring, uint64_t horizon)
{
	tsym_ring_begin_reading(ring);
	bool has_room = true;
	while (has_room && ring->tail < ring->head) {
		struct perf_event_header header;
		tsym_ring_read(ring, 0, &header, sizeof(header));
		bool is_sample = header.type == PERF_RECORD_SAMPLE;
		uint64_t time = tsym_ring_word(
			ring, is_sample ? offsetof(struct tsym_sample_head, time)
					: header.size - sizeof(struct tsym_record_trailer) +
						  offsetof(struct tsym_record_trailer, time));
		if (time > horizon)
			break;
		void *room =
			is_sample ? NULL : tsym_record_batch_add(&drain->batch, time, header.size);
		if (room)
			tsym_ring_read(ring, 0, room, header.size);
		has_room = is_sample ? copy_sample(&drain->batch, ring, header.size, time)
				     : room != NULL;
		drain->is_urgent |= header.type == PERF_RECORD_MMAP2;
		ring->tail += header.size;
	}
	tsym_ring_end_reading(ring);
	return has_room;
}

// Of two counters of a kind on one thread and CPU, the first that is heard of counts.
static bool find_repeat(struct tsym_drain *drain, const struct perf_event_header *record, bool *ret)
{
	struct tsym_record_trailer origin = tsym_origin_of(record);
	uint64_t key = (uint64_t)(uint32_t)origin.tid << 32 | origin.cpu * TSYM_COUNTER_KINDS |
		       tsym_map_get(&drain->counters->kind_by_id, origin.id) % TSYM_COUNTER_KINDS;
	uint32_t id = (uint32_t)origin.id & INT32_MAX, first = tsym_map_get(&drain->first_ids, key);
	*ret = first != TSYM_NO_ID && first != id && record->type != PERF_RECORD_LOST;
	if (record->type == PERF_RECORD_EXIT && !*ret) { // the ID may be used again
		TSYM_FOR_EACH (cpu, &drain->counters->cpus) {
			for (unsigned kind = 0; kind < TSYM_COUNTER_KINDS; kind++)
				tsym_map_remove(&drain->first_ids,
						key >> 32 << 32 |
							(*cpu * TSYM_COUNTER_KINDS + kind));
		}
		return true;
	}
	return first != TSYM_NO_ID || tsym_map_put(&drain->first_ids, key, id);
}

// Takes all records up to `horizon`. Those of later times may still lack earlier ones of other
// CPUs.
static bool collect(struct tsym_drain *drain, uint64_t horizon)
{
	struct tsym_record_batch *batch = &drain->batch;
	size_t first = batch->order.count, kept = first;
	TSYM_FOR_EACH (ring, &drain->counters->rings) {
		if (ring->control && !copy_ring(drain, ring, horizon))
			return false;
	}
	if (first < batch->order.count &&
	    !tsym_sort_keyed(batch->order.items + first, batch->order.count - first))
		return false;
	for (size_t i = first; i < batch->order.count; i++) {
		const struct perf_event_header *record = tsym_record_batch_at(batch, i);
		bool is_repeat = false;
		if (drain->counters->may_repeat && !find_repeat(drain, record, &is_repeat))
			return false;
		if (is_repeat)
			continue;
		if (!tsym_blocked_follow(&drain->blocked, record))
			return false;
		batch->order.items[kept++] = batch->order.items[i];
	}
	batch->order.count = kept;
	batch->horizon = horizon;
	return true;
}

static uint64_t now(void)
{
	return (uint64_t)tsym_now(CLOCK_MONOTONIC);
}

static bool collect_with_waits(struct tsym_drain *drain)
{
	if (!collect(drain, now()))
		return false;
	if (tsym_blocked_is_empty(&drain->blocked))
		return true;
	if (!tsym_blocked_read(&drain->blocked))
		return false;
	uint64_t time = now();
	return collect(drain, time) && tsym_blocked_confirm(&drain->blocked, time, &drain->batch);
}

static void *run(void *context)
{
	struct tsym_drain *drain = context;
	const struct pollfd *stop = &drain->watched.items[drain->watched.count - 1];
	while (!stop->revents) {
		pthread_mutex_lock(&drain->lock);
		if (drain->batch.bytes.size < LARGEST_BACKLOG && !drain->is_out_of_memory)
			drain->is_out_of_memory = !collect_with_waits(drain);
		bool has_news = drain->batch.order.count || drain->is_out_of_memory;
		pthread_mutex_unlock(&drain->lock);
		if (has_news &&
		    (drain->is_urgent || now() >= drain->handed_over_at + HANDOVER_INTERVAL)) {
			eventfd_write(drain->ready_fd, 1);
			drain->handed_over_at = now();
			drain->is_urgent = false;
		}
		poll(drain->watched.items, drain->watched.count,
		     drain->blocked.follows_switches ? WATCHFUL_PAUSE_MS : USUAL_PAUSE_MS);
	}
	return NULL;
}

static struct tsym_error *prepare(struct tsym_drain *drain, const struct tsym_record_plan *plan)
{
	const struct tsym_counters *counters = drain->counters;
	drain->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	drain->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (drain->ready_fd < 0 || drain->stop_fd < 0)
		return tsym_error_system(errno, "cannot start recording");
	TSYM_FOR_EACH (ring, &counters->rings) {
		if (ring->control)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&drain->watched,
							(struct pollfd){ ring->fd, POLLIN }));
	}
	TSYM_TRY_ALLOC(
		TSYM_VECTOR_PUSH(&drain->watched, (struct pollfd){ drain->stop_fd, POLLIN }));
	drain->blocked.follows_switches = plan->wall;
	drain->blocked.skips_short_waits = counters->attrs[TSYM_COUNTER_SWITCH_STACKS].size;
	if (plan->awaits_exec)
		return NULL;

	uint64_t start = now(); // before any record, or a thread would seem to have run until then
	tsym_counters_enable(counters);
	for (size_t i = 0; plan->wall && i < counters->tasks.count; i++)
		TSYM_TRY_ALLOC(
			tsym_blocked_suspect(&drain->blocked, counters->tasks.items[i], start));
	return NULL;
}

struct tsym_error *tsym_drain_start(struct tsym_counters *counters,
				    const struct tsym_record_plan *plan, struct tsym_drain **ret)
{
	struct tsym_drain *drain = *ret = malloc(sizeof(*drain));
	TSYM_TRY_ALLOC(drain);
	*drain = (struct tsym_drain){ counters, .lock = PTHREAD_MUTEX_INITIALIZER };
	TSYM_TRY(prepare(drain, plan));
	int number = pthread_create(&drain->thread, NULL, run, drain);
	drain->is_running = number == 0;
	return number ? tsym_error_system(number, "cannot start recording") : NULL;
}

int tsym_drain_fd(const struct tsym_drain *drain)
{
	return drain->ready_fd;
}

struct tsym_error *tsym_drain_take(struct tsym_drain *drain, struct tsym_record_batch *batch)
{
	eventfd_t count;
	eventfd_read(drain->ready_fd, &count);
	struct tsym_record_batch empty = *batch;
	empty.bytes.size = empty.order.count = empty.horizon = 0;
	pthread_mutex_lock(&drain->lock);
	*batch = drain->batch;
	drain->batch = empty;
	bool has_failed = drain->is_out_of_memory;
	pthread_mutex_unlock(&drain->lock);
	return has_failed ? tsym_error_no_memory() : NULL;
}

static void join(struct tsym_drain *drain)
{
	if (!drain->is_running)
		return;
	eventfd_write(drain->stop_fd, 1);
	pthread_join(drain->thread, NULL);
	drain->is_running = false;
}

uint64_t tsym_drain_stop(struct tsym_drain *drain)
{
	join(drain);
	uint64_t end = now();
	tsym_counters_disable(drain->counters);
	drain->is_out_of_memory |= !collect(drain, end);
	return end;
}

void tsym_drain_destroy(struct tsym_drain *drain)
{
	if (!drain)
		return;
	join(drain);
	tsym_cleanup_close(&drain->ready_fd);
	tsym_cleanup_close(&drain->stop_fd);
	tsym_blocked_deinit(&drain->blocked);
	tsym_map_deinit(&drain->first_ids);
	TSYM_VECTOR_DEINIT(&drain->watched);
	tsym_record_batch_deinit(&drain->batch);
	pthread_mutex_destroy(&drain->lock);
	free(drain);
}
