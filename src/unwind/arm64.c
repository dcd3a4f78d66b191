#include "objfile/call_instruction.h"
#include "unwind/arch.h"

enum column { FP = 29, LR, SP, PC };

#define WORD 8
// The stack pointer is at a siginfo_t, and the registers are in the ucontext_t after it.
#define IN_CONTEXT(column) TSYM_SAVED_AT(128 + 184 + WORD * (column))

// Instructions are little-endian in either byte order.
#define RET TSYM_SPAN("\xc0\x03\x5f\xd6")
#define SIGN_RETURN_ADDRESS TSYM_SPAN("\x3f\x23\x03\xd5")
#define CALL_TARGET TSYM_SPAN("\x5f\x24\x03\xd5") // bti c

#define INSTRUCTION 4
#define SYSTEM_CALL 0xd4000001
#define LONGEST_PROLOGUE 8 // instructions from saving the frame record to pointing at it
#define LONGEST_EXIT_LOOP 4

#define PUSH_FOR_BINDING TSYM_SPAN("\xf0\x7b\xbf\xa9") // stp x16, x30, [sp, #-16]!
#define FIRST_STUB_SIZE 16			       // after that push

// perf numbers the registers as DWARF does.
static uint8_t column_of(unsigned number)
{
	uint8_t column = tsym_cfi_column_of(number);
	return column < TSYM_CFI_COLUMNS ? column : TSYM_NO_COLUMN;
}

static bool is_signal_return(struct tsym_code_place place)
{
	return tsym_is_signal_return(place.file, place.address) ||
	       tsym_is_signal_return(place.file, place.address - 4);
}

static bool row_from_code(struct tsym_code_place place, struct tsym_cfi_row *ret)
{
	*ret = tsym_unwind_arm64.frameless;
	for (int back = 4; place.in_plt && back <= FIRST_STUB_SIZE; back += 4) {
		if (tsym_code_matches(place, -back, PUSH_FOR_BINDING))
			ret->cfa.offset = 2 * WORD;
	}
	return place.in_plt || tsym_code_matches(place, 0, RET) ||
	       tsym_code_matches(place, 0, SIGN_RETURN_ADDRESS) ||
	       tsym_code_matches(place, 0, CALL_TARGET);
}

static uint32_t instruction_at(struct tsym_code_place place, int index)
{
	struct tsym_cursor cur = tsym_cursor_over(
		tsym_objfile_bytes_at(place.file, place.address + (uint64_t)index * INSTRUCTION),
		false);
	return tsym_cursor_u32(&cur);
}

// The group of branches and system instructions, without its hints.
static bool is_branch(uint32_t code)
{
	return (code & 0x1c000000) == 0x14000000 && (code & 0xfffff01f) != 0xd503201f;
}

// The tables tell when the frame record is saved, but not when x29 points at it.
static bool is_at_edge_of_frame(struct tsym_code_place place)
{
	for (int i = 0; i < LONGEST_PROLOGUE && !is_branch(instruction_at(place, i)); i++) {
		if ((instruction_at(place, i) & 0xbfc003ff) == 0x910003fd) // add or sub x29, sp, #N
			return true;
	}
	for (int i = -1; i >= -LONGEST_PROLOGUE && !is_branch(instruction_at(place, i)); i--) {
		if ((instruction_at(place, i) & 0xfe407c1f) == 0xa840781d) // ldp x29, x30
			return true;
	}
	return false;
}

static enum tsym_frame_pointer frame_pointer_at(const struct tsym_described_place *at)
{
	const struct tsym_cfi_rule *fp = &at->row->registers[FP], *link = &at->row->registers[LR];
	if (at->row->is_signal_frame) // the kernel adds a record, with the link register in it
		return TSYM_FP_OWN;
	bool has_record = at->is_go ? at->row->cfa.offset != 0
				    : fp->kind == TSYM_CFI_AT_OFFSET &&
					      link->kind == TSYM_CFI_AT_OFFSET &&
					      (int64_t)link->offset - fp->offset == WORD;
	// In an SVE frame, the places depend on the vector's length.
	has_record |= fp->kind == TSYM_CFI_AT_EXPRESSION && link->kind == TSYM_CFI_AT_EXPRESSION;
	if (!has_record)
		return fp->kind == TSYM_CFI_SAME ? TSYM_FP_CALLERS : TSYM_FP_FREE;
	return !at->is_return && is_at_edge_of_frame(at->place) ? TSYM_FP_CALLERS : TSYM_FP_OWN;
}

static bool ends_thread(struct tsym_span code)
{
	struct tsym_cursor cur = tsym_cursor_over(code, false);
	for (uint32_t before = 0; !cur.failed;) {
		uint32_t word = tsym_cursor_u32(&cur);
		// An unconditional branch, a few instructions back.
		if (before == SYSTEM_CALL && 0x18000000 - word - 1 < LONGEST_EXIT_LOOP)
			return true;
		before = word;
	}
	return false;
}

const struct tsym_unwind_arch tsym_unwind_arm64 = {
	.kind = TSYM_ARCH_ARM64,
	.pc = PC,
	.sp = SP,
	.fp = FP,
	.link_register = LR,
	.column_of = column_of,
	// The two words may be anywhere in the frame, so this CFA is only a lower bound.
	.framed = {
		.cfa = TSYM_CFA_IS(FP, 2 * WORD),
		.registers = { [FP] = TSYM_SAVED_AT(-2 * WORD), [LR] = TSYM_SAVED_AT(-WORD) },
		.return_column = LR,
	},
	.frameless = { .cfa = TSYM_CFA_IS(SP, 0), .return_column = LR },
	.signal_return = {
		.cfa = TSYM_CFA_IS(SP, 0),
		.registers = { [FP] = IN_CONTEXT(FP), [LR] = IN_CONTEXT(LR), [SP] = IN_CONTEXT(SP),
			       [PC] = IN_CONTEXT(PC) },
		.return_column = PC,
		.is_signal_frame = true,
	},
	.is_signal_return = is_signal_return,
	.row_from_code = row_from_code,
	.frame_pointer_at = frame_pointer_at,
	.ends_thread = ends_thread,
};
