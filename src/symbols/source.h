// A source of names: symbols and DWARF, stubs, Go's table, kallsyms, a JIT map, a saved list, or
// what a recording carries. Sources are asked in order, and each mends the answers so far.
#pragma once

#include "symbols/names.h"

struct tsym_source_methods {
	// `names` has an answer for each address. The first source gets misses with no frames.
	struct tsym_error *(*name)(void *state, const struct tsym_name_request *request,
				   struct tsym_names *names);
	// As tsym_module_check_files(). This and the next may be NULL.
	struct tsym_error *(*check_files)(void *state);
	void (*destroy)(void *state);
};

struct tsym_name_source {
	const struct tsym_source_methods *methods;
	void *state;
};

#define TSYM_MOST_SOURCES 4

// A zeroed one is empty.
struct tsym_name_sources {
	struct tsym_name_source items[TSYM_MOST_SOURCES];
	size_t count;
};

void tsym_sources_add(struct tsym_name_sources *sources, const struct tsym_source_methods *methods,
		      void *state);
// The state of the source with these methods, or NULL.
void *tsym_sources_find(const struct tsym_name_sources *sources,
			const struct tsym_source_methods *methods);
// Replaces the contents of `names`. An address that no source knows gets `miss`.
TSYM_CHECK struct tsym_error *tsym_sources_name(const struct tsym_name_sources *sources,
						const struct tsym_name_request *request,
						enum tsym_miss miss, struct tsym_names *names);
TSYM_CHECK struct tsym_error *tsym_sources_check_files(const struct tsym_name_sources *sources);
void tsym_sources_deinit(struct tsym_name_sources *sources);

// Makes `answer` a hit that has no frames yet.
static inline void tsym_answer_begin(struct tsym_answer *answer, const struct tsym_names *names,
				     uint64_t start, uint64_t size)
{
	*answer = (struct tsym_answer){ .first_frame = (uint32_t)names->frames.count,
					.has_start = true,
					.start = start,
					.size = tsym_function_size(size),
					.address = answer->address };
}

// Adds the next outer frame to the answer that was begun last.
static inline TSYM_CHECK struct tsym_error *tsym_answer_add(struct tsym_answer *answer,
							    struct tsym_names *names,
							    struct tsym_named_frame frame)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&names->frames, frame));
	answer->frame_count++;
	return NULL;
}

// Makes `answer` a hit that has only a name.
static inline TSYM_CHECK struct tsym_error *tsym_answer_set(struct tsym_answer *answer,
							    struct tsym_names *names,
							    const char *function, uint64_t start,
							    uint64_t size)
{
	tsym_answer_begin(answer, names, start, size);
	return tsym_answer_add(answer, names, (struct tsym_named_frame){ .function = function });
}
