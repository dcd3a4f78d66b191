// Where tables are not enough: past the end of the stack copy, across Go's switches of stack, and
// without the frame pointer's value.
#include "objfile/call_instruction.h"
#include "symbols/module.h"
#include "unwind/walk.h"

#define WORD sizeof(uint64_t)
#define IN_NO_CODE 1 // stands for a caller that cannot be known

struct file_place {
	struct tsym_module_steps *steps; // NULL if no file at hand holds it
	uint64_t address;		 // a linked one
};

// The walk has already looked for the step at `address`.
static struct file_place find_in_file(const struct tsym_walk *walk, uint64_t address)
{
	struct tsym_unwinder *unwinder = walk->unwinder;
	struct tsym_region region;
	struct file_place place = { 0 };
	if (!tsym_address_space_find(&walk->image->space, address, &region) ||
	    region.module >= unwinder->modules.count)
		return place;
	struct tsym_module_steps *steps = &unwinder->modules.items[region.module];
	if (steps->binary &&
	    tsym_module_linked_address(steps->module, tsym_module_spec(steps->module)->address_kind,
				       tsym_region_translate(&region, address), &place.address))
		place.steps = steps;
	return place;
}

// A return address as the walk would see it, and the call before it. The target is a runtime
// address.
struct return_site {
	const struct tsym_step *step; // NULL if it is in no code
	struct tsym_call_instruction call;
	const struct tsym_module_steps *module;
};

static struct tsym_error *examine_return(struct tsym_walk walk, uint64_t address,
					 struct return_site *ret)
{
	walk.state.registers.values[walk.state.arch->pc] = address;
	walk.state.was_interrupted = false;
	*ret = (struct return_site){ .call.kind = TSYM_CALL_INDIRECT };
	TSYM_TRY(tsym_walk_find_step(&walk, &ret->step));
	struct file_place place = find_in_file(&walk, address - 1);
	if (ret->step && place.steps) {
		ret->module = place.steps;
		ret->call = tsym_call_in_file(place.steps->binary, place.address + 1);
		ret->call.target += address - 1 - place.address;
	}
	return NULL;
}

// The index in the kernel's chain of the address that it read from the frame record at `wanted`, or
// 0. The chain has no stack addresses, so its walk is repeated in the copy.
static size_t find_in_chain(const struct tsym_walk *walk, uint64_t fp, uint64_t wanted)
{
	for (size_t index = 1; index < walk->record->sample.user->chain_count; index++) {
		if (fp == wanted)
			return index;
		if (!tsym_cfi_read_word(&walk->state.stack, fp, &fp))
			break;
	}
	return 0;
}

// Each address holds as long as the function before it had a frame record.
static struct tsym_error *append_chain(const struct tsym_walk *walk, const struct tsym_frame *chain,
				       size_t count, struct tsym_frames *frames,
				       enum tsym_truncation *truncation)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(frames, count + 1));
	for (size_t i = 0; i < count; i++) {
		struct return_site site;
		uint64_t address = chain[i].value & walk->state.address_mask;
		TSYM_TRY(examine_return(*walk, address, &site));
		if (!site.step)
			break;
		if (i == 0 && !(walk->last_flags & (TSYM_STEP_OWNS_FP | TSYM_STEP_GUESS))) {
			bool is_direct = site.call.kind == TSYM_CALL_DIRECT;
			frames->items[frames->count++] =
				(struct tsym_frame){ is_direct ? site.call.target : IN_NO_CODE };
		}
		frames->items[frames->count++] =
			(struct tsym_frame){ address, TSYM_FRAME_USER, true };
		if (site.step->flags & TSYM_STEP_ROOT)
			*truncation = TSYM_TRUNCATION_NONE;
		if (!*truncation || !(site.step->flags & (TSYM_STEP_OWNS_FP | TSYM_STEP_GUESS)))
			break;
	}
	return NULL;
}

struct tsym_error *tsym_walk_follow_chain(struct tsym_walk *walk, uint64_t first_fp,
					  struct tsym_frames *frames,
					  enum tsym_truncation *truncation)
{
	const struct tsym_user_state *user = walk->record->sample.user;
	const struct tsym_live_memory *live = walk->unwinder->config.live;
	bool switches = walk->last_flags & TSYM_STEP_CHAINS_ON;
	bool leaves_copy = *truncation == TSYM_TRUNCATION_STACK_COPY &&
			   (walk->last_flags & (TSYM_STEP_OWNS_FP | TSYM_STEP_GUESS)) &&
			   walk->last_fp >= walk->last_sp;
	if (!walk->last_fp || !(switches || leaves_copy))
		return NULL;
	size_t index = find_in_chain(walk, first_fp, walk->last_fp);
	if (index)
		return append_chain(walk, user->chain + index, user->chain_count - index, frames,
				    truncation);
	if (!switches || !live)
		return NULL;

	// C code that Go has called uses the register for other things, so the kernel went astray.
	struct tsym_frames chain = { 0 };
	struct tsym_error *err =
		live->read_chain(live->context, walk->record, walk->last_fp, &chain)
			?: append_chain(walk, chain.items, chain.count, frames, truncation);
	TSYM_VECTOR_DEINIT(&chain);
	return err;
}

// A call into another file goes through a stub, whose address says nothing.
static bool may_have_called(const struct return_site *site, bool is_in_same_file, uint64_t function)
{
	if (!site->step || site->call.kind == TSYM_CALL_NONE)
		return false;
	return site->call.kind != TSYM_CALL_DIRECT || !is_in_same_file ||
	       site->call.target == function;
}

struct tsym_error *tsym_walk_recover_fp(struct tsym_walk *walk)
{
	struct tsym_frame_state *state = &walk->state;
	const struct tsym_unwind_arch *arch = state->arch;
	uint64_t pc = state->registers.values[arch->pc] - !state->was_interrupted;
	struct file_place place = find_in_file(walk, pc);
	struct tsym_frame_description frame = { 0 };
	if (place.steps && arch->frame_sizes)
		TSYM_TRY(tsym_module_steps_describe(place.steps, place.address,
						    !state->was_interrupted, &frame));
	if (!frame.function.end || !place.steps || !arch->frame_sizes)
		return NULL;

	const struct tsym_objfile *file = place.steps->binary;
	uint64_t sizes[TSYM_MOST_FRAME_SIZES], function = pc - place.address + frame.function.start;
	struct tsym_span code = tsym_span_head(tsym_objfile_bytes_at(file, frame.function.start),
					       place.address - frame.function.start);
	size_t count = arch->frame_sizes(code, &frame.row, sizes);
	for (size_t i = 0; i < count; i++) {
		uint64_t fp = state->registers.values[arch->sp] + sizes[i], caller;
		struct return_site site;
		if (fp % (2 * WORD) || !tsym_cfi_read_word(&state->stack, fp + WORD, &caller))
			continue;
		TSYM_TRY(examine_return(*walk, caller, &site));
		if (may_have_called(&site, site.module && site.module->binary == file, function)) {
			state->registers.values[arch->fp] = fp;
			state->registers.known |= UINT64_C(1) << arch->fp;
			break;
		}
	}
	return NULL;
}
