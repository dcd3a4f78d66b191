// The threads of a process that was stopped, in a core or live, with the memory to unwind them.
#pragma once

#include "model/profile.h"

#define TSYM_MOST_REGISTERS 33
#define TSYM_THREAD_NAME_SIZE 16

struct tsym_stopped_thread {
	int32_t tid;
	char name[TSYM_THREAD_NAME_SIZE + 1];
	struct tsym_fatal_signal fault;
	uint64_t register_mask; // in perf's numbering; 0 if the thread could not be read
	uint64_t registers[TSYM_MOST_REGISTERS]; // of the set bits
	uint64_t sp;
};

// Takes Linux's general registers, as cores and ptrace give them. False if they are too few.
bool tsym_stopped_thread_set_registers(struct tsym_stopped_thread *thread, enum tsym_arch arch,
				       struct tsym_span bytes);
// For a thread of which only these two are known.
void tsym_stopped_thread_set_place(struct tsym_stopped_thread *thread, enum tsym_arch arch,
				   uint64_t sp, uint64_t pc);

struct tsym_stopped_process {
	enum tsym_arch arch;
	int32_t pid;
	TSYM_VECTOR(struct tsym_stopped_thread) threads; // the one that faulted comes first
	struct tsym_memory memory;
};

// Emits one sample for each thread, of an event that it adds to `profile`.
TSYM_CHECK struct tsym_error *tsym_stopped_process_emit(const struct tsym_stopped_process *process,
							struct tsym_profile *profile,
							const struct tsym_sink *sink);
