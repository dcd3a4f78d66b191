// Processes that are known by their maps alone, saved or live, with no trace to describe them.
#pragma once

#include "model/kernel_path.h"
#include "pipeline/session.h"

struct tsym_process_maps {
	int32_t pid; // or TSYM_NO_PID
	bool live;   // it is running here, and its files are opened through it
	char *path;
	struct tsym_buffer text;
	struct tsym_provenance *provenance;
};

struct tsym_processes {
	struct tsym_session *session;
	struct tsym_machine *machine; // NULL while there is no process
	TSYM_VECTOR(struct tsym_process_maps) maps;
};

static inline void tsym_processes_init(struct tsym_processes *processes,
				       struct tsym_session *session)
{
	*processes = (struct tsym_processes){ session };
}

void tsym_processes_deinit(struct tsym_processes *processes);

// /proc/N/maps is taken as the live process N.
TSYM_CHECK struct tsym_error *tsym_processes_add_file(struct tsym_processes *processes, int32_t pid,
						      const char *path);
TSYM_CHECK struct tsym_error *tsym_processes_add_live(struct tsym_processes *processes,
						      int32_t pid);
// Adds those of the session's configuration, or else those of its snapshot.
TSYM_CHECK struct tsym_error *tsym_processes_add_configured(struct tsym_processes *processes);
// Reads the maps of live processes again. One that has ended keeps its last.
TSYM_CHECK struct tsym_error *tsym_processes_refresh(struct tsym_processes *processes);

// The address space of `pid`, or NULL if there is none. TSYM_NO_PID means the maps that name no
// process, or else the only process.
const struct tsym_address_space *tsym_processes_space(const struct tsym_processes *processes,
						      int32_t pid);

// The N of "/proc/N/maps", or TSYM_NO_PID.
int32_t tsym_pid_of_maps_path(const char *path);
// The kernel of --kallsyms, of the snapshot, or else the one that is running.
TSYM_CHECK struct tsym_error *tsym_session_current_kernel(struct tsym_session *session,
							  struct tsym_module **ret);
