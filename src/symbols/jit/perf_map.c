#include "symbols/jit/perf_map.h"

#include "base/number.h"
#include "base/search.h"
#include "base/sort.h"

#define HOTSPOT_NUMBER_WIDTH 18 // "0x" and 16 digits
// Freed code reached some way beyond where it was sampled, and ran for a while after.
#define FREED_REACH 4096
#define FREED_LINGER (150 * TSYM_MILLISECOND)
// While at least this much of the code that begins to run is such code, it reached much farther.
#define CHURN_LEAVES 128 // the window again, counted in newly sampled addresses
#define CHURN_SHARE 10	 // one in this many
#define CHURN_LEAST 3
#define CHURN_WINDOW (250 * TSYM_MILLISECOND)
#define CHURN_REACH 65536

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
struct evidence {
	TSYM_VECTOR(struct tsym_keyed) freed; // the address, and when it was last sampled
	// Of all leaves, in order: when it was first sampled, and how many before it were freed.
	TSYM_VECTOR(struct tsym_keyed) history;
};

static void evidence_deinit(struct evidence *evidence)
{
	TSYM_VECTOR_DEINIT(&evidence->freed);
	TSYM_VECTOR_DEINIT(&evidence->history);
}

static struct tsym_error *gather(const struct tsym_name_request *request,
				 const struct tsym_names *names, struct evidence *evidence)
{
	for (size_t i = 0; i < request->count; i++) {
		const struct tsym_period *period = &request->periods[i];
		if (!period->is_leaf)
			continue;
		bool is_freed = names->answers.items[i].miss == TSYM_MISS_NO_SYMBOL;
		struct tsym_keyed place = { request->addresses[i], period->last };
		struct tsym_keyed debut = { period->first, is_freed };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&evidence->history, debut) &&
			       (!is_freed || TSYM_VECTOR_PUSH(&evidence->freed, place)));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(evidence->history.items, evidence->history.count) &&
		       TSYM_VECTOR_PUSH(&evidence->history, (struct tsym_keyed){ UINT64_MAX }));
	uint64_t before = 0;
	TSYM_FOR_EACH (leaf, &evidence->history) {
		before += leaf->value;
		leaf->value = before - leaf->value;
	}
	return NULL;
}

// How many leaves were first sampled before `time`.
static size_t progress_at(const struct evidence *evidence, uint64_t time)
{
	return TSYM_PARTITION_POINT(i, evidence->history.count - 1,
				    evidence->history.items[i].key < time);
}

static bool is_much_freed(const struct evidence *evidence, size_t first, size_t end, size_t whole)
{
	uint64_t freed = evidence->history.items[end].value - evidence->history.items[first].value;
	return freed >= CHURN_LEAST && freed * CHURN_SHARE >= whole;
}

// Whether much code that was later freed began to run around `time`, with some of it within reach
// until `until`. A starved process is slow by the clock, so its own progress is a measure too.
static bool is_churning(const struct evidence *evidence, uint64_t time, uint64_t until)
{
	size_t first = progress_at(evidence, time - TSYM_MIN(time, (uint64_t)CHURN_WINDOW));
	size_t end = progress_at(evidence, time + CHURN_WINDOW + 1);
	if (time < until && is_much_freed(evidence, first, end, end - first))
		return true;
	size_t now = progress_at(evidence, time);
	return until && now < progress_at(evidence, until) + CHURN_LEAVES &&
	       is_much_freed(evidence, now - TSYM_MIN(now, (size_t)CHURN_LEAVES),
			     TSYM_MIN(now + CHURN_LEAVES, evidence->history.count - 1),
			     CHURN_LEAVES);
}

// Until when freed code may have lain in the place of `function`, or 0.
static uint64_t freed_until(const struct evidence *evidence,
			    const struct tsym_jit_function *function, uint64_t reach)
{
	const struct tsym_keyed *freed = evidence->freed.items;
	size_t count = evidence->freed.count;
	size_t first = TSYM_PARTITION_POINT(i, count, freed[i].key + reach < function->start);
	uint64_t until = 0;
	for (size_t i = first; i < count && freed[i].key < function->end + reach; i++)
		until = TSYM_MAX(until, freed[i].value + FREED_LINGER);
	return until;
}

struct tsym_error *tsym_perf_map_drop_disproved(const struct tsym_jit_code *code,
						const struct tsym_name_request *request,
						struct tsym_names *names)
{
	TSYM_SCOPED(evidence) evidence = { 0 };
	TSYM_TRY(gather(request, names, &evidence));
	const struct tsym_jit_function *previous = NULL;
	uint64_t near = 0, far = 0;
	for (size_t i = 0; i < request->count && evidence.freed.count; i++) {
		struct tsym_answer *answer = &names->answers.items[i];
		const struct tsym_jit_function *function =
			tsym_jit_code_match(code, answer->address, TSYM_JIT_ANY_TIME).function;
		if (answer->miss || is_permanent(function->name))
			continue;
		if (function != previous) {
			near = freed_until(&evidence, function, FREED_REACH);
			far = freed_until(&evidence, function, CHURN_REACH);
		}
		previous = function;
		uint64_t first = request->periods[i].first;
		if (first < near || is_churning(&evidence, first, far))
			*answer = (struct tsym_answer){ .miss = TSYM_MISS_AMBIGUOUS,
							.address = answer->address };
	}
	return NULL;
}
