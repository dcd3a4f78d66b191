#include "unwind/chain.h"

#include "base/sort.h"
#include "symbols/module.h"
#include "unwind/hidden_caller.h"

#define CONVINCING_FRAMES 8
#define STUDIED_CALLERS 4
#define CODE_WINDOW_BITS 21 // of the code whose pages are in memory while frames are studied
#define ADDRESS_BITS 40	    // enough to sort by
#define ENTRY_CODE_SIZE 32  // no _start is shorter

enum code_kind {
	CODE_UNSEEN,
	CODE_UNMAPPED,
	CODE_ANONYMOUS,
	CODE_WITHOUT_FILE,
	CODE_IN_FILE,
	CODE_NO_RETURN, // in a file, but where no call returns to
};

// What the code says of one location, as an innermost frame or as a return address.
struct facts {
	uint16_t flags; // enum tsym_step_flag
	uint8_t kind;	// enum code_kind
	uint8_t frame_pointer : 2;
	bool is_described : 1, has_sought_root : 1, follows_indirect_call : 1;
};

// The locations that belong between two frames. Each may be TSYM_NO_ID.
struct insertion {
	uint32_t gap, caller;
	bool hides_all;
};

struct tsym_chain_checker {
	struct tsym_profile *profile;
	struct tsym_call_graph graph;
	TSYM_VECTOR(struct facts) facts; // two for each location; see facts_of()
	struct tsym_map by_frames;	 // from two locations to an insertion
	struct tsym_map by_function;	 // from a function and a location to an insertion
	TSYM_VECTOR(struct insertion) insertions;
	struct tsym_intern restored_keys;
	TSYM_VECTOR(uint32_t) restored; // by ID in `restored_keys`
	uint32_t gap;
	TSYM_VECTOR(struct tsym_stack) noted;
	TSYM_VECTOR(uint32_t) locations, origins; // the result
};

// The user frames of one stack.
struct chain {
	const uint32_t *locations;
	size_t count;
	bool has_first_caller;
};

struct tsym_error *tsym_chain_checker_create(const struct tsym_unwinder_config *config,
					     struct tsym_profile *profile,
					     struct tsym_chain_checker **ret)
{
	struct tsym_chain_checker *checker = calloc(1, sizeof(*checker));
	TSYM_TRY_ALLOC(checker);
	checker->profile = profile;
	checker->gap = TSYM_NO_ID;
	tsym_call_graph_init(&checker->graph, config);
	*ret = checker;
	return NULL;
}

void tsym_chain_checker_destroy(struct tsym_chain_checker *checker)
{
	if (!checker)
		return;
	tsym_call_graph_deinit(&checker->graph);
	tsym_map_deinit(&checker->by_frames);
	tsym_map_deinit(&checker->by_function);
	tsym_intern_deinit(&checker->restored_keys);
	TSYM_VECTOR_DEINIT(&checker->facts);
	TSYM_VECTOR_DEINIT(&checker->noted);
	TSYM_VECTOR_DEINIT(&checker->insertions);
	TSYM_VECTOR_DEINIT(&checker->restored);
	TSYM_VECTOR_DEINIT(&checker->locations);
	TSYM_VECTOR_DEINIT(&checker->origins);
	free(checker);
}

static inline struct facts *facts_of(const struct tsym_chain_checker *checker, struct chain chain,
				     size_t index)
{
	return &checker->facts.items[(size_t)chain.locations[index] * 2 + (index > 0)];
}

// Unknown if the file is not at hand. The address is all ones if it is in no segment.
static struct tsym_error *find_place(struct tsym_chain_checker *checker, uint32_t id,
				     struct tsym_code_address *ret)
{
	const struct tsym_location *location = &checker->profile->locations.items[id];
	struct tsym_code_module *module;
	TSYM_TRY(tsym_call_graph_module(&checker->graph, location->module, &module));
	*ret = (struct tsym_code_address){ module->steps.binary ? module : NULL };
	if (ret->module && !tsym_module_linked_address(
				   module->steps.module,
				   checker->profile->modules.items[module->id].spec.address_kind,
				   location->address, &ret->address))
		ret->address = UINT64_MAX;
	return NULL;
}

static struct tsym_error *describe(struct tsym_code_address place, bool is_return,
				   struct facts *facts)
{
	struct tsym_module_steps *steps = &place.module->steps;
	struct tsym_frame_description frame;
	TSYM_TRY(tsym_module_steps_describe(steps, place.address, is_return, &frame));
	facts->is_described = true;
	facts->flags |= (uint16_t)(frame.flags | tsym_flags_of_row(&frame.row));
	facts->frame_pointer = tsym_frame_pointer_at(steps, place.address, is_return, &frame);
	uint64_t entry = steps->binary->entry;
	if (!steps->is_vdso && entry >= frame.function.start && entry < frame.function.end)
		facts->flags |= TSYM_STEP_ROOT;
	if (!is_return)
		return NULL;
	enum tsym_call_kind call = tsym_call_in_file(steps->binary, place.address + 1).kind;
	facts->follows_indirect_call = call == TSYM_CALL_INDIRECT;
	// The kernel and Go's runtime plant return addresses that no call has left.
	if (!call && !(facts->flags & (TSYM_STEP_SIGNAL | TSYM_STEP_ROOT)))
		facts->kind = CODE_NO_RETURN;
	return NULL;
}

static struct tsym_error *learn_facts(struct tsym_chain_checker *checker, uint32_t id,
				      bool is_return, struct facts *facts)
{
	const struct tsym_profile *profile = checker->profile;
	enum tsym_module_kind kind =
		profile->modules.items[profile->locations.items[id].module].spec.kind;
	struct tsym_code_address place;
	TSYM_TRY(find_place(checker, id, &place));
	if (!place.module)
		facts->kind = kind == TSYM_MODULE_NONE	      ? CODE_UNMAPPED
			      : kind == TSYM_MODULE_ANONYMOUS ? CODE_ANONYMOUS
							      : CODE_WITHOUT_FILE;
	else if (!tsym_objfile_is_code(place.module->steps.binary, place.address))
		facts->kind = is_return ? CODE_NO_RETURN : CODE_WITHOUT_FILE;
	else
		facts->kind = CODE_IN_FILE;
	return facts->kind == CODE_IN_FILE && is_return ? describe(place, true, facts) : NULL;
}

static inline struct tsym_error *need_facts(struct tsym_chain_checker *checker, struct chain chain,
					    size_t index, struct facts *ret)
{
	struct facts *facts = facts_of(checker, chain, index);
	if (TSYM_UNLIKELY(facts->kind == CODE_UNSEEN))
		TSYM_TRY(learn_facts(checker, chain.locations[index], index > 0, facts));
	*ret = *facts;
	return NULL;
}

// Most distinct addresses are innermost ones. Without frame pointers they have no callers, and then
// need not be described.
static struct tsym_error *describe_leaf(struct tsym_chain_checker *checker, struct chain chain)
{
	struct facts *facts = facts_of(checker, chain, 0);
	if (facts->is_described || facts->kind != CODE_IN_FILE)
		return NULL;
	struct tsym_code_address place;
	TSYM_TRY(find_place(checker, chain.locations[0], &place));
	return place.module ? describe(place, false, facts) : NULL;
}

// An address in no mapping is junk, unless the chain comes back from it: the record of a mapping
// can be lost.
static struct tsym_error *skip_unmapped(struct tsym_chain_checker *checker, struct chain chain,
					size_t *index, struct facts *facts)
{
	for (size_t i = *index + 1; i < chain.count; i++) {
		struct facts later;
		TSYM_TRY(need_facts(checker, chain, i, &later));
		if (later.kind == CODE_IN_FILE) {
			*index = i;
			*facts = later;
		}
		if (later.kind != CODE_UNMAPPED)
			break;
	}
	return NULL;
}

// Counts the frames before the first value that is no return address, and says whether one of them
// may need mending.
static struct tsym_error *measure(struct tsym_chain_checker *checker, struct chain chain,
				  size_t *count_ret, bool *skips_ret)
{
	struct facts inner, facts;
	TSYM_TRY(need_facts(checker, chain, 0, &inner));
	size_t i = 1;
	bool skips = false;
	for (; i < chain.count; i++, inner = facts) {
		TSYM_TRY(need_facts(checker, chain, i, &facts));
		if (TSYM_UNLIKELY(facts.kind == CODE_UNMAPPED) && inner.kind != CODE_UNMAPPED &&
		    inner.kind != CODE_WITHOUT_FILE) {
			TSYM_TRY(skip_unmapped(checker, chain, &i, &facts));
			if (facts.kind == CODE_UNMAPPED)
				break;
		}
		if (TSYM_UNLIKELY(facts.kind == CODE_NO_RETURN) &&
		    !(inner.flags & TSYM_STEP_INJECTED))
			break;
		skips |= inner.frame_pointer != TSYM_FP_OWN || (facts.flags & TSYM_STEP_SIGNAL);
	}
	if (i > 1) {
		TSYM_TRY(describe_leaf(checker, chain));
		skips |= facts_of(checker, chain, 0)->frame_pointer != TSYM_FP_OWN;
	}
	*count_ret = i;
	*skips_ret = skips;
	return NULL;
}

// A C library without frame pointers ends every chain at the function that starts the thread, or
// before it: at main(), or at the function that a library has given to pthread_create().
static struct tsym_error *is_outermost(struct tsym_call_graph *graph,
				       struct tsym_code_address place, const struct facts *facts,
				       bool *ret)
{
	struct tsym_module_steps *steps = &place.module->steps;
	if (facts->flags & TSYM_STEP_GUESS) { // musl has no tables, so any of it could be a root
		struct tsym_link link = { 0 };
		if (!steps->binary->has_interpreter)
			TSYM_TRY(tsym_linkage_export(&place.module->linkage, steps->binary,
						     "__libc_start_main", &link));
		*ret = link.address;
		return NULL;
	}
	if (!facts->follows_indirect_call)
		return NULL;
	struct tsym_function_range range;
	TSYM_TRY(tsym_module_steps_function(steps, place.address, &range));
	*ret = tsym_ends_thread(steps->arch, steps->binary, range);
	if (*ret || facts->frame_pointer == TSYM_FP_OWN)
		return NULL;
	return tsym_is_thread_function(graph, place.module, range.start, ret);
}

static struct tsym_error *seek_root(struct tsym_chain_checker *checker, uint32_t id, bool is_return,
				    struct facts *facts)
{
	struct tsym_code_address place;
	struct tsym_function_range main;
	TSYM_TRY(find_place(checker, id, &place));
	if (!place.module)
		return NULL;
	TSYM_TRY(tsym_main_of(place.module, &main));
	bool is_root = place.address >= main.start && place.address < main.end;
	uint64_t entry = place.module->steps.binary->entry;
	is_root |= entry && !place.module->steps.is_vdso && place.address - entry < ENTRY_CODE_SIZE;
	if (!is_root && is_return)
		TSYM_TRY(is_outermost(&checker->graph, place, facts, &is_root));
	facts->has_sought_root = true;
	facts->flags |= is_root ? TSYM_STEP_ROOT : 0;
	return NULL;
}

// Counts the frames up to the outermost root. 0 if there is none.
static struct tsym_error *count_to_root(struct tsym_chain_checker *checker, struct chain chain,
					size_t *ret)
{
	for (*ret = chain.count; *ret > 0; --*ret) {
		size_t index = *ret - 1;
		struct facts *facts = facts_of(checker, chain, index);
		if (facts->kind == CODE_IN_FILE && !(facts->flags & TSYM_STEP_ROOT) &&
		    !facts->has_sought_root)
			TSYM_TRY(seek_root(checker, chain.locations[index], index > 0, facts));
		if (facts->flags & TSYM_STEP_ROOT)
			break;
	}
	return NULL;
}

static struct tsym_error *add_location(struct tsym_chain_checker *checker,
				       struct tsym_code_address place, uint8_t flags, uint32_t *ret)
{
	const struct tsym_objfile *file = place.module->steps.binary;
	struct tsym_location location = { place.address, place.module->id, .flags = flags };
	enum tsym_address_kind kind =
		checker->profile->modules.items[location.module].spec.address_kind;
	if (kind == TSYM_ADDRESS_FILE_OFFSET)
		location.address = (uintptr_t)tsym_objfile_bytes_at(file, place.address).data -
				   (uintptr_t)file->bytes.data;
	else if (kind == TSYM_ADDRESS_IMAGE_OFFSET)
		location.address -= tsym_objfile_lowest_address(file);
	if (!flags)
		return tsym_profile_add_address(checker->profile, location.module, location.address,
						ret);

	const uint64_t key[] = { location.module, location.address };
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&checker->restored_keys, TSYM_BYTES_OF(key), &id));
	if (id == checker->restored.count) {
		TSYM_TRY(tsym_profile_add_location(checker->profile, location, ret));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&checker->restored, *ret));
	}
	*ret = checker->restored.items[id];
	return NULL;
}

static struct tsym_error *add_gap(struct tsym_chain_checker *checker, uint32_t *ret)
{
	if (checker->gap == TSYM_NO_ID) {
		struct tsym_location location = { .module = TSYM_NO_MODULE,
						  .first_line =
							  (uint32_t)checker->profile->lines.count,
						  .line_count = 1,
						  .miss = TSYM_MISS_HIDDEN_CALLER };
		struct tsym_line line = { 0 };
		TSYM_TRY(tsym_profile_add_string(checker->profile, TSYM_SPAN("[unknown]"),
						 &line.name));
		line.raw_name = line.name;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&checker->profile->lines, line));
		TSYM_TRY(tsym_profile_add_location(checker->profile, location, &checker->gap));
	}
	*ret = checker->gap;
	return NULL;
}

static struct tsym_error *add_insertion(struct tsym_chain_checker *checker,
					struct tsym_skipping_step *step, uint32_t outer)
{
	struct tsym_hidden_caller hidden = { .has_gap = true };
	TSYM_TRY(find_place(checker, outer, &step->outer));
	step->outer.address++;
	if (step->outer.module)
		TSYM_TRY(tsym_find_hidden_caller(&checker->graph, step, &hidden));

	struct insertion insertion = { TSYM_NO_ID, TSYM_NO_ID, hidden.hides_all };
	if (hidden.has_gap)
		TSYM_TRY(add_gap(checker, &insertion.gap));
	if (hidden.place.module)
		TSYM_TRY(add_location(checker, hidden.place,
				      hidden.is_call_site ? 0 : TSYM_LOCATION_RESTORED,
				      &insertion.caller));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&checker->insertions, insertion));
	return NULL;
}

// What belongs between the frame at `index` and the next.
static struct tsym_error *find_insertion(struct tsym_chain_checker *checker, struct chain chain,
					 size_t index, struct insertion *ret)
{
	uint32_t inner = chain.locations[index], outer = chain.locations[index + 1];
	uint64_t frames = (uint64_t)inner << 32 | outer;
	uint32_t id = tsym_map_get(&checker->by_frames, frames);
	if (id == TSYM_NO_ID) {
		struct tsym_skipping_step step = { .inner_flags =
							   facts_of(checker, chain, index)->flags };
		struct tsym_code_address place;
		TSYM_TRY(find_place(checker, inner, &place));
		TSYM_TRY(tsym_call_graph_function(&checker->graph, place, &step.inner));
		uint64_t functions = (uint64_t)step.inner->id << 32 | outer;
		id = tsym_map_get(&checker->by_function, functions);
		if (id == TSYM_NO_ID) {
			id = (uint32_t)checker->insertions.count;
			TSYM_TRY(add_insertion(checker, &step, outer));
			TSYM_TRY_ALLOC(tsym_map_put(&checker->by_function, functions, id));
		}
		TSYM_TRY_ALLOC(tsym_map_put(&checker->by_frames, frames, id));
	}
	*ret = checker->insertions.items[id];
	return NULL;
}

// There is room.
static void put(struct tsym_chain_checker *checker, uint32_t location, size_t origin)
{
	if (location == TSYM_NO_ID)
		return;
	checker->locations.items[checker->locations.count++] = location;
	checker->origins.items[checker->origins.count++] = (uint32_t)origin;
}

// No call precedes a signal's trampoline, so the step back from its address is undone.
static struct tsym_error *shown_location(struct tsym_chain_checker *checker, struct chain chain,
					 size_t index, uint32_t *ret)
{
	*ret = chain.locations[index];
	if (index == 0 || !(facts_of(checker, chain, index)->flags & TSYM_STEP_SIGNAL))
		return NULL;
	struct tsym_code_address place;
	TSYM_TRY(find_place(checker, *ret, &place));
	place.address++;
	return place.module ? add_location(checker, place, TSYM_LOCATION_RESTORED, ret) : NULL;
}

// Puts the frames with what is missing between them. A register that is free for other uses can
// point at a stale record, so the chain ends there unless a root or many more frames follow.
static struct tsym_error *mend(struct tsym_chain_checker *checker, struct chain *chain,
			       size_t to_root)
{
	size_t first = checker->locations.count;
	for (size_t i = 0; i < chain->count; i++) {
		uint32_t location;
		TSYM_TRY(shown_location(checker, *chain, i, &location));
		put(checker, location, first + i);
		enum tsym_frame_pointer use = facts_of(checker, *chain, i)->frame_pointer;
		if (use == TSYM_FP_OWN || i + 1 == chain->count ||
		    (i == 0 && chain->has_first_caller))
			continue;

		struct insertion insertion = { TSYM_NO_ID, TSYM_NO_ID };
		bool is_weak = i + 1 >= to_root && chain->count - i <= CONVINCING_FRAMES;
		bool is_doubtful = is_weak && use == TSYM_FP_FREE;
		// A scrap of a chain in code without frame pointers is not worth a search.
		if (!is_weak || (!is_doubtful &&
				 facts_of(checker, *chain, i + 1)->frame_pointer == TSYM_FP_OWN))
			TSYM_TRY(find_insertion(checker, *chain, i, &insertion));
		else if (!is_doubtful)
			TSYM_TRY(add_gap(checker, &insertion.gap));
		if (is_doubtful || insertion.hides_all) {
			chain->count = i + 1;
			break;
		}
		put(checker, insertion.gap, TSYM_ADDED_FRAME);
		put(checker, insertion.caller, TSYM_ADDED_FRAME);
	}
	return NULL;
}

static size_t count_kernel_frames(const struct tsym_profile *profile, struct tsym_stack stack)
{
	size_t count = 0;
	while (count < stack.count &&
	       (profile->locations.items[stack.locations[count]].flags & TSYM_LOCATION_KERNEL))
		count++;
	return count;
}

static struct tsym_error *make_room_for_facts(struct tsym_chain_checker *checker)
{
	size_t count = 2 * checker->profile->locations.count;
	TSYM_TRY_ALLOC(checker->facts.count >= count || TSYM_VECTOR_RESIZE(&checker->facts, count));
	return NULL;
}

struct tsym_error *tsym_chain_note(struct tsym_chain_checker *checker, struct tsym_stack stack)
{
	size_t first = count_kernel_frames(checker->profile, stack);
	if (first + 1 < stack.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(
			&checker->noted,
			(struct tsym_stack){ stack.locations + first, stack.count - first }));
	return NULL;
}

static struct tsym_error *release_code(struct tsym_chain_checker *checker, uint32_t id)
{
	struct tsym_code_address place;
	TSYM_TRY(find_place(checker, id, &place));
	const struct tsym_objfile *file = place.module ? place.module->steps.binary : NULL;
	if (file && file->bytes.size >> CODE_WINDOW_BITS)
		tsym_mapped_file_release(&file->file, file->bytes);
	return NULL;
}

// Learns what measure() would of the marked locations, and clears the marks.
static struct tsym_error *study(struct tsym_chain_checker *checker, bool *marks, bool as_returns)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) places = { 0 };
	for (uint32_t id = 0; id < checker->facts.count / 2; marks[id++] = false) {
		if (!marks[id] || checker->facts.items[(size_t)id * 2 + as_returns].is_described)
			continue;
		const struct tsym_location *location = &checker->profile->locations.items[id];
		uint64_t key = (uint64_t)location->module << ADDRESS_BITS |
			       (location->address & ((UINT64_C(1) << ADDRESS_BITS) - 1));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&places, (struct tsym_keyed){ key, id }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(places.items, places.count));

	for (size_t i = 0; i < places.count; i++) {
		uint32_t id = (uint32_t)places.items[i].value;
		struct chain chain = { (const uint32_t[]){ id, id }, 2 };
		struct facts facts;
		TSYM_TRY(need_facts(checker, chain, as_returns, &facts));
		if (!as_returns)
			TSYM_TRY(describe_leaf(checker, chain));
		if (i + 1 == places.count ||
		    (places.items[i].key ^ places.items[i + 1].key) >> CODE_WINDOW_BITS)
			TSYM_TRY(release_code(checker, id));
	}
	return NULL;
}

// Keeps the noted stacks that go on after a likely return address at `depth`.
static void narrow_noted(struct tsym_chain_checker *checker, size_t depth, bool *leaf_marks)
{
	size_t kept = 0;
	TSYM_FOR_EACH (stack, &checker->noted) {
		enum code_kind kind =
			checker->facts.items[(size_t)stack->locations[depth] * 2 + 1].kind;
		if (kind == CODE_UNMAPPED || kind == CODE_NO_RETURN)
			continue;
		if (leaf_marks)
			leaf_marks[stack->locations[0]] = true;
		if (depth + 1 < stack->count)
			checker->noted.items[kept++] = *stack;
	}
	checker->noted.count = kept;
}

struct tsym_error *tsym_chain_study_noted(struct tsym_chain_checker *checker)
{
	TSYM_TRY(make_room_for_facts(checker));
	TSYM_AUTO_FREE bool *marks = calloc(checker->profile->locations.count + 1, sizeof(*marks));
	TSYM_TRY_ALLOC(marks);
	for (size_t depth = 1; depth <= STUDIED_CALLERS; depth++) {
		TSYM_FOR_EACH (stack, &checker->noted)
			marks[stack->locations[depth]] = true;
		TSYM_TRY(study(checker, marks, true));
		narrow_noted(checker, depth, depth == 1 ? marks : NULL);
		if (depth == 1)
			TSYM_TRY(study(checker, marks, false));
	}
	TSYM_VECTOR_DEINIT(&checker->noted);
	return NULL;
}

struct tsym_error *tsym_chain_check(struct tsym_chain_checker *checker, struct tsym_stack stack,
				    enum tsym_chain kind, struct tsym_checked_chain *ret)
{
	*ret = (struct tsym_checked_chain){ stack };
	size_t first = count_kernel_frames(checker->profile, stack), to_root;
	if (first == stack.count)
		return NULL;
	TSYM_TRY(make_room_for_facts(checker));

	struct chain chain = { stack.locations + first, stack.count - first,
			       kind == TSYM_CHAIN_FROM_CALLER };
	bool skips;
	TSYM_TRY(measure(checker, chain, &chain.count, &skips));
	TSYM_TRY(count_to_root(checker, chain, &to_root));
	if (skips || first + chain.count < stack.count) {
		checker->locations.count = checker->origins.count = 0;
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&checker->locations, 3 * stack.count) &&
			       TSYM_VECTOR_RESERVE(&checker->origins, 3 * stack.count));
		for (size_t i = 0; i < first; i++)
			put(checker, stack.locations[i], i);
		TSYM_TRY(mend(checker, &chain, to_root));
		if (to_root > chain.count)
			TSYM_TRY(count_to_root(checker, chain, &to_root));
		ret->stack =
			(struct tsym_stack){ checker->locations.items, checker->locations.count };
		ret->origins = checker->origins.items;
	}
	ret->is_cut = first + chain.count < stack.count;
	ret->is_rootless =
		!to_root &&
		(ret->is_cut || facts_of(checker, chain, chain.count - 1)->kind >= CODE_IN_FILE);
	return NULL;
}
