#include "dwarf/cfi_expression.h"

#define DEEPEST 32
#define MOST_STEPS 256 // an expression can loop

enum operation {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08, // then 1s, 2u, 2s, 4u, 4s, 8u
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

// Any fault makes `code` fail.
struct evaluation {
	struct tsym_cursor code;
	const struct tsym_cfi_registers *registers;
	const struct tsym_cfi_memory *memory;
	uint64_t stack[DEEPEST];
	size_t depth;
	bool out_of_reach;
};

static uint64_t fail(struct evaluation *run)
{
	run->code.failed = true;
	return 0;
}

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth < DEEPEST)
		run->stack[run->depth++] = value;
	else
		fail(run);
}

static uint64_t pop(struct evaluation *run)
{
	return run->depth ? run->stack[--run->depth] : fail(run);
}

static uint64_t peek(struct evaluation *run, size_t below_top)
{
	return below_top < run->depth ? run->stack[run->depth - 1 - below_top] : fail(run);
}

// Moves the top value down past `count` others.
static void sink_top(struct evaluation *run, size_t count)
{
	uint64_t top = peek(run, 0);
	peek(run, count);
	if (run->code.failed)
		return;
	uint64_t *place = &run->stack[run->depth - 1 - count];
	memmove(place + 1, place, count * sizeof(*place));
	*place = top;
}

static uint64_t take_constant(struct evaluation *run, unsigned form)
{
	size_t size = (size_t)1 << form / 2;
	uint64_t value = tsym_cursor_uint(&run->code, size);
	uint64_t sign = form % 2 ? UINT64_C(1) << (8 * size - 1) : 0;
	return (value ^ sign) - sign;
}

static uint64_t register_plus_offset(struct evaluation *run, uint64_t number)
{
	uint64_t value;
	if (!tsym_cfi_register(run->registers, tsym_cfi_column_of(number), &value))
		return fail(run);
	return value + (uint64_t)tsym_cursor_sleb(&run->code);
}

static uint64_t dereference(struct evaluation *run, size_t size)
{
	struct tsym_cursor cur = tsym_cursor_over(run->memory->bytes, run->memory->big_endian);
	tsym_cursor_seek(&cur, pop(run) - run->memory->address);
	uint64_t value = tsym_cursor_uint(&cur, size);
	run->out_of_reach = cur.failed && !run->code.failed;
	return cur.failed ? fail(run) : value;
}

static uint64_t combine(struct evaluation *run, enum operation operation)
{
	uint64_t b = pop(run), a = pop(run);
	int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
	switch (operation) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		return b == 0 ? fail(run) : signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
	case OP_MOD:
		return b == 0 ? fail(run) : a % b;
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (uint64_t)(signed_a >> TSYM_MIN(b, 63));
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return signed_a >= signed_b;
	case OP_GT:
		return signed_a > signed_b;
	case OP_LE:
		return signed_a <= signed_b;
	case OP_LT:
		return signed_a < signed_b;
	default:
		return fail(run);
	}
}

// The operations that end by pushing one value.
static uint64_t compute(struct evaluation *run, uint8_t operation)
{
	switch (operation) {
	case OP_LIT0 ... OP_LIT31:
		return operation - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S:
		return take_constant(run, operation - OP_CONST1U);
	case OP_CONSTU:
		return tsym_cursor_uleb(&run->code);
	case OP_CONSTS:
		return (uint64_t)tsym_cursor_sleb(&run->code);
	case OP_BREG0 ... OP_BREG31:
		return register_plus_offset(run, operation - OP_BREG0);
	case OP_BREGX:
		return register_plus_offset(run, tsym_cursor_uleb(&run->code));
	case OP_DEREF:
		return dereference(run, sizeof(uint64_t));
	case OP_DEREF_SIZE:
		return dereference(run, tsym_cursor_u8(&run->code));
	case OP_DUP:
		return peek(run, 0);
	case OP_OVER:
		return peek(run, 1);
	case OP_PICK:
		return peek(run, tsym_cursor_u8(&run->code));
	case OP_ABS:
		return (int64_t)peek(run, 0) < 0 ? -pop(run) : pop(run);
	case OP_NEG:
		return -pop(run);
	case OP_NOT:
		return ~pop(run);
	case OP_PLUS_UCONST:
		return pop(run) + tsym_cursor_uleb(&run->code);
	default:
		return combine(run, operation);
	}
}

static void step(struct evaluation *run)
{
	uint8_t operation = tsym_cursor_u8(&run->code);
	if (operation == OP_SKIP || operation == OP_BRA) {
		int16_t distance = (int16_t)tsym_cursor_u16(&run->code);
		if (operation == OP_SKIP || pop(run))
			tsym_cursor_seek(&run->code, run->code.pos + (uint64_t)distance);
	} else if (operation == OP_SWAP || operation == OP_ROT) {
		sink_top(run, operation == OP_SWAP ? 1 : 2);
	} else if (operation == OP_DROP) {
		pop(run);
	} else if (operation != OP_NOP) {
		push(run, compute(run, operation));
	}
}

enum tsym_cfi_outcome tsym_cfi_evaluate(struct tsym_span expression,
					const struct tsym_cfi_registers *registers,
					const struct tsym_cfi_memory *memory, const uint64_t *first,
					uint64_t *ret)
{
	struct evaluation run = { tsym_cursor_over(expression, memory->big_endian), registers,
				  memory };
	if (first)
		push(&run, *first);
	for (int steps = 0; tsym_cursor_left(&run.code); steps++) {
		if (steps == MOST_STEPS)
			return TSYM_CFI_FAILED;
		step(&run);
	}
	*ret = pop(&run);
	if (!run.code.failed)
		return TSYM_CFI_FOUND;
	return run.out_of_reach ? TSYM_CFI_OUT_OF_REACH : TSYM_CFI_FAILED;
}
