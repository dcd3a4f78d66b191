// Finishes a process tree: puts it in order, adds up its costs and ranks them.
#include "analyze/process_tree.h"
#include "base/sort.h"

struct links {
	uint32_t first_child, next_sibling;
};

// PIDs that were used again can make a process its own ancestor. Such a one becomes a root.
static struct tsym_error *break_cycles(struct tsym_process_tree *tree)
{
	struct tsym_process *processes = tree->processes.items;
	TSYM_SCOPED_VECTOR(uint32_t) reached_by = { 0 }; // which walk, from 1
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&reached_by, tree->processes.count));
	for (uint32_t first = 0; first < tree->processes.count; first++) {
		uint32_t id = first;
		for (; id != TSYM_NO_ID && !reached_by.items[id]; id = processes[id].parent)
			reached_by.items[id] = first + 1;
		if (id != TSYM_NO_ID && reached_by.items[id] == first + 1)
			processes[id].parent = TSYM_NO_ID;
	}
	return NULL;
}

// Children come in the order of their starts, since writers may reach the trace in another.
static struct tsym_error *link_children(const struct tsym_process_tree *tree, struct links *links)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) by_start = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&by_start, tree->processes.count));
	for (uint32_t id = 0; id < by_start.count; id++) {
		const struct tsym_process *process = &tree->processes.items[id];
		by_start.items[id] =
			(struct tsym_keyed){ process->start ? process->start : process->end, id };
		links[id] = (struct links){ TSYM_NO_ID, TSYM_NO_ID };
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(by_start.items, by_start.count));
	for (size_t i = by_start.count; i-- > 0;) {
		uint32_t id = (uint32_t)by_start.items[i].value;
		uint32_t parent = tree->processes.items[id].parent;
		if (parent == TSYM_NO_ID)
			continue;
		links[id].next_sibling = links[parent].first_child;
		links[parent].first_child = id;
	}
	return NULL;
}

// Appends `root` and its descendants to the order, which has room.
static void place_subtree(struct tsym_process_tree *tree, struct links *links, uint32_t root)
{
	struct tsym_process *processes = tree->processes.items;
	for (uint32_t id = root;;) {
		struct tsym_process *process = &processes[id];
		tree->order.items[tree->order.count++] = id;
		process->depth = id == root ? 0 : processes[process->parent].depth + 1;
		if (process->last_run != TSYM_NO_ID)
			process->name = tree->runs.items[process->last_run].name;
		else if (process->parent != TSYM_NO_ID && process->is_traced)
			process->name = processes[process->parent].name;

		if (links[id].first_child != TSYM_NO_ID) {
			id = links[id].first_child;
			continue;
		}
		while (id != root && links[id].next_sibling == TSYM_NO_ID)
			id = processes[id].parent;
		if (id == root)
			return;
		id = links[id].next_sibling;
	}
}

static struct tsym_error *put_in_order(struct tsym_process_tree *tree)
{
	TSYM_SCOPED_VECTOR(struct links) links = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&links, tree->processes.count) &&
		       TSYM_VECTOR_RESERVE(&tree->order, tree->processes.count));
	TSYM_TRY(break_cycles(tree));
	TSYM_TRY(link_children(tree, links.items));
	for (uint32_t id = 0; id < tree->processes.count; id++) {
		if (tree->processes.items[id].parent == TSYM_NO_ID)
			place_subtree(tree, links.items, id);
	}
	return NULL;
}

static bool is_among(int32_t pid, const int32_t *pids, size_t count)
{
	while (count && pids[count - 1] != pid)
		count--;
	return count;
}

static void keep_subtrees(struct tsym_process_tree *tree, const int32_t *pids, size_t pid_count)
{
	size_t kept = 0;
	uint32_t root_depth = UINT32_MAX; // of the subtree that is being kept
	TSYM_FOR_EACH (id, &tree->order) {
		struct tsym_process *process = &tree->processes.items[*id];
		if (process->depth <= root_depth)
			root_depth = is_among(process->pid, pids, pid_count) ? process->depth
									     : UINT32_MAX;
		if (root_depth == UINT32_MAX)
			continue;
		process->depth -= root_depth;
		tree->order.items[kept++] = *id;
	}
	tree->order.count = kept;
}

static struct tsym_error *keep_sampled(struct tsym_process_tree *tree)
{
	TSYM_SCOPED_VECTOR(bool) is_kept = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&is_kept, tree->processes.count));
	for (size_t i = tree->order.count; i-- > 0;) {
		uint32_t id = tree->order.items[i];
		struct tsym_process *process = &tree->processes.items[id];
		is_kept.items[id] |= process->has_sample;
		if (is_kept.items[id] && process->depth)
			is_kept.items[process->parent] = true;
		if (!process->has_sample)
			process->self = (struct tsym_cost){ 0 };
	}
	size_t kept = 0;
	TSYM_FOR_EACH (id, &tree->order) {
		if (is_kept.items[*id])
			tree->order.items[kept++] = *id;
	}
	tree->order.count = kept;
	return kept ? NULL : tsym_error_input("no process has samples that pass the filters");
}

static void add_up_totals(struct tsym_process_tree *tree)
{
	for (size_t i = tree->order.count; i-- > 0;) {
		struct tsym_process *process = &tree->processes.items[tree->order.items[i]];
		tsym_cost_add(&process->total, &process->self);
		tsym_cost_add(process->depth ? &tree->processes.items[process->parent].total
					     : &tree->total,
			      &process->total);
	}
}

static uint64_t rank_of(const struct tsym_cost *cost)
{
	return cost->has_cpu_time ? cost->cpu_time : cost->samples;
}

static struct tsym_error *rank_processes(struct tsym_process_tree *tree)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) ranked = { 0 };
	TSYM_FOR_EACH (id, &tree->order) {
		uint64_t rank = rank_of(&tree->processes.items[*id].self);
		if (rank)
			TSYM_TRY_ALLOC(
				TSYM_VECTOR_PUSH(&ranked, (struct tsym_keyed){ ~rank, *id }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(ranked.items, ranked.count));
	TSYM_FOR_EACH (item, &ranked)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tree->costliest, (uint32_t)item->value));
	return NULL;
}

static int compare_programs(const void *first, const void *second)
{
	const struct tsym_program_cost *a = first, *b = second;
	int order = TSYM_COMPARE(rank_of(&b->cost), rank_of(&a->cost));
	return order ? order : TSYM_COMPARE(a->name, b->name);
}

static struct tsym_error *rank_programs(struct tsym_process_tree *tree)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&tree->programs, tsym_intern_count(&tree->strings)));
	TSYM_FOR_EACH (id, &tree->order) {
		const struct tsym_process *process = &tree->processes.items[*id];
		struct tsym_program_cost *program = &tree->programs.items[process->name];
		program->name = process->name;
		program->process_count +=
			tree->is_filtered ? process->has_sample : process->is_traced;
		tsym_cost_add(&program->cost, &process->self);
	}
	size_t kept = 0;
	TSYM_FOR_EACH (program, &tree->programs) {
		if (rank_of(&program->cost))
			tree->programs.items[kept++] = *program;
	}
	tree->programs.count = kept;
	TSYM_VECTOR_SORT(&tree->programs, compare_programs);
	return NULL;
}

struct tsym_error *tsym_process_tree_finish(struct tsym_process_tree *tree, const int32_t *pids,
					    size_t pid_count, const struct tsym_reporter *reporter)
{
	if (tree->processes.count == 0 && tree->is_filtered)
		return tsym_error_input("no samples that have a process ID pass the filters");
	if (tree->processes.count == 0)
		return tsym_error_input("no processes: the input has no process IDs");
	if (tree->wanted_event && tree->event == TSYM_NO_ID)
		return tsym_error_input("no process has samples of event '%s'", tree->wanted_event);
	TSYM_TRY(put_in_order(tree));
	if (pid_count)
		keep_subtrees(tree, pids, pid_count);
	if (tree->order.count == 0)
		return tsym_error_input("no process matches %s, out of %zu",
					tsym_choice_name(reporter, TSYM_CHOICE_PID),
					tree->processes.count);
	if (tree->is_filtered)
		TSYM_TRY(keep_sampled(tree));
	add_up_totals(tree);
	TSYM_TRY(rank_processes(tree));
	return rank_programs(tree);
}
