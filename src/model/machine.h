// The traced machine as of the last record: its processes, their address spaces and their threads.
#pragma once

#include "model/address_space.h"
#include "model/profile.h"

// One program that a process runs.
struct tsym_image {
	struct tsym_address_space space;
	// Names this layout. No other layout of the machine has had it, so it can key a cache.
	uint64_t version;
	// The same for its executable regions alone. An allocator may map data many times a second.
	uint64_t code_version;
};

void tsym_image_copy(struct tsym_image *image, const struct tsym_image *source);

struct tsym_machine;

// Modules, threads and strings go into `profile`, which must outlive the machine.
TSYM_CHECK struct tsym_error *tsym_machine_create(struct tsym_profile *profile,
						  struct tsym_machine **ret);
void tsym_machine_destroy(struct tsym_machine *machine);
TSYM_DEFINE_AUTO(tsym_machine);

// Says which input the records that follow come from.
void tsym_machine_set_provenance(struct tsym_machine *machine, struct tsym_provenance *provenance);

// Follows a record that maps, unmaps, forks, names or exits. Ignores the others.
TSYM_CHECK struct tsym_error *tsym_machine_apply(struct tsym_machine *machine,
						 const struct tsym_record *record);

// Makes the mappings so far outlast fork and exec. They are for a trace that has no mappings
// itself.
void tsym_machine_pin(struct tsym_machine *machine);

// The module of the kernel's own code, or TSYM_NO_ID if no record has mapped it.
uint32_t tsym_machine_kernel_module(const struct tsym_machine *machine);

// The images are valid until the next record. A process that no record has described gets the
// mappings of TSYM_NO_PID, which are usually none.
const struct tsym_image *tsym_machine_kernel(const struct tsym_machine *machine);
const struct tsym_image *tsym_machine_process(const struct tsym_machine *machine, int32_t pid);
// The image that a sample's user frames belong to, given the innermost of them. Until exec returns,
// the kernel's samples still carry the stack of the program that called it.
const struct tsym_image *tsym_machine_sampled_image(struct tsym_machine *machine, int32_t pid,
						    uint64_t user_address, bool in_kernel);

// The module for the JIT code of a process, as of now. A forked child has its own, even if all of
// its regions still have its parent's.
TSYM_CHECK struct tsym_error *tsym_machine_jit_module(struct tsym_machine *machine, int32_t pid,
						      uint32_t *ret);

// The ID of the profile's thread for this task, under `name` or else its current one.
TSYM_CHECK struct tsym_error *tsym_machine_thread(struct tsym_machine *machine, int32_t pid,
						  int32_t tid, struct tsym_span name,
						  uint32_t *ret);

// All that the machine adds to a sample, outside JIT code.
struct tsym_task_state {
	uint32_t thread, name;
	uint64_t image, kernel; // versions
};

// A count, never 0, that rises whenever the state of some task may have changed.
const uint64_t *tsym_machine_changes(const struct tsym_machine *machine);
// Returns false if a sample of this task might itself change the machine, or choose its image.
bool tsym_machine_task_state(const struct tsym_machine *machine, int32_t pid, int32_t tid,
			     struct tsym_task_state *ret);
