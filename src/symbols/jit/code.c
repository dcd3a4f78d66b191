#include "symbols/jit/code.h"

#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"

struct tsym_error *tsym_jit_code_add(struct tsym_jit_code *code, struct tsym_jit_function function)
{
	function.order = (uint32_t)code->functions.count;
	function.moved_away = TSYM_JIT_NEVER;
	if (function.end > function.start && *function.name)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&code->functions, function));
	return NULL;
}

static int compare_functions(const void *left, const void *right)
{
	const struct tsym_jit_function *a = left, *b = right;
	return TSYM_COMPARE(a->start, b->start) ?: TSYM_COMPARE(a->order, b->order);
}

// The sorted array is an interval tree: the root of each part is in its middle.
static uint64_t set_reach(struct tsym_jit_function *part, size_t count)
{
	if (count == 0)
		return 0;
	struct tsym_jit_function *root = &part[count / 2];
	uint64_t before = set_reach(part, count / 2), after = set_reach(root + 1, (count - 1) / 2);
	root->reach = TSYM_MAX(before, after);
	return root->reach = TSYM_MAX(root->reach, root->end);
}

struct tsym_error *tsym_jit_code_load(const char *path, bool must_be_dump,
				      struct tsym_jit_code **ret)
{
	TSYM_AUTO(tsym_jit_code) code = calloc(1, sizeof(*code));
	TSYM_TRY_ALLOC(code);
	TSYM_TRY(tsym_file_map(path, &code->dump));
	if (must_be_dump || tsym_jitdump_has_magic(code->dump.bytes)) {
		TSYM_TRY(tsym_jitdump_read(code));
	} else {
		tsym_mapped_file_deinit(&code->dump);
		TSYM_TRY(tsym_perf_map_read(code, path));
	}
	TSYM_VECTOR_SORT(&code->functions, compare_functions);
	set_reach(code->functions.items, code->functions.count);
	*ret = TSYM_MOVE(code);
	return NULL;
}

void tsym_jit_code_destroy(struct tsym_jit_code *code)
{
	if (!code)
		return;
	TSYM_VECTOR_DEINIT(&code->functions);
	tsym_arena_deinit(&code->names);
	tsym_mapped_file_deinit(&code->dump);
	tsym_text_list_deinit(&code->list);
	free(code);
}

struct query {
	uint64_t address;
	struct tsym_jit_window window;
	const struct tsym_jit_function *incumbent; // the last that was loaded before the window
	struct tsym_jit_match match;
};

static void add_candidate(struct tsym_jit_match *match, const struct tsym_jit_function *function)
{
	if (match->function) {
		match->has_rivals = true;
		match->is_ambiguous |= strcmp(match->function->name, function->name) != 0;
	}
	match->function = function;
}

static void note_change(struct query *query, int64_t time)
{
	struct tsym_jit_window *expiry = &query->match.expiry;
	if (time > query->window.to)
		expiry->to = TSYM_MIN(expiry->to, time);
	else if (time > query->window.from)
		expiry->from = TSYM_MIN(expiry->from, time);
}

static void consider(struct query *query, const struct tsym_jit_function *function)
{
	const struct tsym_jit_function *incumbent = query->incumbent;
	query->match.count++;
	query->match.first_loaded = TSYM_MIN(query->match.first_loaded, function->loaded);
	note_change(query, function->loaded);
	note_change(query, function->moved_away);
	if (function->loaded > query->window.to)
		return;
	if (function->loaded > query->window.from)
		add_candidate(&query->match, function);
	else if (!incumbent || (TSYM_COMPARE(function->loaded, incumbent->loaded)
					?: TSYM_COMPARE(function->order, incumbent->order)) > 0)
		query->incumbent = function;
}

static void visit(struct query *query, const struct tsym_jit_function *part, size_t count)
{
	while (count && part[count / 2].reach > query->address) {
		const struct tsym_jit_function *root = &part[count / 2];
		visit(query, part, count / 2);
		if (root->start > query->address)
			return;
		if (query->address < root->end)
			consider(query, root);
		part = root + 1;
		count = (count - 1) / 2;
	}
}

struct tsym_jit_match tsym_jit_code_match(const struct tsym_jit_code *code, uint64_t address,
					  struct tsym_jit_window window)
{
	struct query query = { address, window,
			       .match = { .first_loaded = TSYM_JIT_NEVER,
					  .expiry = { TSYM_JIT_NEVER, TSYM_JIT_NEVER } } };
	visit(&query, code->functions.items, code->functions.count);
	if (query.incumbent && query.incumbent->moved_away > window.from)
		add_candidate(&query.match, query.incumbent);
	return query.match;
}
