#include "record/sample_writer.h"

#include <errno.h>

#include "base/cursor.h"
#include "record/perf_records.h"

#define WAS_WHOLE (TSYM_NO_ID - 1)

enum written_id { SAMPLES_ID = 1, WAITS_ID };

void tsym_sample_writer_deinit(struct tsym_sample_writer *writer)
{
	tsym_map_deinit(&writer->last_switches);
	tsym_intern_deinit(&writer->kernel_stacks);
	TSYM_VECTOR_DEINIT(&writer->frames);
}

// Within exec, the registers are still those of a program whose memory is gone. x86-64 shows that
// a thread is in a system call by this value in its first register.
static bool has_no_program(const struct tsym_sample *sample)
{
	const struct tsym_user_state *user = sample->user;
	return user && user->arch == TSYM_ARCH_X86_64 && sample->frame_count && !user->stack.size &&
	       user->registers.size &&
	       tsym_load_u64(user->registers.data, false) == (uint64_t)-ENOSYS;
}

static struct tsym_error *note_switch(struct tsym_sample_writer *writer,
				      const struct tsym_record *record, bool is_whole)
{
	uint32_t id = WAS_WHOLE;
	TSYM_SCOPED_VECTOR(uint64_t) addresses = { 0 };
	for (size_t i = 0; !is_whole && i < record->sample.frame_count; i++) {
		if (record->sample.frames[i].kind == TSYM_FRAME_KERNEL)
			TSYM_TRY_ALLOC(
				TSYM_VECTOR_PUSH(&addresses, record->sample.frames[i].value));
	}
	if (addresses.count)
		TSYM_TRY_ALLOC(tsym_intern_add(
			&writer->kernel_stacks,
			TSYM_BYTES_OF_ARRAY(addresses.items, addresses.count), &id));
	TSYM_TRY_ALLOC(tsym_map_put(&writer->last_switches, (uint32_t)record->tid, id));
	return NULL;
}

// The kernel's copy ends at the first page that was never touched, as in a large buffer. A later
// reading of the same wait has no such limit, and no kernel frames.
static struct tsym_error *write_mended(struct tsym_sample_writer *writer,
				       const struct tsym_record *record, uint32_t kernel_stack,
				       const struct tsym_resolved_sample *sample)
{
	struct tsym_span bytes = tsym_intern_get(&writer->kernel_stacks, kernel_stack);
	const uint64_t *addresses = (const void *)bytes.data;
	size_t count = bytes.size / sizeof(*addresses);
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&writer->frames, count + sample->stack.count));
	for (size_t i = 0; i < writer->frames.count; i++)
		writer->frames.items[i] =
			i < count ? (struct tsym_frame){ addresses[i], TSYM_FRAME_KERNEL, i > 0 }
				  : sample->frames[i - count];
	tsym_put_perf_sample(writer->out, record, WAITS_ID, writer->frames.items,
			     writer->frames.count, TSYM_TRUNCATION_NONE);
	return NULL;
}

struct tsym_error *tsym_write_sample(struct tsym_sample_writer *writer,
				     const struct tsym_record *record,
				     enum tsym_sample_origin origin)
{
	uint32_t last = origin == TSYM_SAMPLE_OF_BLOCKED
				? tsym_map_get(&writer->last_switches, (uint32_t)record->tid)
				: TSYM_NO_ID;
	if (last == WAS_WHOLE)
		return NULL;
	struct tsym_record own = *record;
	if (has_no_program(&own.sample))
		own.sample.user = NULL;
	struct tsym_resolved_sample sample;
	TSYM_TRY(tsym_loader_resolve(writer->loader, &own, &sample));
	// A chain that was not unwound, as of a 32-bit process, may have gone astray.
	if (own.sample.is_chain && !sample.truncation)
		sample.truncation = TSYM_TRUNCATION_NO_UNWIND_INFO;
	if (last != TSYM_NO_ID)
		return sample.truncation ? NULL : write_mended(writer, record, last, &sample);
	tsym_put_perf_sample(writer->out, record,
			     origin == TSYM_SAMPLE_OF_EVENT ? SAMPLES_ID : WAITS_ID, sample.frames,
			     sample.stack.count, sample.truncation);
	return origin == TSYM_SAMPLE_AT_SWITCH ? note_switch(writer, record, !sample.truncation)
					       : NULL;
}
