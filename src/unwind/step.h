// One step from a frame to its caller.
#pragma once

#include "dwarf/cfi_expression.h"
#include "unwind/arch.h"

enum tsym_step_flag {
	TSYM_STEP_ROOT = 1 << 0,     // the frame has no caller
	TSYM_STEP_DEAD_END = 1 << 1, // its caller is on another stack, or its table is unreadable
	TSYM_STEP_SIGNAL = 1 << 2,   // its caller was interrupted
	TSYM_STEP_GUESS = 1 << 3,    // nothing describes the frame: trust the frame pointer
	TSYM_STEP_LOOSE_SP = 1 << 4, // the caller's stack pointer is only a lower bound
	TSYM_STEP_IN_VDSO = 1 << 5,
	TSYM_STEP_READS_REGISTERS = 1 << 6, // a rule other than the CFA's depends on them
	TSYM_STEP_IN_GO = 1 << 7,
	TSYM_STEP_INJECTED = 1 << 8, // a runtime has made it look as if its caller had called it
	TSYM_STEP_OWNS_FP = 1 << 9,  // the frame pointer leads to its own frame record
	TSYM_STEP_CHAINS_ON =
		1 << 10, // at this dead end, the frame pointer leads to the other stack
	// The CFA is a register plus an offset, and each rule a slot between `lowest_slot` and
	// that.
	TSYM_STEP_ONLY_POPS = 1 << 11,
};

// A row without the registers that stay the same. Equal steps have equal bytes.
struct tsym_step {
	struct tsym_cfi_rule cfa;
	uint64_t changed; // a bit for each column that has a rule
	uint16_t flags;
	uint16_t return_column;
	int32_t lowest_slot;
	struct tsym_cfi_rule rules[TSYM_CFI_COLUMNS]; // of those columns, lowest first
};

// The flags that follow from the row itself.
unsigned tsym_flags_of_row(const struct tsym_cfi_row *row);
void tsym_step_init(struct tsym_step *step, const struct tsym_cfi_row *row, unsigned flags);

static inline bool tsym_step_changes(const struct tsym_step *step, unsigned column)
{
	return step->changed >> column & 1;
}

// A thread's state, as of the frame that the walk has reached.
struct tsym_frame_state {
	const struct tsym_unwind_arch *arch;
	struct tsym_cfi_registers registers;
	struct tsym_cfi_memory stack;
	uint64_t address_mask; // clears the signature of a return address
	bool was_interrupted;  // its pc is no return address
	bool has_loose_sp;
};

enum tsym_truncation tsym_step_take_any(const struct tsym_step *step,
					struct tsym_frame_state *state);

// Moves `state` to the caller's frame, or says why it cannot. The usual step, whose slots lie in
// the frame and in the copy, needs one check for them all.
static inline enum tsym_truncation tsym_step_take(const struct tsym_step *step,
						  struct tsym_frame_state *state)
{
	uint64_t *values = state->registers.values;
	if (TSYM_UNLIKELY(!(step->flags & TSYM_STEP_ONLY_POPS) || state->has_loose_sp ||
			  !(state->registers.known >> step->cfa.source & 1)))
		return tsym_step_take_any(step, state);
	const unsigned sp = state->arch->sp, pc = state->arch->pc;
	uint64_t cfa = values[step->cfa.source] + (uint64_t)step->cfa.offset;
	uint64_t depth = -(uint64_t)step->lowest_slot, top = cfa - state->stack.address;
	if (TSYM_UNLIKELY(top > state->stack.bytes.size || depth > top || cfa < values[sp] ||
			  cfa - values[sp] < depth))
		return tsym_step_take_any(step, state);

	values[sp] = cfa;
	const char *frame_end = state->stack.bytes.data + top;
	const struct tsym_cfi_rule *rule = step->rules;
	for (uint64_t left = step->changed; left; left &= left - 1, rule++)
		values[__builtin_ctzll(left)] =
			tsym_load_u64(frame_end + rule->offset, state->stack.big_endian);
	state->registers.known |= step->changed;
	values[pc] = values[step->return_column] & state->address_mask;
	state->was_interrupted = false;
	return TSYM_TRUNCATION_NONE;
}
