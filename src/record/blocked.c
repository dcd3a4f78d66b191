#include "record/blocked.h"

#include <stdio.h>

#include "base/file.h"
#include "base/process_memory.h"
#include "base/stamp.h"

#define LARGEST_COPY ((size_t)65400) // with the rest, a record's size has 16 bits
#define YOUNG (4 * TSYM_MILLISECOND)
#define MOST_YOUNG_AT_ONCE 8 // most short waits are over before their stacks would count
#define MOST_BYTES_AT_ONCE ((size_t)32 << 20)

enum finding { NOT_READ, IS_RUNNING, IS_HIDDEN, HAS_STACK };

struct tsym_blocked_thread {
	struct tsym_thread_id task;
	uint64_t since;
	bool is_suspect; // no record has told of this wait
	enum finding finding;
	uint64_t sp, pc;
	size_t offset, size; // of its copy in `stacks`
};

struct blocked_sample {
	struct tsym_sample_head head;
	uint64_t abi, sp, pc, stack_size;
};

struct perf_event_attr tsym_blocked_attr(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type = TSYM_SAMPLE_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_id_all = 1,
		.sample_regs_user = TSYM_SP_AND_PC,
	};
}

void tsym_blocked_deinit(struct tsym_blocked *blocked)
{
	tsym_map_deinit(&blocked->by_tid);
	TSYM_VECTOR_DEINIT(&blocked->threads);
	tsym_buffer_deinit(&blocked->stacks);
}

static bool add(struct tsym_blocked *blocked, struct tsym_blocked_thread thread)
{
	return tsym_map_put(&blocked->by_tid, (uint32_t)thread.task.tid,
			    (uint32_t)blocked->threads.count) &&
	       TSYM_VECTOR_PUSH(&blocked->threads, thread);
}

static bool forget(struct tsym_blocked *blocked, int32_t tid)
{
	uint32_t index = tsym_map_get(&blocked->by_tid, (uint32_t)tid);
	if (index == TSYM_NO_ID)
		return true;
	struct tsym_blocked_thread *place = &blocked->threads.items[index];
	*place = blocked->threads.items[--blocked->threads.count];
	bool has_moved = tsym_map_put(&blocked->by_tid, (uint32_t)place->task.tid, index);
	tsym_map_remove(&blocked->by_tid, (uint32_t)tid);
	return has_moved;
}

bool tsym_blocked_suspect(struct tsym_blocked *blocked, struct tsym_thread_id task, uint64_t time)
{
	return add(blocked, (struct tsym_blocked_thread){ task, time, .is_suspect = true });
}

bool tsym_blocked_follow(struct tsym_blocked *blocked, const struct perf_event_header *record)
{
	struct tsym_record_trailer origin = tsym_origin_of(record);
	if (!forget(blocked, origin.tid))
		return false;
	bool blocks = record->type == PERF_RECORD_SWITCH &&
		      (record->misc & PERF_RECORD_MISC_SWITCH_OUT) &&
		      !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	return !blocks || !blocked->follows_switches ||
	       add(blocked,
		   (struct tsym_blocked_thread){ { origin.pid, origin.tid }, origin.time });
}

static struct tsym_span peek(struct tsym_thread_id task, const char *name, char *space, size_t size)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", task.pid, task.tid, name);
	struct tsym_span text = tsym_file_peek(path, space, size);
	tsym_span_take_suffix(&text, "\n");
	return text;
}

// Anyone may read a thread's state, which follows its name.
static bool is_asleep(struct tsym_thread_id task)
{
	char space[128];
	struct tsym_span text = peek(task, "stat", space, sizeof(space));
	const char *name_end = text.size ? memrchr(text.data, ')', text.size) : NULL;
	return name_end && name_end + 2 < text.data + text.size && !strchr("RZX", name_end[2]);
}

// The line has the call's number and arguments, and then these two.
static bool parse_registers(struct tsym_span line, struct tsym_blocked_thread *thread)
{
	uint64_t value = 0;
	thread->sp = thread->pc = 0;
	for (tsym_span_take_word(&line); line.size;) {
		struct tsym_span word = tsym_span_take_word(&line);
		if (!tsym_span_take_prefix(&word, "0x") || !tsym_parse_hex(word, &value))
			return false;
		thread->sp = thread->pc;
		thread->pc = value;
	}
	return thread->sp > UINT32_MAX && TSYM_SP_AND_PC != 0;
}

static bool read_thread(struct tsym_blocked *blocked, struct tsym_blocked_thread *thread)
{
	char space[256];
	struct tsym_span line = peek(thread->task, "syscall", space, sizeof(space));
	if (!parse_registers(line, thread)) {
		bool runs = tsym_span_is(line, "running") || !is_asleep(thread->task);
		thread->finding = runs ? IS_RUNNING : IS_HIDDEN;
		return true;
	}
	char *copy = tsym_buffer_reserve(&blocked->stacks, LARGEST_COPY);
	if (!copy)
		return false;
	thread->offset = blocked->stacks.size;
	thread->size = tsym_read_memory(thread->task.tid, thread->sp, copy, LARGEST_COPY);
	thread->size -= thread->size % sizeof(uint64_t);
	thread->finding = thread->size ? HAS_STACK : IS_HIDDEN;
	blocked->stacks.size += thread->size;
	return true;
}

bool tsym_blocked_read(struct tsym_blocked *blocked)
{
	uint64_t now = (uint64_t)tsym_now(CLOCK_MONOTONIC);
	size_t young = 0;
	blocked->stacks.size = 0;
	TSYM_FOR_EACH (thread, &blocked->threads) {
		bool is_young = !thread->is_suspect && now < thread->since + YOUNG;
		if ((is_young && (blocked->skips_short_waits || ++young > MOST_YOUNG_AT_ONCE)) ||
		    blocked->stacks.size > MOST_BYTES_AT_ONCE)
			continue;
		if (!read_thread(blocked, thread))
			return false;
	}
	return true;
}

static bool add_switch(const struct tsym_blocked_thread *thread, struct tsym_record_batch *batch)
{
	struct tsym_switch_record record = {
		{ PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, sizeof(record) },
		{ thread->task.pid, thread->task.tid, thread->since, .id = TSYM_BLOCKED_EVENT_ID },
	};
	void *room = tsym_record_batch_add(batch, thread->since, sizeof(record));
	return room && memcpy(room, &record, sizeof(record));
}

static bool add_sample(const struct tsym_blocked *blocked, const struct tsym_blocked_thread *thread,
		       uint64_t time, struct tsym_record_batch *batch)
{
	uint64_t copied = thread->size;
	size_t size = sizeof(struct blocked_sample) + copied + sizeof(copied);
	struct blocked_sample sample = { { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
					     (uint16_t)size },
					   TSYM_BLOCKED_EVENT_ID,
					   thread->pc,
					   thread->task.pid,
					   thread->task.tid,
					   time,
					   .period = 1 },
					 PERF_SAMPLE_REGS_ABI_64,
					 thread->sp,
					 thread->pc,
					 copied };
	char *room = tsym_record_batch_add(batch, time, size);
	if (!room)
		return false;
	room = mempcpy(room, &sample, sizeof(sample));
	room = mempcpy(room, blocked->stacks.data + thread->offset, copied);
	memcpy(room, &copied, sizeof(copied));
	return true;
}

bool tsym_blocked_confirm(struct tsym_blocked *blocked, uint64_t time,
			  struct tsym_record_batch *batch)
{
	for (size_t i = blocked->threads.count; i-- > 0;) {
		struct tsym_blocked_thread *thread = &blocked->threads.items[i];
		if (thread->finding == IS_RUNNING && !thread->is_suspect)
			thread->finding = NOT_READ; // it may not quite have left its CPU
		bool waits = thread->finding == IS_HIDDEN || thread->finding == HAS_STACK;
		if (waits && thread->is_suspect && !add_switch(thread, batch))
			return false;
		if (thread->finding == HAS_STACK && !add_sample(blocked, thread, time, batch))
			return false;
		if (thread->finding != NOT_READ && !forget(blocked, thread->task.tid))
			return false;
	}
	return true;
}
