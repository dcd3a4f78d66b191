// Processes that are known by their maps, saved or live: for addresses, and for a trace that has no
// mappings of its own.
#pragma once

#include "model/machine.h"
#include "pipeline/module_table.h"

struct tsym_process_maps {
	int32_t pid;	      // or TSYM_NO_PID
	bool live;	      // it is running here, and its files are opened through it
	bool has_implied_pid; // only its path gives it
	char *path;
	struct tsym_buffer text;
	struct tsym_provenance *provenance;
};

struct tsym_processes {
	struct tsym_module_table *table;
	struct tsym_machine *machine; // NULL while there is no process
	TSYM_VECTOR(struct tsym_process_maps) maps;
};

struct tsym_paths {
	const char *const *items;
	size_t count;
};

static inline void tsym_processes_init(struct tsym_processes *processes,
				       struct tsym_module_table *table)
{
	*processes = (struct tsym_processes){ table };
}

void tsym_processes_deinit(struct tsym_processes *processes);

// /proc/N/maps is taken as the live process N.
TSYM_CHECK struct tsym_error *tsym_processes_add_file(struct tsym_processes *processes, int32_t pid,
						      const char *path);
TSYM_CHECK struct tsym_error *tsym_processes_add_live(struct tsym_processes *processes,
						      int32_t pid);
// Adds each "[PID=]FILE", or if there is none, the maps in the snapshot.
TSYM_CHECK struct tsym_error *tsym_processes_add_given(struct tsym_processes *processes,
						       struct tsym_paths given);
// Adds one mapping to a process that has no ID and no maps file.
TSYM_CHECK struct tsym_error *tsym_processes_add_mapping(struct tsym_processes *processes,
							 const struct tsym_mapping *mapping);
// Gives another machine the same mappings, to start a trace from.
TSYM_CHECK struct tsym_error *tsym_processes_copy_to(const struct tsym_processes *processes,
						     struct tsym_machine *machine);
// Reads the maps of live processes again. One that has ended keeps its last.
TSYM_CHECK struct tsym_error *tsym_processes_refresh(struct tsym_processes *processes);

// The address space of `pid`, or NULL if there is none. TSYM_NO_PID means the maps that name no
// process, or else the only process.
const struct tsym_address_space *tsym_processes_space(const struct tsym_processes *processes,
						      int32_t pid);

// The N of "/proc/N/maps", or TSYM_NO_PID.
int32_t tsym_pid_of_maps_path(const char *path);
