// A target, as the public functions and the commands that name addresses share it. The commands
// ask and read back one batch at a time, so that nothing is copied.
#pragma once

#include "api/client.h"
#include "model/arm64.h"
#include "objfile/objfile.h"
#include "pipeline/processes.h"
#include "pipeline/runtime.h"

struct tsym_target {
	struct tsym_client client; // of one that the public functions made
	struct tsym_context *own_context;
	struct tsym_module_table modules;
	struct tsym_batch batch;
	uint32_t file; // a group of the batch, or TSYM_NO_ID for runtime addresses
	// Of that file, if pointers into it may be signed; else empty.
	struct tsym_function_range signed_range;
	struct tsym_processes processes;
	struct tsym_runtime runtime;
};

TSYM_DEFINE_AUTO(tsym_target);

// Code and data, with their lines.
static inline struct tsym_batch_config tsym_target_defaults(enum tsym_name_style style,
							    bool inlines, tsym_escaper *escape)
{
	return (struct tsym_batch_config){ { .inlines = inlines,
					     .lines = true,
					     .data = true,
					     .tells_merged = true,
					     .plain_names = style == TSYM_NAME_RAW },
					   style,
					   escape,
					   escape };
}

// One with a context of its own, and as yet nothing in it.
TSYM_CHECK struct tsym_error *tsym_target_create(const struct tsym_context_config *context,
						 const struct tsym_batch_config *batch,
						 struct tsym_target **ret);
// For a zeroed one: `shared` may be NULL.
TSYM_CHECK struct tsym_error *tsym_target_init(struct tsym_target *target,
					       struct tsym_context *shared,
					       const struct tsym_context_config *context,
					       const struct tsym_batch_config *batch);

// Addresses are then in this file: the snapshot's copy of it, if there is a snapshot.
TSYM_CHECK struct tsym_error *tsym_target_set_file(struct tsym_target *target, const char *path);
// Or in the one that `spec` describes.
TSYM_CHECK struct tsym_error *tsym_target_set_module(struct tsym_target *target,
						     const struct tsym_module_spec *spec);
// The kernel answers for addresses that no process maps.
TSYM_CHECK struct tsym_error *tsym_target_add_kernel(struct tsym_target *target);

// Adds one question to the batch. `space` is that of one of the processes, or NULL.
static inline TSYM_CHECK struct tsym_error *tsym_target_ask(struct tsym_target *target,
							    const struct tsym_address_space *space,
							    uint64_t address)
{
	address = tsym_arm64e_plain_address(address, target->signed_range.start,
					    target->signed_range.end);
	return target->file == TSYM_NO_ID ? tsym_runtime_ask(&target->runtime, space, address)
					  : tsym_batch_ask(&target->batch, target->file, address);
}
