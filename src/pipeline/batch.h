// The one namer, for traces, addresses, logs and the library. Addresses come in any order: each
// module gets its distinct ones sorted, and modules are named in parallel.
#pragma once

#include "base/sort.h"
#include "pipeline/module_table.h"
#include "pipeline/name_cache.h"

// The questions for one module, with one kind of address.
struct tsym_batch_group {
	struct tsym_module *module;
	enum tsym_address_kind kind;
	const char *path;
	uint32_t path_id; // in the batch's cache of paths
	unsigned round;	  // groups of one module are named one after the other
	TSYM_VECTOR(struct tsym_keyed) questions; // the address, and its place in the batch
	bool has_periods;
	struct tsym_names names;
};

struct tsym_batch_slot {
	uint32_t group;	 // TSYM_NO_ID if the address is in no module
	uint32_t answer; // an index into the group's names
};

struct tsym_batch_config {
	struct tsym_name_request wanted; // only its flags count
	// With escapers, the strings of results are shown names. Without, they are as stored, and
	// whoever copies them calls tsym_module_check_files().
	enum tsym_name_style style;
	tsym_escaper *escape_name, *escape_path;
};

struct tsym_batch {
	struct tsym_module_table *table;
	struct tsym_name_request wanted;
	struct tsym_name_cache functions, paths;

	TSYM_VECTOR(struct tsym_batch_group) groups;
	struct tsym_map group_ids;
	TSYM_VECTOR(struct tsym_batch_slot) slots; // one for each question
	TSYM_VECTOR(struct tsym_period) periods;   // by question, as far as any has one
	TSYM_VECTOR(uint32_t) asked;		   // the groups that have questions
};

struct tsym_batch_result {
	const char *module;		      // its path, or NULL
	const struct tsym_build_id *build_id; // or NULL
	const struct tsym_answer *answer;
	const struct tsym_named_frame *frames; // `answer->frame_count` of them
};

void tsym_batch_init(struct tsym_batch *batch, struct tsym_module_table *table,
		     const struct tsym_batch_config *config);
void tsym_batch_deinit(struct tsym_batch *batch);

// The ID of a group. `path` must outlive the batch. A NULL `module` stands for a file that is
// mapped but not loaded as a program, and so has no names.
TSYM_CHECK struct tsym_error *tsym_batch_group(struct tsym_batch *batch, struct tsym_module *module,
					       enum tsym_address_kind kind, const char *path,
					       uint32_t *ret);
// Adds a question; a batch holds fewer than 2^32. A `group` of TSYM_NO_ID gives the answer that
// the address is in no mapping.
TSYM_CHECK struct tsym_error *tsym_batch_ask(struct tsym_batch *batch, uint32_t group,
					     uint64_t address);
// The same for JIT code, where the answer depends on the time.
TSYM_CHECK struct tsym_error *tsym_batch_ask_during(struct tsym_batch *batch, uint32_t group,
						    uint64_t address, struct tsym_period period);
TSYM_CHECK struct tsym_error *tsym_batch_name(struct tsym_batch *batch);
// Valid from tsym_batch_name() until tsym_batch_clear(). Threads may call it at once. It is
// fastest when the answers are read in the order of the questions.
struct tsym_batch_result tsym_batch_result(const struct tsym_batch *batch, size_t index);
// Forgets the questions, and keeps the groups.
void tsym_batch_clear(struct tsym_batch *batch);
