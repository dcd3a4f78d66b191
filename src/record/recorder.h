// Records running processes: the kernel's records -> address spaces -> unwinding -> perf.data.
// The caller owns the processes, the signals and the file.
#pragma once

#include "pipeline/trace/state.h"
#include "record/plan.h"

struct tsym_recorder;

// Opens the counters, and so fails here if the plan cannot be carried out. `config` says where to
// find names. Block the signals first that no other thread may get.
TSYM_CHECK struct tsym_error *tsym_recorder_create(const struct tsym_record_plan *plan,
						   const struct tsym_loader_config *config,
						   struct tsym_recorder **ret);
void tsym_recorder_destroy(struct tsym_recorder *recorder);
TSYM_DEFINE_AUTO(tsym_recorder);

// `fd` is of an empty regular file. `path` is for messages.
TSYM_CHECK struct tsym_error *tsym_recorder_start(struct tsym_recorder *recorder, int fd,
						  const char *path);
// Call tsym_recorder_step() when this is readable, and at least every TSYM_RECORDER_FLUSH_MS.
#define TSYM_RECORDER_FLUSH_MS 250
int tsym_recorder_fd(const struct tsym_recorder *recorder);
TSYM_CHECK struct tsym_error *tsym_recorder_step(struct tsym_recorder *recorder);
// Ends the recording, and completes the file. After an error here or above, the file holds the
// records up to its last flush.
TSYM_CHECK struct tsym_error *tsym_recorder_finish(struct tsym_recorder *recorder);
// Whether a command that has ended left processes running.
bool tsym_recorder_has_orphans(const struct tsym_recorder *recorder);
