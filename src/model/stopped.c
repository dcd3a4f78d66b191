#include "model/stopped.h"

#include "base/cursor.h"

#define BIT(number) (UINT64_C(1) << (number))

struct register_set {
	uint64_t mask;	      // in perf's numbering
	const uint8_t *words; // where Linux has each of those; NULL if in that order
	uint8_t word_count;
	uint8_t sp, pc; // perf's numbers; no register below them is left out
};

static const struct register_set *register_set_of(enum tsym_arch arch)
{
	// ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15.
	static const uint8_t x86_64_words[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16,
						9,  8, 7,  6,  3,  2,  1, 0 };
	static const struct register_set x86_64 = { 0xff01ff, x86_64_words, 27, 7, 8 };
	static const struct register_set arm64 = { BIT(33) - 1, NULL, 34, 31, 32 };
	return arch == TSYM_ARCH_ARM64 ? &arm64 : &x86_64;
}

bool tsym_stopped_thread_set_registers(struct tsym_stopped_thread *thread, enum tsym_arch arch,
				       struct tsym_span bytes)
{
	const struct register_set *set = register_set_of(arch);
	if (bytes.size < set->word_count * sizeof(uint64_t))
		return false;
	thread->register_mask = set->mask;
	for (int i = 0; i < __builtin_popcountll(set->mask); i++) {
		size_t word = set->words ? set->words[i] : (size_t)i;
		thread->registers[i] = tsym_load_u64(bytes.data + word * sizeof(uint64_t), false);
	}
	thread->sp = thread->registers[set->sp];
	return true;
}

void tsym_stopped_thread_set_place(struct tsym_stopped_thread *thread, enum tsym_arch arch,
				   uint64_t sp, uint64_t pc)
{
	const struct register_set *set = register_set_of(arch);
	thread->register_mask = BIT(set->sp) | BIT(set->pc);
	thread->registers[0] = thread->sp = sp;
	thread->registers[1] = pc;
}

struct tsym_error *tsym_stopped_process_emit(const struct tsym_stopped_process *process,
					     struct tsym_profile *profile,
					     const struct tsym_sink *sink)
{
	uint32_t event;
	TSYM_TRY(tsym_profile_add_event(profile, &(struct tsym_event){ "threads", "threads" },
					&event));
	TSYM_FOR_EACH (thread, &process->threads) {
		struct tsym_user_state user = {
			.arch = process->arch,
			.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
			.register_mask = thread->register_mask,
			.registers = TSYM_BYTES_OF(thread->registers),
			.memory = &process->memory,
			.fault = thread->fault,
		};
		struct tsym_record record = tsym_record_of(TSYM_RECORD_SAMPLE);
		record.pid = process->pid;
		record.tid = thread->tid;
		record.sample = (struct tsym_sample){ .event = event,
						      .weight = 1,
						      .count = 1,
						      .thread_name = tsym_span_of(thread->name) };
		if (thread->register_mask)
			record.sample.user = &user;
		else
			record.sample.truncation = TSYM_TRUNCATION_IN_INPUT;
		TSYM_TRY(tsym_emit(sink, &record));
	}
	return NULL;
}
