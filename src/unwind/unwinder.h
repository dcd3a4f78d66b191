// Walks a user stack, from the registers and the stack bytes that a sample holds.
#pragma once

#include "dwarf/cfi_row.h"
#include "model/forecast.h"
#include "symbols/registry.h"

// A user frame that may be in JIT code.
struct tsym_jit_frame {
	int32_t pid;
	uint64_t time;
	const struct tsym_image *image;
	const struct tsym_region *region;
	uint64_t address; // a return address is already stepped back
	bool is_leaf;
};

struct tsym_jit_row {
	bool is_found;
	bool is_constant; // the answer is the same at all times
	struct tsym_cfi_row row;
};

// The memory of processes that still run. It is read some time after their samples were taken.
struct tsym_live_memory {
	bool (*read)(void *context, int32_t tid, uint64_t address, void *bytes, size_t size);
	// The return addresses of the frame records from `fp` on, if they can be shown to have been
	// the same at the sample's time. Else it leaves `frames` empty.
	struct tsym_error *(*read_chain)(void *context, const struct tsym_record *sample,
					 uint64_t fp, struct tsym_frames *frames);
	void *context;
};

// All of it is borrowed for the life of the unwinder.
struct tsym_unwinder_config {
	struct tsym_machine *machine;
	const struct tsym_profile *profile;
	// The registry's module for one of the profile's.
	struct tsym_error *(*module_of)(void *context, uint32_t module, struct tsym_module **ret);
	void *context;
	const struct tsym_reporter *reporter;
	// What the process's jitdump says about a frame. May be NULL.
	struct tsym_error *(*find_jit_row)(void *context, const struct tsym_jit_frame *frame,
					   enum tsym_arch arch, struct tsym_jit_row *ret);
	const struct tsym_live_memory *live; // or NULL
};

struct tsym_unwinder;

TSYM_CHECK struct tsym_error *tsym_unwinder_create(const struct tsym_unwinder_config *config,
						   struct tsym_unwinder **ret);
void tsym_unwinder_destroy(struct tsym_unwinder *unwinder);

// `frames` holds the sample's own frames. This appends the user frames, and sets `*truncation` if
// they do not reach the root. If the sample has user frames already, from frame pointers, it only
// adds the caller that a leaf without a frame has hidden.
TSYM_CHECK struct tsym_error *tsym_unwinder_run(struct tsym_unwinder *unwinder,
						const struct tsym_record *record,
						struct tsym_frames *frames,
						enum tsym_truncation *truncation);

// It is valid as long as the unwinder, and its threads may run beside tsym_unwinder_run().
struct tsym_forecaster tsym_unwinder_forecaster(struct tsym_unwinder *unwinder);
