// Keeps the process and thread IDs of different hosts and PID namespaces apart. The first to use a
// number keeps it, the second gets it plus 10,000,000, and so on.
#pragma once

#include "base/intern.h"
#include "read/lttng/event.h"

// A zeroed table is empty.
struct tsym_lttng_ids {
	struct tsym_intern host_names;
	TSYM_VECTOR(struct tsym_lttng_host) hosts;
	struct tsym_intern spaces;   // of IDs
	struct tsym_map given;	     // by space and ID
	struct tsym_map user_counts; // by ID
	struct tsym_map outer_pids;  // by host and the ID inside a namespace that is not recorded
	uint32_t spare_count, renumbered;
	bool has_namespaces, lacks_namespaces;
};

// Where the IDs of one event belong.
struct tsym_lttng_scope {
	uint32_t inner; // the space of the IDs in its context
	uint32_t outer; // that of the host's own, which payloads hold
};

// These return false when out of memory.

// Sets `source->host` from the source's current event.
TSYM_CHECK bool tsym_lttng_ids_find_host(struct tsym_lttng_ids *ids,
					 struct tsym_lttng_source *source);
TSYM_CHECK bool tsym_lttng_ids_find_scope(struct tsym_lttng_ids *ids,
					  const struct tsym_lttng_source *source,
					  struct tsym_lttng_scope *ret);
// Replaces `*id`, which is not negative.
TSYM_CHECK bool tsym_lttng_ids_translate(struct tsym_lttng_ids *ids, uint32_t space, int32_t *id);
// The process for the events of a space that name none. It is TSYM_NO_PID for a sole host.
TSYM_CHECK bool tsym_lttng_ids_anonymous(struct tsym_lttng_ids *ids, uint32_t space, int32_t *ret);
// The same for all hosts of one boot.
uint32_t tsym_lttng_ids_kernel(const struct tsym_lttng_ids *ids,
			       const struct tsym_lttng_source *source);
// Frees the ID that an exiting process has in its namespace.
void tsym_lttng_ids_release(struct tsym_lttng_ids *ids, const struct tsym_lttng_source *source);
void tsym_lttng_ids_deinit(struct tsym_lttng_ids *ids);

// Whether this process stands for all those of its host whose events have no process ID.
bool tsym_lttng_is_anonymous(int32_t pid);
