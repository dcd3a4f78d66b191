// What the parts of the unwinder share.
#pragma once

#include "base/ahead.h"
#include "unwind/module_steps.h"
#include "unwind/unwinder.h"

#define TSYM_STEP_CACHE_BITS 14
#define TSYM_PERF_REGISTERS 64

// Direct-mapped, in front of the search through the address space and the module's own table.
struct tsym_cached_step {
	uint64_t pc;
	uint64_t context; // the image's code version and the kind of frame; never 0
	const struct tsym_step *step;
};

struct tsym_step_cache {
	struct tsym_cached_step entries[1 << TSYM_STEP_CACHE_BITS];
};

struct tsym_unwinder {
	struct tsym_unwinder_config config;
	// Each thread's own, once it needs one. The first thread is that of tsym_unwinder_run().
	struct tsym_step_cache *caches[TSYM_MOST_AHEAD_THREADS];

	// Set by the first sample; a machine has only one architecture.
	const struct tsym_unwind_arch *_Atomic arch;
	uint8_t columns[TSYM_PERF_REGISTERS]; // by perf's number
	struct tsym_step signal_return, frameless, before_prologue;

	// A walk in its turn holds it throughout, and a forecast while it looks for a step.
	pthread_mutex_t lock;
	TSYM_VECTOR(struct tsym_module_steps) modules; // by the profile's ID
	struct tsym_intern steps;
};

// One sample's walk.
struct tsym_walk {
	struct tsym_unwinder *unwinder;
	struct tsym_step_cache *cache;
	const struct tsym_image *image;
	struct tsym_frame_state state;
	unsigned flags;			  // of all its steps
	const struct tsym_record *record; // NULL in a forecast

	// Of the outermost frame so far. `fp` is 0 if it is unknown.
	unsigned last_flags;
	uint64_t last_fp, last_sp;
};

// The step out of the frame that the walk has reached. NULL if its pc is not in any code.
TSYM_CHECK struct tsym_error *tsym_walk_find_step(const struct tsym_walk *walk,
						  const struct tsym_step **ret);

// In frame_records.c:

// Goes on by frame pointers from where the tables have ended, and updates `*truncation`.
// `first_fp` is the sample's own.
TSYM_CHECK struct tsym_error *tsym_walk_follow_chain(struct tsym_walk *walk, uint64_t first_fp,
						     struct tsym_frames *frames,
						     enum tsym_truncation *truncation);
// Sets the frame pointer of the frame that the walk has reached, if its code shows where that is.
// The kernel gives a blocked thread's stack pointer and address, and no other register.
TSYM_CHECK struct tsym_error *tsym_walk_recover_fp(struct tsym_walk *walk);
