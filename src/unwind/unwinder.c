#include "unwind/unwinder.h"

#include "model/arm64.h"
#include "objfile/call_instruction.h"
#include "symbols/module.h"
#include "unwind/walk.h"

#define LONGEST_PATTERN 7
#define TRIES_BEFORE_SLEEP 200
#define BYTES_AHEAD 2048
#define MOST_FRAMES 8192 // one for each word of the largest stack copy

struct tsym_error *tsym_unwinder_create(const struct tsym_unwinder_config *config,
					struct tsym_unwinder **ret)
{
	struct tsym_unwinder *unwinder = malloc(sizeof(*unwinder));
	TSYM_TRY_ALLOC(unwinder);
	*unwinder = (struct tsym_unwinder){ *config, .lock = PTHREAD_MUTEX_INITIALIZER };
	*ret = unwinder;
	return NULL;
}

void tsym_unwinder_destroy(struct tsym_unwinder *unwinder)
{
	if (!unwinder)
		return;
	TSYM_FOR_EACH (module, &unwinder->modules)
		tsym_module_steps_deinit(module);
	TSYM_VECTOR_DEINIT(&unwinder->modules);
	tsym_intern_deinit(&unwinder->steps);
	for (size_t i = 0; i < TSYM_COUNT_OF(unwinder->caches); i++)
		free(unwinder->caches[i]);
	free(unwinder);
}

static struct tsym_error *prepare_module(struct tsym_unwinder *unwinder, uint32_t id)
{
	const struct tsym_unwinder_config *config = &unwinder->config;
	if (id >= unwinder->modules.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&unwinder->modules, id + 1));
	struct tsym_module_steps *steps = &unwinder->modules.items[id];
	if (steps->arch)
		return NULL;

	enum tsym_module_kind kind = config->profile->modules.items[id].spec.kind;
	struct tsym_module *module = NULL;
	if (kind == TSYM_MODULE_FILE || kind == TSYM_MODULE_VDSO)
		TSYM_TRY(config->module_of(config->context, id, &module));
	tsym_module_steps_init(steps, unwinder->arch, module, kind == TSYM_MODULE_VDSO,
			       config->reporter);
	return NULL;
}

static bool row_from_live_code(const struct tsym_walk *walk, struct tsym_cfi_row *ret)
{
	const struct tsym_live_memory *live = walk->unwinder->config.live;
	const struct tsym_unwind_arch *arch = walk->state.arch;
	char code[LONGEST_PATTERN];
	return live && arch->row_from_jit_code &&
	       live->read(live->context, walk->record->tid, walk->state.registers.values[arch->pc],
			  code, sizeof(code)) &&
	       arch->row_from_jit_code(TSYM_BYTES_OF(code), !walk->state.was_interrupted, ret);
}

static struct tsym_error *look_up_jit_step(const struct tsym_walk *walk,
					   const struct tsym_region *region, uint64_t address,
					   bool *is_constant_ret, const struct tsym_step **ret)
{
	struct tsym_unwinder *unwinder = walk->unwinder;
	struct tsym_jit_frame frame = { walk->record->pid, walk->record->time,
					walk->image,	   region,
					address,	   walk->state.was_interrupted };
	struct tsym_jit_row found;
	TSYM_TRY(unwinder->config.find_jit_row(unwinder->config.context, &frame,
					       unwinder->arch->kind, &found));
	*is_constant_ret = found.is_constant;
	if (!found.is_found && !row_from_live_code(walk, &found.row))
		return NULL;
	struct tsym_step step;
	uint32_t id;
	tsym_step_init(&step, &found.row, 0);
	TSYM_TRY_ALLOC(tsym_intern_add(&unwinder->steps, TSYM_BYTES_OF(step), &id));
	*ret = (const void *)tsym_intern_get(&unwinder->steps, id).data;
	return NULL;
}

static struct tsym_error *out_of_turn(void)
{
	return tsym_error_usage("the sample must wait for its turn");
}

// A step takes less time to find than a thread takes to wake.
static void lock_steps(struct tsym_unwinder *unwinder)
{
	for (int i = 0; i < TRIES_BEFORE_SLEEP; i++) {
		if (pthread_mutex_trylock(&unwinder->lock) == 0)
			return;
	}
	pthread_mutex_lock(&unwinder->lock);
}

// Which file a module is may depend on the records so far, so a forecast opens none.
static struct tsym_error *look_up_open_step(struct tsym_unwinder *unwinder, uint32_t module,
					    const struct tsym_step_request *request,
					    const struct tsym_step **ret)
{
	if (module >= unwinder->modules.count || !unwinder->modules.items[module].arch)
		return out_of_turn();
	struct tsym_module_steps *steps = &unwinder->modules.items[module];
	steps->is_shut = true;
	struct tsym_error *err = tsym_module_steps_find(steps, request, &unwinder->steps, ret);
	steps->is_shut = false;
	return err;
}

static struct tsym_error *look_up_step(const struct tsym_walk *walk, uint64_t pc, bool is_return,
				       bool *is_constant_ret, const struct tsym_step **ret)
{
	struct tsym_unwinder *unwinder = walk->unwinder;
	struct tsym_region region;
	*ret = NULL;
	if (!tsym_address_space_find(&walk->image->space, pc - is_return, &region) ||
	    !region.executable) {
		// A signal's trampoline can be the first thing in its mapping.
		if (!tsym_address_space_find(&walk->image->space, pc, &region) ||
		    !region.executable)
			return NULL;
	}
	struct tsym_step_request request = { tsym_region_translate(&region, pc - is_return),
					     is_return };
	if (!walk->record) {
		if (region.anonymous)
			return out_of_turn();
		lock_steps(unwinder);
		struct tsym_error *err = look_up_open_step(unwinder, region.module, &request, ret);
		pthread_mutex_unlock(&unwinder->lock);
		return err;
	}
	if (region.anonymous && unwinder->config.find_jit_row)
		TSYM_TRY(look_up_jit_step(walk, &region, pc - is_return, is_constant_ret, ret));
	if (*ret)
		return NULL;
	TSYM_TRY(prepare_module(unwinder, region.module));
	return tsym_module_steps_find(&unwinder->modules.items[region.module], &request,
				      &unwinder->steps, ret);
}

static inline struct tsym_error *find_step(const struct tsym_walk *walk,
					   const struct tsym_step **ret)
{
	uint64_t pc = walk->state.registers.values[walk->state.arch->pc];
	bool is_return = !walk->state.was_interrupted;
	uint64_t context = (walk->image->code_version + 1) << 1 | is_return;
	struct tsym_cached_step *entry = &walk->cache->entries[tsym_hash_u64(pc ^ context << 24) >>
							       (64 - TSYM_STEP_CACHE_BITS)];
	if (TSYM_UNLIKELY(entry->pc != pc || entry->context != context)) {
		bool is_constant = true;
		TSYM_TRY(look_up_step(walk, pc, is_return, &is_constant, ret));
		*entry = (struct tsym_cached_step){ pc, is_constant ? context : 0, *ret };
	}
	*ret = entry->step;
	return NULL;
}

struct tsym_error *tsym_walk_find_step(const struct tsym_walk *walk, const struct tsym_step **ret)
{
	return find_step(walk, ret);
}

// Whether the link register points out of the vDSO, to a caller that no frame record names yet.
static bool is_frameless_in_vdso(const struct tsym_walk *walk)
{
	const struct tsym_frame_state *state = &walk->state;
	const uint64_t *values = state->registers.values;
	uint64_t link = values[state->arch->link_register] & state->address_mask, saved_link;
	struct tsym_region own;
	tsym_cfi_read_word(&state->stack, values[state->arch->fp] + sizeof(uint64_t), &saved_link);
	return (saved_link & state->address_mask) != link &&
	       tsym_address_space_find(&walk->image->space, values[state->arch->pc], &own) &&
	       (link < own.start || link >= own.end);
}

// arm64's vDSO has no call frame information, and is often not at hand. But it calls nothing
// outside itself, so a return into it from outside is a signal handler's.
static const struct tsym_step *refine_in_vdso(const struct tsym_walk *walk,
					      const struct tsym_step *step,
					      const struct tsym_step *callee)
{
	if (walk->state.arch->link_register == TSYM_NO_COLUMN || !(step->flags & TSYM_STEP_GUESS))
		return step;
	if (walk->state.was_interrupted)
		return is_frameless_in_vdso(walk) ? &walk->unwinder->frameless : step;
	return callee->flags & TSYM_STEP_IN_VDSO ? step : &walk->unwinder->signal_return;
}

// The copy is read once, in order, and each step depends on the one before.
static void prefetch_stack(const struct tsym_frame_state *state, size_t *fetched)
{
	uint64_t reached = state->registers.values[state->arch->sp] - state->stack.address;
	uint64_t goal = TSYM_MIN(reached + BYTES_AHEAD, state->stack.bytes.size);
	for (*fetched = TSYM_MAX(*fetched, reached); *fetched < goal; *fetched += TSYM_CACHE_LINE)
		__builtin_prefetch(state->stack.bytes.data + *fetched);
}

// `callee` is the step that led to `pc`, or NULL for the innermost frame.
static enum tsym_truncation truncation_outside_code(uint64_t pc, const struct tsym_step *callee)
{
	if (!callee || (callee->flags & TSYM_STEP_GUESS))
		return TSYM_TRUNCATION_NO_UNWIND_INFO;
	// Some runtimes end a stack with a return address of zero.
	return pc ? TSYM_TRUNCATION_BAD_FRAME : TSYM_TRUNCATION_NONE;
}

// After a call through a bad pointer the pc is in no code, and the caller is as that call left it.
// A bad return leaves the pc there too, so the supposed caller must have made a call.
static struct tsym_error *find_step_after_bad_call(const struct tsym_walk *walk,
						   const struct tsym_step **ret)
{
	struct tsym_unwinder *unwinder = walk->unwinder;
	struct tsym_frame_state caller = walk->state;
	struct tsym_region region;
	if (tsym_step_take(&unwinder->frameless, &caller))
		return NULL;
	uint64_t pc = caller.registers.values[caller.arch->pc], linked;
	if (!tsym_address_space_find(&walk->image->space, pc - 1, &region) || !region.executable)
		return NULL;
	TSYM_TRY(prepare_module(unwinder, region.module));
	struct tsym_module_steps *steps = &unwinder->modules.items[region.module];
	TSYM_TRY(tsym_module_steps_open(steps));
	if (steps->binary &&
	    tsym_module_linked_address(steps->module, tsym_module_spec(steps->module)->address_kind,
				       tsym_region_translate(&region, pc - 1), &linked) &&
	    tsym_call_in_file(steps->binary, linked + 1).kind != TSYM_CALL_NONE)
		*ret = &unwinder->before_prologue;
	return NULL;
}

static inline struct tsym_error *note_frame(struct tsym_walk *walk, const struct tsym_step *step)
{
	const struct tsym_cfi_registers *registers = &walk->state.registers;
	const struct tsym_unwind_arch *arch = walk->state.arch;
	if (TSYM_UNLIKELY(!(registers->known >> arch->fp & 1)) && step->cfa.source == arch->fp)
		TSYM_TRY(walk->record ? tsym_walk_recover_fp(walk) : out_of_turn());
	walk->flags |= walk->last_flags = step->flags;
	walk->last_fp = registers->known >> arch->fp & 1 ? registers->values[arch->fp] : 0;
	walk->last_sp = registers->values[arch->sp];
	return NULL;
}

static struct tsym_error *walk_stack(struct tsym_walk *walk, struct tsym_frames *frames,
				     enum tsym_truncation *ret)
{
	struct tsym_frame_state *state = &walk->state;
	const uint64_t *pc = &state->registers.values[state->arch->pc];
	size_t most = state->stack.rest ? TSYM_DEEPEST_STACK : MOST_FRAMES;
	const struct tsym_step *step, *callee = NULL;
	size_t fetched = 0;

	for (size_t depth = 0; depth < most; depth++, callee = step) {
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(frames, 1));
		prefetch_stack(state, &fetched);
		TSYM_TRY(find_step(walk, &step));
		if (TSYM_UNLIKELY(!step) && state->stack.rest && state->was_interrupted)
			TSYM_TRY(find_step_after_bad_call(walk, &step));
		if (TSYM_UNLIKELY(!step)) {
			if (!callee || (state->stack.rest && state->was_interrupted))
				frames->items[frames->count++] = (struct tsym_frame){ *pc };
			*ret = truncation_outside_code(*pc, callee);
			return NULL;
		}
		if (TSYM_UNLIKELY(step->flags & TSYM_STEP_IN_VDSO))
			step = refine_in_vdso(walk, step, callee);

		TSYM_TRY(note_frame(walk, step));

		// No call precedes a signal's trampoline, so its address is not stepped back.
		bool is_return = !state->was_interrupted && !(step->flags & TSYM_STEP_SIGNAL);
		frames->items[frames->count++] =
			(struct tsym_frame){ *pc, TSYM_FRAME_USER, is_return };
		if (TSYM_UNLIKELY(step->flags & (TSYM_STEP_ROOT | TSYM_STEP_DEAD_END))) {
			*ret = step->flags & TSYM_STEP_ROOT ? TSYM_TRUNCATION_NONE
							    : TSYM_TRUNCATION_NO_UNWIND_INFO;
			return NULL;
		}
		*ret = tsym_step_take(step, state);
		if (*ret)
			return NULL;
	}
	*ret = TSYM_TRUNCATION_DEPTH_LIMIT;
	return NULL;
}

// A chain of frame pointers skips the caller of a function that has not saved the frame pointer.
// The link register, or the stack, may still hold it.
static struct tsym_error *add_hidden_caller(struct tsym_walk *walk, struct tsym_frames *frames,
					    size_t leaf)
{
	struct tsym_frame_state *state = &walk->state;
	const struct tsym_step *step;
	TSYM_TRY(find_step(walk, &step));
	const unsigned doubtful = TSYM_STEP_ROOT | TSYM_STEP_DEAD_END | TSYM_STEP_SIGNAL;
	if (!step || (step->flags & doubtful) || tsym_step_changes(step, state->arch->fp))
		return NULL;

	uint64_t caller;
	if (tsym_step_changes(step, step->return_column) && tsym_step_take(step, state))
		return NULL;
	if (!tsym_cfi_register(&state->registers, step->return_column, &caller))
		return NULL;
	caller &= state->address_mask;
	if (!caller || (leaf + 1 < frames->count && frames->items[leaf + 1].value == caller))
		return NULL;

	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(frames, 1));
	struct tsym_frame *place = &frames->items[leaf + 1];
	memmove(place + 1, place, (frames->count++ - leaf - 1) * sizeof(*place));
	*place = (struct tsym_frame){ caller, TSYM_FRAME_USER, true };
	return NULL;
}

static void load_registers(const struct tsym_unwinder *unwinder, const struct tsym_user_state *user,
			   struct tsym_frame_state *state)
{
	const struct tsym_unwind_arch *arch = state->arch;
	struct tsym_cursor cur = tsym_cursor_over(user->registers, user->big_endian);
	for (uint64_t left = user->register_mask; left; left &= left - 1) {
		uint64_t value = tsym_cursor_u64(&cur);
		if (cur.failed)
			break;
		uint8_t column = unwinder->columns[__builtin_ctzll(left)];
		if (column != TSYM_NO_COLUMN) {
			state->registers.values[column] = value;
			state->registers.known |= UINT64_C(1) << column;
		}
	}
	state->stack = (struct tsym_cfi_memory){ user->stack, state->registers.values[arch->sp],
						 user->big_endian, user->memory };
}

static void choose_arch(struct tsym_unwinder *unwinder, enum tsym_arch kind)
{
	const struct tsym_unwind_arch *arch =
		kind == TSYM_ARCH_ARM64 ? &tsym_unwind_arm64 : &tsym_unwind_x86_64;
	for (unsigned number = 0; number < TSYM_PERF_REGISTERS; number++)
		unwinder->columns[number] = arch->column_of(number);
	tsym_step_init(&unwinder->signal_return, &arch->signal_return, 0);
	tsym_step_init(&unwinder->before_prologue, &arch->frameless, 0);
	tsym_step_init(&unwinder->frameless, &arch->frameless, TSYM_STEP_LOOSE_SP);
	unwinder->arch = arch; // last, since it tells other threads that the rest is set
}

static uint64_t address_mask_of(const struct tsym_walk *walk)
{
	if (walk->state.arch != &tsym_unwind_arm64)
		return UINT64_MAX;
	const struct tsym_region *highest =
		tsym_address_space_previous(&walk->image->space, UINT64_MAX);
	return highest ? tsym_arm64_address_mask(highest->end - 1) : UINT64_MAX;
}

static struct tsym_error *begin_walk(struct tsym_unwinder *unwinder, size_t thread,
				     const struct tsym_user_state *user, struct tsym_walk *ret)
{
	struct tsym_step_cache **cache = &unwinder->caches[thread];
	TSYM_TRY_ALLOC(*cache || (*cache = calloc(1, sizeof(**cache))));
	*ret = (struct tsym_walk){ unwinder, *cache,
				   .state = { unwinder->arch, .was_interrupted = true } };
	load_registers(unwinder, user, &ret->state);
	return NULL;
}

// `*outcome` says why the frames do not reach the root.
static struct tsym_error *walk_to_root(struct tsym_walk *walk, const struct tsym_user_state *user,
				       struct tsym_frames *frames, enum tsym_truncation *outcome)
{
	uint64_t first_fp = walk->state.registers.values[walk->state.arch->fp];
	*outcome = TSYM_TRUNCATION_NONE;
	TSYM_TRY(walk_stack(walk, frames, outcome));
	if (*outcome && user->chain_count)
		TSYM_TRY(tsym_walk_follow_chain(walk, first_fp, frames, outcome));
	bool lacks_registers = __builtin_popcountll(user->register_mask) <= 2;
	if (user->memory && *outcome && (*outcome == TSYM_TRUNCATION_STACK_COPY || lacks_registers))
		*outcome = TSYM_TRUNCATION_IN_INPUT;
	else if (*outcome && (walk->flags & TSYM_STEP_IN_GO))
		*outcome = TSYM_TRUNCATION_GO_STACK;
	return NULL;
}

static struct tsym_error *run_in_turn(struct tsym_walk *walk, size_t leaf,
				      struct tsym_frames *frames, enum tsym_truncation *truncation)
{
	const struct tsym_user_state *user = walk->record->sample.user;
	uint64_t *pc = &walk->state.registers.values[walk->state.arch->pc];
	bool has_chain = leaf < frames->count;
	if (has_chain)
		*pc = frames->items[leaf].value;
	walk->image = tsym_machine_sampled_image(walk->unwinder->config.machine, walk->record->pid,
						 *pc, leaf > 0);
	walk->state.address_mask = address_mask_of(walk);

	if (has_chain)
		return user->is_32_bit ? NULL : add_hidden_caller(walk, frames, leaf);
	if (user->is_32_bit) {
		*truncation = TSYM_TRUNCATION_NO_UNWIND_INFO;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(frames, (struct tsym_frame){ *pc }));
		return NULL;
	}
	enum tsym_truncation outcome;
	TSYM_TRY(walk_to_root(walk, user, frames, &outcome));
	*truncation = outcome ?: *truncation;
	return NULL;
}

// The first frame is where the thread was.
static bool has_come_true(struct tsym_unwinder *unwinder, const struct tsym_record *record,
			  bool in_kernel)
{
	const struct tsym_forecast *forecast = record->sample.user->forecast;
	return forecast && forecast->code_version ==
				   tsym_machine_sampled_image(unwinder->config.machine, record->pid,
							      forecast->frames[0].value, in_kernel)
					   ->code_version;
}

struct tsym_error *tsym_unwinder_run(struct tsym_unwinder *unwinder,
				     const struct tsym_record *record, struct tsym_frames *frames,
				     enum tsym_truncation *truncation)
{
	const struct tsym_user_state *user = record->sample.user;
	size_t leaf = 0;
	while (leaf < frames->count && frames->items[leaf].kind != TSYM_FRAME_USER)
		leaf++;
	if (leaf == frames->count && has_come_true(unwinder, record, leaf > 0)) {
		const struct tsym_forecast *forecast = user->forecast;
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(frames, forecast->count));
		memcpy(frames->items + leaf, forecast->frames,
		       forecast->count * sizeof(*frames->items));
		frames->count += forecast->count;
		*truncation = forecast->truncation ?: *truncation;
		return NULL;
	}

	if (!unwinder->arch)
		choose_arch(unwinder, user->arch);
	struct tsym_walk walk;
	TSYM_TRY(begin_walk(unwinder, 0, user, &walk));
	walk.record = record;
	lock_steps(unwinder);
	struct tsym_error *err = run_in_turn(&walk, leaf, frames, truncation);
	pthread_mutex_unlock(&unwinder->lock);
	return err;
}

static bool forecast(void *context, size_t thread, const struct tsym_image *image,
		     const struct tsym_user_state *user, struct tsym_frames *frames,
		     enum tsym_truncation *truncation)
{
	struct tsym_unwinder *unwinder = context;
	if (!unwinder->arch || user->is_32_bit || user->chain_count || user->memory)
		return false;
	struct tsym_walk walk;
	TSYM_AUTO(tsym_error) err = begin_walk(unwinder, thread, user, &walk);
	if (err)
		return false;
	walk.image = image;
	walk.state.address_mask = address_mask_of(&walk);
	return !(err = walk_to_root(&walk, user, frames, truncation));
}

struct tsym_forecaster tsym_unwinder_forecaster(struct tsym_unwinder *unwinder)
{
	return (struct tsym_forecaster){ unwinder->config.machine, forecast, unwinder };
}
