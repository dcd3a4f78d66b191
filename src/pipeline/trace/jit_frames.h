// Locations in JIT code. An address there may hold one function after another, and in a forked
// child either its own code or its parent's. So such a location also has a period of time, which
// ends when the process's jitdump shows a change, and naming checks the whole period.
#pragma once

#include "pipeline/trace/state.h"
#include "unwind/unwinder.h"

struct tsym_jit_frames;
void tsym_jit_frames_destroy(struct tsym_jit_frames *frames);

// Sets `*ret` to TSYM_NO_ID if the frame is not in JIT code.
TSYM_CHECK struct tsym_error *tsym_loader_locate_jit(struct tsym_loader *loader,
						     const struct tsym_jit_frame *frame,
						     uint32_t *ret);
// For tsym_unwinder_config.
TSYM_CHECK struct tsym_error *tsym_loader_find_jit_row(void *loader,
						       const struct tsym_jit_frame *frame,
						       enum tsym_arch arch,
						       struct tsym_jit_row *ret);

// Call this before naming a location. If it is in code that a forked child inherited and has not
// listed in a map of its own, it goes to the parent's module.
TSYM_CHECK struct tsym_error *tsym_loader_settle_jit(struct tsym_loader *loader, uint32_t location);
// Zero if it is not known.
struct tsym_period tsym_loader_period_of(const struct tsym_loader *loader, uint32_t location);

// Whether tsym_loader_locate_jit() has found that no process's map can describe this file.
bool tsym_loader_is_never_jit(const struct tsym_loader *loader, uint32_t module);
