#include "record/perf_records.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/intern.h"
#include "read/perf/own.h"
#include "record/layout.h"

#define WORD sizeof(uint64_t)
#define FIRST_EVENT_ID 1
#define MOST_FRAMES 8000 // a record's size has 16 bits

static size_t begin(struct tsym_buffer *out, uint32_t type, unsigned misc)
{
	struct perf_event_header header = { type, (uint16_t)misc };
	tsym_put_span(out, TSYM_BYTES_OF(header));
	return out->size - sizeof(header);
}

static void set_size(struct tsym_buffer *out, size_t start)
{
	uint16_t size = (uint16_t)(out->size - start);
	if (!out->failure)
		memcpy(out->data + start + offsetof(struct perf_event_header, size), &size,
		       sizeof(size));
}

static void end(struct tsym_buffer *out, size_t start, const struct tsym_record *record)
{
	struct tsym_record_trailer trailer = { record->pid, record->tid, record->time,
					       (uint32_t)TSYM_MAX(record->cpu, 0),
					       .id = FIRST_EVENT_ID };
	tsym_put_span(out, TSYM_BYTES_OF(trailer));
	set_size(out, start);
}

static void put_word(struct tsym_buffer *out, uint64_t word)
{
	tsym_put_span(out, TSYM_BYTES_OF(word));
}

static void put_pair(struct tsym_buffer *out, int64_t first, int64_t second)
{
	const uint32_t pair[] = { (uint32_t)first, (uint32_t)second };
	tsym_put_span(out, TSYM_BYTES_OF(pair));
}

static void end_string(struct tsym_buffer *out, size_t start)
{
	tsym_put_repeated(out, '\0', WORD - (out->size - start) % WORD);
}

static void put_identity(struct tsym_buffer *out, const struct tsym_module_spec *spec)
{
	if (spec->build_id.size) {
		uint8_t field[3 * WORD] = { spec->build_id.size };
		memcpy(field + sizeof(uint32_t), spec->build_id.bytes,
		       TSYM_MIN(spec->build_id.size, sizeof(field) - sizeof(uint32_t)));
		tsym_put_span(out, TSYM_BYTES_OF(field));
		return;
	}
	put_pair(out, major(spec->inode.device), minor(spec->inode.device));
	put_word(out, spec->inode.number);
	put_word(out, spec->inode.generation);
}

static void put_mapping(struct tsym_buffer *out, const struct tsym_record *record)
{
	const struct tsym_module_spec *spec = &record->mapping.module;
	unsigned misc = tsym_module_kind_is_kernel(spec->kind) ? PERF_RECORD_MISC_KERNEL
							       : PERF_RECORD_MISC_USER;
	size_t start = begin(out, PERF_RECORD_MMAP2,
			     misc | (spec->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	put_pair(out, record->pid, record->pid == TSYM_NO_PID ? 0 : record->tid);
	put_word(out, spec->start);
	put_word(out, spec->size);
	put_word(out, spec->kind == TSYM_MODULE_KERNEL_MODULE ? 0 : spec->offset);
	put_identity(out, spec);
	put_pair(out, PROT_READ | (record->mapping.executable ? PROT_EXEC : 0), MAP_PRIVATE);
	tsym_put_text(out, spec->path);
	tsym_put_text(out, spec->reference_symbol ?: spec->deleted ? " (deleted)" : "");
	end_string(out, start);
	end(out, start, record);
}

// With no name, it has been removed.
static void put_kernel_code(struct tsym_buffer *out, const struct tsym_record *record,
			    uint64_t address, uint64_t size, const char *name)
{
	struct {
		uint32_t size;
		uint16_t type, flags;
	} fields = { (uint32_t)size, PERF_RECORD_KSYMBOL_TYPE_OOL,
		     name ? 0 : PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER };
	size_t start = begin(out, PERF_RECORD_KSYMBOL, 0);
	put_word(out, address);
	tsym_put_span(out, TSYM_BYTES_OF(fields));
	tsym_put_text(out, name ?: "");
	end_string(out, start);
	end(out, start, record);
}

static void put_name(struct tsym_buffer *out, const struct tsym_record *record)
{
	size_t start = begin(out, PERF_RECORD_COMM,
			     record->naming.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_pair(out, record->pid, record->tid);
	tsym_put_span(out, record->naming.name);
	end_string(out, start);
	end(out, start, record);
}

static void put_task(struct tsym_buffer *out, const struct tsym_record *record, uint32_t type,
		     int32_t parent_pid, int32_t parent_tid)
{
	size_t start = begin(out, type, 0);
	put_pair(out, record->pid, parent_pid);
	put_pair(out, record->tid, parent_tid);
	put_word(out, record->time);
	end(out, start, record);
}

// A loss of nothing only marks a time.
static void put_loss(struct tsym_buffer *out, const struct tsym_record *record)
{
	const struct tsym_loss *loss = &record->loss;
	size_t start = begin(out,
			     loss->throttles	       ? PERF_RECORD_THROTTLE
			     : loss->may_hold_switches ? PERF_RECORD_LOST
						       : PERF_RECORD_LOST_SAMPLES,
			     0);
	if (loss->throttles)
		put_word(out, record->time);
	if (loss->throttles || loss->may_hold_switches)
		put_word(out, FIRST_EVENT_ID);
	put_word(out, loss->throttles ? FIRST_EVENT_ID : loss->samples);
	end(out, start, record);
}

static void put_switch(struct tsym_buffer *out, const struct tsym_record *record)
{
	unsigned misc = record->switching.is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0;
	if (record->switching.cause == TSYM_WAIT_PREEMPTED)
		misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	end(out, begin(out, PERF_RECORD_SWITCH, misc), record);
}

void tsym_put_perf_record(struct tsym_buffer *out, const struct tsym_record *record)
{
	const struct tsym_module_spec *spec = &record->mapping.module;
	if (record->type == TSYM_RECORD_MAP && spec->kind == TSYM_MODULE_KERNEL_CODE)
		put_kernel_code(out, record, spec->start, spec->size, spec->path);
	else if (record->type == TSYM_RECORD_MAP)
		put_mapping(out, record);
	else if (record->type == TSYM_RECORD_UNMAP)
		put_kernel_code(out, record, record->unmapping.start, record->unmapping.size, NULL);
	else if (record->type == TSYM_RECORD_NAME)
		put_name(out, record);
	else if (record->type == TSYM_RECORD_FORK)
		put_task(out, record, PERF_RECORD_FORK, record->fork.parent_pid,
			 record->fork.parent_tid);
	else if (record->type == TSYM_RECORD_EXIT)
		put_task(out, record, PERF_RECORD_EXIT, record->exit.parent_pid,
			 record->exit.parent_pid);
	else if (record->type == TSYM_RECORD_LOSS)
		put_loss(out, record);
	else if (record->type == TSYM_RECORD_SWITCH)
		put_switch(out, record);
}

static uint64_t marker_of(enum tsym_frame_kind kind)
{
	return kind == TSYM_FRAME_KERNEL ? (uint64_t)PERF_CONTEXT_KERNEL
	       : kind == TSYM_FRAME_USER ? (uint64_t)PERF_CONTEXT_USER
					 : (uint64_t)PERF_CONTEXT_GUEST;
}

void tsym_put_perf_sample(struct tsym_buffer *out, const struct tsym_record *record,
			  uint64_t event_id, const struct tsym_frame *frames, size_t count,
			  enum tsym_truncation truncation)
{
	if (count > MOST_FRAMES)
		truncation = TSYM_TRUNCATION_DEPTH_LIMIT;
	count = TSYM_MIN(count, MOST_FRAMES);
	size_t markers = 0, start = out->size;
	for (size_t i = 0; i < count; i++)
		markers += i == 0 || frames[i].kind != frames[i - 1].kind;
	bool in_kernel = count && frames[0].kind == TSYM_FRAME_KERNEL;
	struct tsym_sample_head head = { { PERF_RECORD_SAMPLE, in_kernel ? PERF_RECORD_MISC_KERNEL
									 : PERF_RECORD_MISC_USER },
					 event_id,
					 count ? frames[0].value : 0,
					 record->pid,
					 record->tid,
					 record->time,
					 (uint32_t)record->cpu,
					 tsym_own_mark(truncation),
					 record->sample.weight,
					 count + markers };
	tsym_put_span(out, TSYM_BYTES_OF(head));
	for (size_t i = 0; i < count; i++) {
		bool is_first = i == 0 || frames[i].kind != frames[i - 1].kind;
		if (is_first)
			put_word(out, marker_of(frames[i].kind));
		// Readers step back from all but the first, as from return addresses.
		put_word(out, frames[i].value + (!is_first && !frames[i].is_return));
	}
	set_size(out, start);
}
