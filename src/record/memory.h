// The memory of the recorded processes, for the unwinder.
#pragma once

#include "unwind/unwinder.h"

struct tsym_process_memory {
	struct tsym_live_memory live;
	struct tsym_intern places;		       // a process and a frame pointer
	TSYM_VECTOR(struct tsym_watched_chain) chains; // by place
};

void tsym_process_memory_init(struct tsym_process_memory *memory);
void tsym_process_memory_deinit(struct tsym_process_memory *memory);
