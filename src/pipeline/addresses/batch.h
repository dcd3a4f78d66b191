// Names addresses that come in any order: each module gets its distinct ones sorted, modules are
// named in parallel, and the answers are read back in the order of the questions.
#pragma once

#include "base/map.h"
#include "base/sort.h"
#include "pipeline/addresses/spelling.h"
#include "pipeline/session.h"
#include "symbols/symbolizer.h"

// A module, and the kind of the addresses that are looked up in it.
struct tsym_batch_target {
	struct tsym_module *module;
	enum tsym_address_kind kind;
	const char *path;
	TSYM_VECTOR(struct tsym_keyed) questions; // the address, and its place in the batch
	TSYM_VECTOR(uint64_t) distinct;
	struct tsym_names names;
};

struct tsym_batch_slot {
	uint32_t target; // TSYM_NO_ID if the address is in no module
	uint32_t answer; // an index into the target's names
};

struct tsym_batch {
	struct tsym_symbolizer *symbolizer;
	struct tsym_pool *pool;
	struct tsym_name_request wanted; // only its flags count
	struct tsym_spelling functions, paths;

	TSYM_VECTOR(struct tsym_batch_target) targets;
	struct tsym_map target_ids;
	TSYM_VECTOR(struct tsym_batch_slot) slots; // one for each question
	TSYM_VECTOR(uint32_t) asked;		   // the targets that have questions
};

static inline void tsym_batch_init(struct tsym_batch *batch, struct tsym_session *session,
				   struct tsym_name_request wanted, enum tsym_name_style style,
				   tsym_escaper *escape_name, tsym_escaper *escape_path)
{
	*batch = (struct tsym_batch){ session->symbolizer, &session->pool, wanted };
	tsym_spelling_init(&batch->functions, style, escape_name);
	tsym_spelling_init(&batch->paths, TSYM_NAME_RAW, escape_path);
}

// The strings are spelled.
struct tsym_batch_result {
	const char *module; // its path, or NULL
	const struct tsym_answer *answer;
	const struct tsym_named_frame *frames; // `answer->frame_count` of them
};

void tsym_batch_deinit(struct tsym_batch *batch);

// The ID of a target. `path` must outlive the batch. A NULL `module` stands for a file that is
// mapped but not loaded as a program, and so has no names.
TSYM_CHECK struct tsym_error *tsym_batch_target(struct tsym_batch *batch,
						struct tsym_module *module,
						enum tsym_address_kind kind, const char *path,
						uint32_t *ret);
// Adds a question; a batch holds fewer than 2^32. A `target` of TSYM_NO_ID gives the answer that
// the address is in no mapping.
TSYM_CHECK struct tsym_error *tsym_batch_ask(struct tsym_batch *batch, uint32_t target,
					     uint64_t address);
TSYM_CHECK struct tsym_error *tsym_batch_name(struct tsym_batch *batch);
// Valid from tsym_batch_name() until tsym_batch_clear(). Threads may call it at once.
struct tsym_batch_result tsym_batch_result(const struct tsym_batch *batch, size_t index);
// Forgets the questions, and keeps the targets.
void tsym_batch_clear(struct tsym_batch *batch);
