#include "unwind/arch.h"

enum column { FP = 29, LR, SP, PC };

#define WORD 8
// The stack pointer is at a siginfo_t, and the registers are in the ucontext_t after it.
#define IN_CONTEXT(column) TSYM_SAVED_AT(128 + 184 + WORD * (column))

// Instructions are little-endian in either byte order.
#define SIGRETURN TSYM_SPAN("\x68\x11\x80\xd2\x01\x00\x00\xd4") // mov x8, #139; svc #0
#define RET TSYM_SPAN("\xc0\x03\x5f\xd6")
#define SIGN_RETURN_ADDRESS TSYM_SPAN("\x3f\x23\x03\xd5")
#define CALL_TARGET TSYM_SPAN("\x5f\x24\x03\xd5") // bti c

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
	return tsym_code_matches(place, 0, SIGRETURN) || tsym_code_matches(place, -4, SIGRETURN);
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

const struct tsym_unwind_arch tsym_unwind_arm64 = {
	.elf_machine = EM_AARCH64,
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
};
