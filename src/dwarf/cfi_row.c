#include "dwarf/cfi_row.h"

#define MOST_REMEMBERED 8

enum opcode {
	NOP,
	SET_LOC,
	ADVANCE_LOC1,
	ADVANCE_LOC2,
	ADVANCE_LOC4,
	OFFSET_EXTENDED,
	RESTORE_EXTENDED,
	UNDEFINED,
	SAME_VALUE,
	REGISTER,
	REMEMBER_STATE,
	RESTORE_STATE,
	DEF_CFA,
	DEF_CFA_REGISTER,
	DEF_CFA_OFFSET,
	DEF_CFA_EXPRESSION,
	EXPRESSION,
	OFFSET_EXTENDED_SF,
	DEF_CFA_SF,
	DEF_CFA_OFFSET_SF,
	VAL_OFFSET,
	VAL_OFFSET_SF,
	VAL_EXPRESSION,
	ARM64_SET_RA_STATE = 0x2b,
	ARM64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	ARM64_NEGATE_RA_STATE = 0x2d,
	GNU_ARGS_SIZE = 0x2e,
	GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,

	// These three have an operand in their low bits.
	OPERAND_MASK = 0x3f,
	ADVANCE_LOC = 0x40,
	OFFSET = 0x80,
	RESTORE = 0xc0,
};

struct machine {
	const struct tsym_cfi *cfi;
	const struct tsym_cfi_function *function;
	struct tsym_cursor program;
	uint64_t address;
	struct tsym_cfi_row *row;
	struct tsym_cfi_row initial; // after the CIE's program
	struct tsym_cfi_row remembered[MOST_REMEMBERED];
	size_t remembered_count;
};

static int32_t narrow(struct machine *machine, uint64_t offset)
{
	machine->program.failed |= (int64_t)offset != (int32_t)offset;
	return (int32_t)offset;
}

// An offset that is counted in the CIE's units.
static int32_t take_offset(struct machine *machine, bool is_signed)
{
	struct tsym_cursor *program = &machine->program;
	uint64_t count =
		is_signed ? (uint64_t)tsym_cursor_sleb(program) : tsym_cursor_uleb(program);
	return narrow(machine, count * (uint64_t)machine->function->data_unit);
}

static uint8_t take_register(struct machine *machine)
{
	return tsym_cfi_column_of(tsym_cursor_uleb(&machine->program));
}

static struct tsym_cfi_rule take_expression(struct machine *machine, enum tsym_cfi_rule_kind kind)
{
	struct tsym_cursor *program = &machine->program;
	struct tsym_span bytes = tsym_cursor_span(program, tsym_cursor_uleb(program));
	program->failed |= bytes.size > UINT16_MAX;
	return (struct tsym_cfi_rule){ kind, .expression_size = (uint16_t)bytes.size,
				       .expression = bytes.data };
}

static struct tsym_cfi_rule take_rule(struct machine *machine, enum opcode opcode, uint8_t column)
{
	switch (opcode) {
	case OFFSET_EXTENDED:
	case OFFSET_EXTENDED_SF:
		return (struct tsym_cfi_rule){ TSYM_CFI_AT_OFFSET,
					       .offset = take_offset(
						       machine, opcode == OFFSET_EXTENDED_SF) };
	case GNU_NEGATIVE_OFFSET_EXTENDED:
		return (struct tsym_cfi_rule){ TSYM_CFI_AT_OFFSET,
					       .offset = narrow(machine, -(uint64_t)take_offset(
										 machine, false)) };
	case VAL_OFFSET:
	case VAL_OFFSET_SF:
		return (struct tsym_cfi_rule){
			TSYM_CFI_IS_OFFSET, .offset = take_offset(machine, opcode == VAL_OFFSET_SF)
		};
	case REGISTER:
		return (struct tsym_cfi_rule){ TSYM_CFI_IS_REGISTER, take_register(machine) };
	case EXPRESSION:
		return take_expression(machine, TSYM_CFI_AT_EXPRESSION);
	case VAL_EXPRESSION:
		return take_expression(machine, TSYM_CFI_IS_EXPRESSION);
	case UNDEFINED:
		return (struct tsym_cfi_rule){ TSYM_CFI_UNDEFINED };
	case RESTORE_EXTENDED:
		return machine->initial.registers[column < TSYM_CFI_COLUMNS ? column : 0];
	default:
		machine->program.failed |= opcode != SAME_VALUE;
		return (struct tsym_cfi_rule){ TSYM_CFI_SAME };
	}
}

static void set_register(struct machine *machine, enum opcode opcode, uint8_t column)
{
	struct tsym_cfi_rule rule = take_rule(machine, opcode, column);
	if (column < TSYM_CFI_COLUMNS)
		machine->row->registers[column] = rule;
}

static void set_cfa(struct machine *machine, enum opcode opcode)
{
	struct tsym_cfi_rule *cfa = &machine->row->cfa;
	if (opcode == DEF_CFA || opcode == DEF_CFA_SF || opcode == DEF_CFA_REGISTER)
		*cfa = (struct tsym_cfi_rule){ TSYM_CFI_IS_REGISTER, take_register(machine),
					       .offset = cfa->offset };
	if (opcode == DEF_CFA || opcode == DEF_CFA_OFFSET)
		cfa->offset = narrow(machine, tsym_cursor_uleb(&machine->program));
	else if (opcode != DEF_CFA_REGISTER)
		cfa->offset = take_offset(machine, true);
}

// The offset outlasts an expression, as in libgcc and gdb. Hand-written code, such as libgcrypt's,
// returns to it by naming only a register.
static void set_cfa_expression(struct machine *machine)
{
	int32_t offset = machine->row->cfa.offset;
	machine->row->cfa = take_expression(machine, TSYM_CFI_IS_EXPRESSION);
	machine->row->cfa.offset = offset;
}

static void remember_or_restore(struct machine *machine, enum opcode opcode)
{
	if (opcode == REMEMBER_STATE && machine->remembered_count < MOST_REMEMBERED)
		machine->remembered[machine->remembered_count++] = *machine->row;
	else if (opcode == RESTORE_STATE && machine->remembered_count > 0)
		*machine->row = machine->remembered[--machine->remembered_count];
	else
		machine->program.failed = true;
}

static void run_extended(struct machine *machine, enum opcode opcode)
{
	struct tsym_cursor *program = &machine->program;
	switch (opcode) {
	case NOP:
	case ARM64_NEGATE_RA_STATE: // the unwinder strips every return address, signed or not
	case ARM64_NEGATE_RA_STATE_WITH_PC:
		break;
	case ARM64_SET_RA_STATE: // the state, and the distance to the signing instruction
		tsym_cursor_uleb(program);
		tsym_cursor_sleb(program);
		break;
	case GNU_ARGS_SIZE:
		tsym_cursor_uleb(program);
		break;
	case SET_LOC:
		machine->address = tsym_cfi_take_pointer(machine->cfi, program,
							 machine->function->pointer_encoding);
		break;
	case ADVANCE_LOC1:
	case ADVANCE_LOC2:
	case ADVANCE_LOC4:
		machine->address +=
			tsym_cursor_uint(program, (size_t)1 << (opcode - ADVANCE_LOC1)) *
			machine->function->code_unit;
		break;
	case REMEMBER_STATE:
	case RESTORE_STATE:
		remember_or_restore(machine, opcode);
		break;
	case DEF_CFA:
	case DEF_CFA_SF:
	case DEF_CFA_REGISTER:
	case DEF_CFA_OFFSET:
	case DEF_CFA_OFFSET_SF:
		set_cfa(machine, opcode);
		break;
	case DEF_CFA_EXPRESSION:
		set_cfa_expression(machine);
		break;
	default:
		set_register(machine, opcode, take_register(machine));
	}
}

static bool run(struct machine *machine, struct tsym_span program, uint64_t address)
{
	machine->program = tsym_cursor_over(program, machine->cfi->big_endian);
	while (tsym_cursor_left(&machine->program) && machine->address <= address) {
		uint8_t byte = tsym_cursor_u8(&machine->program);
		uint8_t operand = byte & OPERAND_MASK, opcode = byte - operand;
		if (opcode == ADVANCE_LOC)
			machine->address += operand * machine->function->code_unit;
		else if (opcode == OFFSET)
			set_register(machine, OFFSET_EXTENDED, tsym_cfi_column_of(operand));
		else if (opcode == RESTORE)
			set_register(machine, RESTORE_EXTENDED, tsym_cfi_column_of(operand));
		else
			run_extended(machine, byte);
	}
	return !machine->program.failed;
}

bool tsym_cfi_row_at(const struct tsym_cfi *cfi, const struct tsym_cfi_function *function,
		     uint64_t address, struct tsym_cfi_row *ret)
{
	*ret = (struct tsym_cfi_row){ .return_column = (uint8_t)function->return_column,
				      .is_signal_frame = function->is_signal_frame };
	struct machine machine; // `remembered` is too large to zero for every address
	machine.cfi = cfi;
	machine.function = function;
	machine.address = function->start;
	machine.row = ret;
	machine.initial = *ret;
	machine.remembered_count = 0;

	if (function->has_unknown_augmentation || function->return_column >= TSYM_CFI_VG_COLUMN ||
	    !run(&machine, function->shared_program, address))
		return false;
	machine.initial = *ret;
	return run(&machine, function->own_program, address) && ret->cfa.kind != TSYM_CFI_SAME;
}
