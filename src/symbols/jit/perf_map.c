#include "symbols/jit/perf_map.h"

#include "base/number.h"
#include "base/search.h"

#define HOTSPOT_NUMBER_WIDTH 18 // "0x" and 16 digits
// Freed code reached some way beyond where it was sampled, and ran for a while after.
#define FREED_REACH 4096
#define FREED_LINGER (50 * TSYM_MILLISECOND)

static struct tsym_error *parse_line(void *context, struct tsym_span line, bool *understood)
{
	struct tsym_jit_code *code = context;
	struct tsym_span start_text = tsym_span_take_word(&line);
	struct tsym_span size_text = tsym_span_take_word(&line);
	uint64_t start, size;
	*understood = tsym_parse_hex(start_text, &start) && tsym_parse_hex(size_text, &size);
	if (!*understood)
		return NULL;
	code->is_one_moment &= size_text.size == HOTSPOT_NUMBER_WIDTH;

	const char *name = tsym_arena_copy(&code->names, tsym_span_trim(line));
	TSYM_TRY_ALLOC(name);
	return tsym_jit_code_add(code, (struct tsym_jit_function){ start, start + size, name });
}

struct tsym_error *tsym_perf_map_read(struct tsym_jit_code *code, const char *path)
{
	// HotSpot lists its code cache in one go, and is known by how it pads the sizes.
	code->is_one_moment = true;
	TSYM_TRY(tsym_text_list_open(&code->list, path, true));
	return tsym_text_list_parse(&code->list, parse_line, code);
}

// HotSpot makes these as it starts, and keeps them.
static bool is_permanent(const char *name)
{
	return strcmp(name, "Interpreter") == 0 ||
	       tsym_span_starts_with(tsym_span_of(name), "StubRoutines");
}

// Code that ran where the map lists none has been freed since.
struct freed_code {
	uint64_t start;
	uint64_t last_seen;
};

struct freed_list {
	struct freed_code *items;
	size_t count;
};

// When freed code was last seen in or around `function`, or 0.
static uint64_t last_freed_near(const struct freed_list *freed,
				const struct tsym_jit_function *function)
{
	uint64_t last = 0;
	size_t first = TSYM_PARTITION_POINT(i, freed->count,
					    freed->items[i].start + FREED_REACH < function->start);
	for (size_t i = first; i < freed->count; i++) {
		if (freed->items[i].start >= function->end + FREED_REACH)
			break;
		last = TSYM_MAX(last, freed->items[i].last_seen);
	}
	return last;
}

struct tsym_error *tsym_perf_map_drop_disproved(const struct tsym_jit_code *code,
						const struct tsym_name_request *request,
						struct tsym_names *names)
{
	TSYM_AUTO_FREE struct freed_code *items = calloc(request->count + 1, sizeof(*items));
	TSYM_TRY_ALLOC(items);
	struct freed_list freed = { items };
	for (size_t i = 0; i < request->count; i++) {
		const struct tsym_period *period = &request->periods[i];
		if (period->is_leaf && names->answers.items[i].miss == TSYM_MISS_NO_SYMBOL)
			items[freed.count++] =
				(struct freed_code){ request->addresses[i], period->last };
	}

	const struct tsym_jit_function *previous = NULL;
	uint64_t freed_at = 0;
	for (size_t i = 0; i < request->count && freed.count; i++) {
		struct tsym_answer *answer = &names->answers.items[i];
		const struct tsym_jit_function *function =
			tsym_jit_code_match(code, answer->address, TSYM_JIT_ANY_TIME).function;
		if (answer->miss || is_permanent(function->name))
			continue;
		if (function != previous)
			freed_at = last_freed_near(&freed, function);
		previous = function;
		if (freed_at && request->periods[i].first <= freed_at + FREED_LINGER)
			*answer = (struct tsym_answer){ .miss = TSYM_MISS_AMBIGUOUS,
							.address = answer->address };
	}
	return NULL;
}
