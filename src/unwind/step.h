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
	TSYM_STEP_ONLY_POPS = 1 << 11, // each rule is a slot between `lowest_slot` and the CFA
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

// Moves `state` to the caller's frame, or says why it cannot.
enum tsym_truncation tsym_step_take(const struct tsym_step *step, struct tsym_frame_state *state);
