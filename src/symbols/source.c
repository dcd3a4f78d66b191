#include "symbols/source.h"

#include <assert.h>

void tsym_sources_add(struct tsym_name_sources *sources, const struct tsym_source_methods *methods,
		      void *state)
{
	assert(sources->count < TSYM_MOST_SOURCES);
	sources->items[sources->count++] = (struct tsym_name_source){ methods, state };
}

void *tsym_sources_find(const struct tsym_name_sources *sources,
			const struct tsym_source_methods *methods)
{
	for (size_t i = 0; i < sources->count; i++) {
		if (sources->items[i].methods == methods)
			return sources->items[i].state;
	}
	return NULL;
}

struct tsym_error *tsym_sources_name(const struct tsym_name_sources *sources,
				     const struct tsym_name_request *request, enum tsym_miss miss,
				     struct tsym_names *names)
{
	names->answers.count = names->frames.count = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&names->answers, request->count));
	for (size_t i = 0; i < request->count; i++)
		names->answers.items[i] =
			(struct tsym_answer){ .miss = miss, .address = request->addresses[i] };
	names->answers.count = request->count;
	for (size_t i = 0; i < sources->count; i++)
		TSYM_TRY(sources->items[i].methods->name(sources->items[i].state, request, names));
	return NULL;
}

struct tsym_error *tsym_sources_check_files(const struct tsym_name_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		if (sources->items[i].methods->check_files)
			TSYM_TRY(sources->items[i].methods->check_files(sources->items[i].state));
	}
	return NULL;
}

void tsym_sources_deinit(struct tsym_name_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		if (sources->items[i].methods->destroy)
			sources->items[i].methods->destroy(sources->items[i].state);
	}
	sources->count = 0;
}
