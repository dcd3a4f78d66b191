// One process, from its fork or exec to its exit or next exec. JIT code and its map belong to that.
#pragma once

#include "base/stamp.h"

// Times are by the input's clock, and 0 if the input does not show them.
struct tsym_process_life {
	int32_t pid; // TSYM_NO_PID for mappings that stand for any process
	uint64_t began_at, ended_at;
	uint32_t parent; // the module of the JIT code that it inherited, or 0

	// The jit-PID.dump that it mapped.
	const char *dump; // or NULL
	struct tsym_inode dump_inode;
	uint64_t dump_mapped_at;

	const char *held_dump, *held_map; // as `held` in a module's spec
};
