#include "objfile/call_instruction.h"
#include "unwind/arch.h"

enum column { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

#define NONE TSYM_NO_COLUMN
#define WORD 8
// In the ucontext_t at the stack pointer.
#define IN_CONTEXT(index) TSYM_SAVED_AT(40 + WORD * (index))

// The gap is for the flags and the segment registers.
static const uint8_t columns[] = { RAX, RBX,  RCX,  RDX,  RSI,	RDI,  RBP,  RSP,
				   RIP, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
				   R8,	R9,   R10,  R11,  R12,	R13,  R14,  R15 };

#define ENDBR64 TSYM_SPAN("\xf3\x0f\x1e\xfa")
#define PUSH_RBP TSYM_SPAN("\x55")
#define MOV_RSP_TO_RBP TSYM_SPAN("\x48\x89\xe5")
#define RET TSYM_SPAN("\xc3")
#define PUSH_CONSTANT TSYM_SPAN("\x68")	    // 5 bytes with its operand
#define PUSH_FROM_GOT TSYM_SPAN("\xff\x35") // 6 bytes with its operand
#define JUMP TSYM_SPAN("\xe9")
#define BND_JUMP TSYM_SPAN("\xf2\xe9")
#define SYSCALL_AND_JUMP "\x0f\x05\xeb" // with a distance of one byte
#define LONGEST_PROLOGUE 96
#define LONGEST_EXIT_LOOP 12
#define SYSCALL_AND_TEST TSYM_SPAN("\x0f\x05\x48\x85\xc0")

static uint8_t column_of(unsigned number)
{
	return number < TSYM_COUNT_OF(columns) ? columns[number] : NONE;
}

static bool is_signal_return(struct tsym_code_place place)
{
	return tsym_is_signal_return(place.file, place.address) ||
	       tsym_is_signal_return(place.file, place.address - 7);
}

// On its way to the dynamic linker, a stub pushes its number, and then the first stub one more
// word.
static int words_pushed_in_plt(struct tsym_code_place place)
{
	if (tsym_code_matches(place, -6, PUSH_FROM_GOT))
		return 2;
	bool jumps = tsym_code_matches(place, 0, JUMP) || tsym_code_matches(place, 0, BND_JUMP);
	return tsym_code_matches(place, 0, PUSH_FROM_GOT) ||
	       (jumps && tsym_code_matches(place, -5, PUSH_CONSTANT));
}

// The words above the return address, or -1 if the code does not show it.
static int words_pushed(struct tsym_code_place place)
{
	if (place.in_plt)
		return words_pushed_in_plt(place);
	if (tsym_code_matches(place, -1, PUSH_RBP) && tsym_code_matches(place, 0, MOV_RSP_TO_RBP))
		return 1;
	bool at_entry = tsym_code_matches(place, 0, ENDBR64) ||
			(tsym_code_matches(place, 0, PUSH_RBP) &&
			 tsym_code_matches(place, 1, MOV_RSP_TO_RBP));
	// glibc's clone() has no rule from its system call on, since parent and child differ there.
	bool in_clone = tsym_code_matches(place, -2, SYSCALL_AND_TEST);
	return at_entry || in_clone || tsym_code_matches(place, 0, RET) ? 0 : -1;
}

static bool row_from_code(struct tsym_code_place place, struct tsym_cfi_row *ret)
{
	int pushed = words_pushed(place);
	*ret = tsym_unwind_x86_64.frameless;
	ret->cfa.offset += WORD * pushed;
	return pushed >= 0;
}

// CPython's trampolines keep no frame pointer: sub $8, %rsp; call *%rcx; add $8, %rsp; ret.
static bool row_from_jit_code(struct tsym_span code, bool is_return, struct tsym_cfi_row *ret)
{
	static const struct {
		const char *code;
		int pushed;
	} patterns[] = {
		{ "\x48\x83\xc4\x08\xc3", 1 }, // the only one that can follow a call
		{ "\xff\xd1\x48\x83\xc4\x08\xc3", 1 },
		{ "\x48\x83\xec\x08\xff\xd1", 0 },
		{ "\xf3\x0f\x1e\xfa", 0 },
		{ "\x55\x48\x89\xe5", 0 }, // push %rbp; mov %rsp, %rbp
		{ "\x55\x48\x8b\xec", 0 },
		{ "\xc3", 0 },
	};
	for (size_t i = 0; i < (is_return ? 1 : TSYM_COUNT_OF(patterns)); i++) {
		*ret = tsym_unwind_x86_64.frameless;
		ret->cfa.offset += WORD * patterns[i].pushed;
		if (tsym_span_starts_with(code, patterns[i].code))
			return true;
	}
	return false;
}

// What an instruction at the start of `code` takes from the stack pointer, or 0.
static uint64_t bytes_allocated(struct tsym_span code)
{
	if (tsym_span_starts_with(code, "\x48\x83\xc4\x80")) // add $-128, %rsp
		return 128;
	bool is_short = tsym_span_take_prefix(&code, "\x48\x83\xec");
	if (!is_short && !tsym_span_take_prefix(&code, "\x48\x81\xec"))
		return 0;
	struct tsym_cursor operand = tsym_cursor_over(code, false);
	return is_short ? tsym_cursor_u8(&operand) : tsym_cursor_u32(&operand);
}

static size_t frame_sizes(struct tsym_span code, const struct tsym_cfi_row *row, uint64_t *ret)
{
	int32_t lowest = -2 * WORD;
	for (size_t column = 0; column < RIP; column++) {
		if (row->registers[column].kind == TSYM_CFI_AT_OFFSET)
			lowest = TSYM_MIN(lowest, row->registers[column].offset);
	}
	uint64_t size = (uint64_t)(-(int64_t)lowest - (int64_t)2 * WORD);
	size_t count = 0;
	for (size_t at = 0; at < LONGEST_PROLOGUE && count < TSYM_MOST_FRAME_SIZES; at++) {
		uint64_t more = bytes_allocated(tsym_span_skip(code, at));
		if (more)
			ret[count++] = size += more;
	}
	if (count == 0) // a push may keep the stack aligned
		ret[count++] = size + size % (2 * (uint64_t)WORD);
	return count;
}

// Go moves the stack pointer before it sets the frame pointer, and after it has restored it.
static bool is_at_edge_of_go_frame(struct tsym_code_place place)
{
	static const char *const setting[] = {
		"\x48\x89\x6c\x24", "\x48\x89\xac\x24", // mov %rbp, N(%rsp)
		"\x48\x8d\x6c\x24", "\x48\x8d\xac\x24", // lea N(%rsp), %rbp
		"\x48\x89\xe5",				// mov %rsp, %rbp
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(setting); i++) {
		if (tsym_code_matches(place, 0, tsym_span_of(setting[i])))
			return true;
	}
	// mov N(%rsp), %rbp
	return tsym_code_matches(place, -5, TSYM_SPAN("\x48\x8b\x6c\x24")) ||
	       tsym_code_matches(place, -8, TSYM_SPAN("\x48\x8b\xac\x24"));
}

static bool begins_with_frame_record(const struct tsym_described_place *at)
{
	struct tsym_code_place start = { at->place.file, at->function_start };
	start.address += tsym_code_matches(start, 0, ENDBR64) ? ENDBR64.size : 0;
	return tsym_code_matches(start, 0, PUSH_RBP) && tsym_code_matches(start, 1, MOV_RSP_TO_RBP);
}

static enum tsym_frame_pointer frame_pointer_at(const struct tsym_described_place *at)
{
	const struct tsym_cfi_rule *cfa = &at->row->cfa, *saved = &at->row->registers[RBP];
	bool is_from_sp = cfa->kind == TSYM_CFI_IS_REGISTER && cfa->source == RSP;
	if (at->row->is_signal_frame)
		return TSYM_FP_FREE;
	if (is_from_sp && cfa->offset == WORD)
		return TSYM_FP_CALLERS;
	if (at->is_go)
		return !at->is_return && is_at_edge_of_go_frame(at->place) ? TSYM_FP_CALLERS
									   : TSYM_FP_OWN;
	if (saved->kind == TSYM_CFI_SAME)
		return TSYM_FP_CALLERS;
	if (saved->kind ==
	    TSYM_CFI_AT_EXPRESSION) // gcc has aligned the stack, and copied the record
		return cfa->kind == TSYM_CFI_IS_EXPRESSION || cfa->source != RSP ? TSYM_FP_OWN
										 : TSYM_FP_CALLERS;
	if (saved->kind != TSYM_CFI_AT_OFFSET || saved->offset != -2 * WORD)
		return TSYM_FP_FREE;
	// Not every table describes the end of a function.
	if (cfa->kind == TSYM_CFI_IS_REGISTER && cfa->source == RBP && cfa->offset == 2 * WORD)
		return !at->is_return && tsym_code_matches(at->place, 0, RET) ? TSYM_FP_CALLERS
									      : TSYM_FP_OWN;
	if (!at->is_return && tsym_code_matches(at->place, 0, MOV_RSP_TO_RBP))
		return TSYM_FP_CALLERS;
	bool is_past_push = at->is_return || cfa->offset > 2 * WORD;
	return is_past_push && begins_with_frame_record(at) ? TSYM_FP_OWN : TSYM_FP_FREE;
}

static bool ends_thread(struct tsym_span code)
{
	for (const char *loop; (loop = tsym_span_find(code, SYSCALL_AND_JUMP));) {
		code = tsym_span_between(loop + strlen(SYSCALL_AND_JUMP), code.data + code.size);
		if (code.size && (int8_t)code.data[0] < 0 &&
		    (int8_t)code.data[0] >= -LONGEST_EXIT_LOOP)
			return true;
	}
	return false;
}

const struct tsym_unwind_arch tsym_unwind_x86_64 = {
	.kind = TSYM_ARCH_X86_64,
	.pc = RIP,
	.sp = RSP,
	.fp = RBP,
	.link_register = NONE,
	.column_of = column_of,
	.framed = {
		.cfa = TSYM_CFA_IS(RBP, 2 * WORD),
		.registers = { [RBP] = TSYM_SAVED_AT(-2 * WORD), [RIP] = TSYM_SAVED_AT(-WORD) },
		.return_column = RIP,
	},
	.frame_pointer_gives_sp = true,
	.frameless = {
		.cfa = TSYM_CFA_IS(RSP, WORD),
		.registers = { [RIP] = TSYM_SAVED_AT(-WORD) },
		.return_column = RIP,
	},
	.signal_return = {
		.cfa = TSYM_CFA_IS(RSP, 0),
		.registers = { [R10] = IN_CONTEXT(2), [R12] = IN_CONTEXT(4), [R13] = IN_CONTEXT(5),
			       [RBP] = IN_CONTEXT(10), [RBX] = IN_CONTEXT(11),
			       [RSP] = IN_CONTEXT(15), [RIP] = IN_CONTEXT(16) },
		.return_column = RIP,
		.is_signal_frame = true,
	},
	.is_signal_return = is_signal_return,
	.row_from_code = row_from_code,
	.row_from_jit_code = row_from_jit_code,
	.frame_sizes = frame_sizes,
	.frame_pointer_at = frame_pointer_at,
	.ends_thread = ends_thread,
};
