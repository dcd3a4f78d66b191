#include "record/counters.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "record/attributes.h"

#define KIB ((size_t)1 << 10)
#define LARGEST_RING (16384 * KIB)
#define SMALLEST_RING (64 * KIB)
#define ALL_RINGS (256 * KIB * KIB)
#define LARGEST_STACK_COPY 65528 // a record's size has 16 bits
#define LEAST_SAMPLES_IN_RING 16
#define MOST_LISTINGS 16

// Rare records wake the reader at once, so that it finds a short-lived process's files. Samples
// and switches are apart, so that a burst of the first loses none of the second.
enum ring_use { FOR_SAMPLES, FOR_TASKS, FOR_SWITCHES, RING_USES };

static enum ring_use ring_for(enum tsym_counter_kind kind)
{
	return kind == TSYM_COUNTER_TASKS      ? FOR_TASKS
	       : kind == TSYM_COUNTER_SWITCHES ? FOR_SWITCHES
					       : FOR_SAMPLES;
}

static struct tsym_error *list_cpus(struct tsym_counters *counters)
{
	char space[4096];
	struct tsym_span list =
		tsym_file_peek("/sys/devices/system/cpu/online", space, sizeof(space));
	for (uint64_t first, last; tsym_take_decimal(&list, &first);
	     tsym_span_take_prefix(&list, ",")) {
		if (!tsym_span_take_prefix(&list, "-") || !tsym_take_decimal(&list, &last))
			last = first;
		for (; first <= last; first++)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&counters->cpus, (int)first));
	}
	return counters->cpus.count ? NULL : tsym_error_usage("/sys does not list the CPUs");
}

static void close_rings(struct tsym_counters *counters)
{
	TSYM_FOR_EACH (ring, &counters->rings)
		tsym_ring_close(ring);
}

// Returns an errno value, or 0.
static int open_rings_of(struct tsym_counters *counters, size_t size)
{
	const size_t sizes[RING_USES] = { size, TSYM_MIN(size / 4, 1024 * KIB), size / 4 };
	const size_t watermarks[RING_USES] = { TSYM_MIN(size / 4, 2048 * KIB), 1, size / 16 };
	for (size_t i = 0; i < counters->rings.count; i++) {
		size_t use = i % RING_USES;
		if (use == FOR_SWITCHES && !counters->attrs[TSYM_COUNTER_SWITCHES].size)
			continue;
		if (tsym_ring_open(&counters->rings.items[i], counters->cpus.items[i / RING_USES],
				   sizes[use], watermarks[use]) < 0) {
			int number = errno;
			close_rings(counters);
			return number;
		}
	}
	return 0;
}

// Takes the largest buffers that this user may lock in memory.
static struct tsym_error *open_rings(struct tsym_counters *counters)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&counters->rings, counters->cpus.count * RING_USES));
	size_t size = LARGEST_RING;
	while (size > 1024 * KIB && size * counters->cpus.count > ALL_RINGS)
		size /= 2;
	int number;
	while ((number = open_rings_of(counters, size)) == ENOMEM && size > SMALLEST_RING)
		size /= 2;
	if (number == ENOMEM)
		return tsym_error_usage("this user may lock no more memory for recordings; end "
					"another recording, or raise the limit with ulimit -l");
	if (number)
		return tsym_error_system(number, "cannot open the kernel's buffers");
	for (size_t kind = 0; kind < TSYM_COUNTER_KINDS; kind++) {
		if (counters->attrs[kind].sample_type & PERF_SAMPLE_STACK_USER)
			counters->attrs[kind].sample_stack_user = (uint32_t)TSYM_MIN(
				size / LEAST_SAMPLES_IN_RING, LARGEST_STACK_COPY);
	}
	return NULL;
}

// Returns an errno value, or 0.
static int open_counter(struct tsym_counters *counters, enum tsym_counter_kind kind, int32_t tid,
			size_t cpu_index)
{
	if (!TSYM_VECTOR_RESERVE(&counters->all, 1))
		return ENOMEM;
	int fd = tsym_perf_event_open(&counters->attrs[kind], tid, counters->cpus.items[cpu_index]);
	if (fd < 0)
		return errno;
	struct tsym_counter *counter = &counters->all.items[counters->all.count++];
	*counter = (struct tsym_counter){ fd, kind };
	const struct tsym_ring *ring =
		&counters->rings.items[cpu_index * RING_USES + ring_for(kind)];
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &counter->id) < 0)
		return errno;
	return tsym_map_put(&counters->kind_by_id, counter->id, kind) ? 0 : ENOMEM;
}

static struct tsym_error *open_on(struct tsym_counters *counters, struct tsym_thread_id task)
{
	for (size_t i = 0; i < counters->cpus.count * TSYM_COUNTER_KINDS; i++) {
		enum tsym_counter_kind kind = i % TSYM_COUNTER_KINDS;
		int number = counters->attrs[kind].size ? open_counter(counters, kind, task.tid,
								       i / TSYM_COUNTER_KINDS)
							: 0;
		if (number == ESRCH) // the thread has just ended
			return NULL;
		if (number)
			return tsym_explain_attach_failure(number, task.pid);
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&counters->tasks, task));
	return NULL;
}

static struct tsym_error *open_on_new_threads(struct tsym_counters *counters, int32_t pid,
					      struct tsym_map *known)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	DIR *folder = opendir(path);
	struct tsym_error *err = NULL;
	for (const struct dirent *entry; folder && !err && (entry = readdir(folder));) {
		uint64_t tid;
		if (!tsym_parse_decimal(tsym_span_of(entry->d_name), &tid) ||
		    tsym_map_get(known, tid) != TSYM_NO_ID)
			continue;
		err = tsym_map_put(known, tid, 0)
			      ? open_on(counters, (struct tsym_thread_id){ pid, (int32_t)tid })
			      : tsym_error_no_memory();
	}
	if (folder)
		closedir(folder);
	return err;
}

// People also give the ID of a thread.
static int32_t process_of(int32_t tid)
{
	char path[32], space[512];
	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	struct tsym_span status = tsym_file_peek(path, space, sizeof(space));
	const char *line = tsym_span_find(status, "\nTgid:\t");
	struct tsym_span digits = tsym_span_skip(
		status, line ? (size_t)(line - status.data) + strlen("\nTgid:\t") : status.size);
	uint64_t pid;
	return tsym_take_decimal(&digits, &pid) ? (int32_t)pid : tid;
}

// Once every thread has counters, all later ones inherit them.
static struct tsym_error *attach(struct tsym_counters *counters, int32_t pid,
				 struct tsym_map *known)
{
	size_t before = counters->tasks.count;
	pid = process_of(pid);
	if (tsym_map_get(known, (uint32_t)pid) != TSYM_NO_ID)
		return NULL;
	TSYM_TRY(open_on_new_threads(counters, pid, known));
	if (counters->tasks.count == before)
		return tsym_explain_attach_failure(ESRCH, pid);
	for (int listing = 1; listing < MOST_LISTINGS && before < counters->tasks.count;
	     listing++) {
		before = counters->tasks.count;
		TSYM_TRY(open_on_new_threads(counters, pid, known));
		counters->may_repeat |= before < counters->tasks.count;
	}
	return NULL;
}

struct tsym_error *tsym_counters_open(struct tsym_counters *counters,
				      const struct tsym_record_plan *plan)
{
	TSYM_TRY(tsym_choose_attributes(counters->attrs, &counters->name, plan));
	TSYM_TRY(list_cpus(counters));
	TSYM_TRY(open_rings(counters));
	TSYM_SCOPED(tsym_map) known = { 0 };
	for (size_t i = 0; i < plan->pid_count; i++)
		TSYM_TRY(attach(counters, plan->pids[i], &known));
	return NULL;
}

// Backwards, so that a thread's mappings are followed before it is sampled.
void tsym_counters_enable(const struct tsym_counters *counters)
{
	for (size_t i = counters->all.count; i-- > 0;)
		ioctl(counters->all.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

void tsym_counters_disable(const struct tsym_counters *counters)
{
	TSYM_FOR_EACH (counter, &counters->all)
		ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t tsym_counters_lost(const struct tsym_counters *counters)
{
	uint64_t lost = 0, values[2];
	TSYM_FOR_EACH (counter, &counters->all)
		lost += read(counter->fd, values, sizeof(values)) == sizeof(values) ? values[1] : 0;
	return lost;
}

void tsym_counters_deinit(struct tsym_counters *counters)
{
	TSYM_FOR_EACH (counter, &counters->all)
		close(counter->fd);
	close_rings(counters);
	tsym_buffer_deinit(&counters->name);
	TSYM_VECTOR_DEINIT(&counters->cpus);
	TSYM_VECTOR_DEINIT(&counters->rings);
	TSYM_VECTOR_DEINIT(&counters->all);
	TSYM_VECTOR_DEINIT(&counters->tasks);
	tsym_map_deinit(&counters->kind_by_id);
}
