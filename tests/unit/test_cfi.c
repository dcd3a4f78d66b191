// The bytes and their meanings are those of DWARF 5, sections 2.5 and 6.4.
#include "dwarf/cfi_expression.h"
#include "random.h"
#include "unit.h"

enum { RBX = 3, RBP = 6, RSP = 7, RIP = 16 };

#define U32(value) value "\0\0\0"
#define U64(low) low "\0\0\0\0\0\0"

// clang-format off
static const char table[] =
	// CIE: version 3, units 1 and -8; the CFA is rsp + 8, and rip is saved below it
	U32("\x0e") "\xff\xff\xff\xff\x03\0\x01\x78\x10" "\x0c\x07\x08\x90\x01"
	// a function that the linker discarded: 0 to 0x7000
	U32("\x14") U32("\0") U64("\0\0") U64("\0\x70")
	// 0x2000 to 0x2010, with an opcode that does not exist
	U32("\x16") U32("\0") U64("\0\x20") U64("\x10\0") "\x41\x3f"
	// 0x1000 to 0x1020
	U32("\x27") U32("\0") U64("\0\x10") U64("\x20\0")
	"\x41\x0e\x10\x86\x02" // at 1: the CFA is rsp + 16, and rbp is saved
	"\x43\x0d\x06"	       // at 4: the CFA is rbp + 16
	"\x48\x0a\x0c\x07\x08\xc6" // at 12: remember; the CFA is rsp + 8, and rbp is restored
	"\x41\x0b\x09\x03\x06" // at 13: as remembered, and rbx is in rbp
	;
// clang-format on
static const struct tsym_span debug_frame = { table, sizeof(table) - 1 };

static void open_table(struct tsym_cfi *cfi, struct tsym_span bytes)
{
	tsym_cfi_init(cfi, (struct tsym_cfi_section){ bytes }, true, false, 8);
	assert_ok(tsym_cfi_index(cfi, (struct tsym_cfi_section){ 0 }));
}

static bool row_at(const struct tsym_cfi *cfi, uint64_t address, struct tsym_cfi_row *ret)
{
	struct tsym_cfi_function function;
	return tsym_cfi_find(cfi, address, &function) &&
	       tsym_cfi_row_at(cfi, &function, address, ret);
}

static void functions_have_bounds_and_discarded_ones_are_left_out(void **state)
{
	TSYM_SCOPED(tsym_cfi) cfi;
	open_table(&cfi, debug_frame);
	struct tsym_cfi_function function;
	assert_true(tsym_cfi_find(&cfi, 0x101f, &function));
	assert_int_equal(function.start, 0x1000);
	assert_int_equal(function.end, 0x1020);
	assert_false(tsym_cfi_find(&cfi, 0xfff, &function));
	assert_false(tsym_cfi_find(&cfi, 0x1020, &function));
}

static void each_address_gets_the_row_that_is_in_force(void **state)
{
	static const struct {
		uint64_t address;
		int base, offset, rbp, rbx;
	} cases[] = {
		{ 0x1000, RSP, 8, TSYM_CFI_SAME, TSYM_CFI_SAME },
		{ 0x1003, RSP, 16, TSYM_CFI_AT_OFFSET, TSYM_CFI_SAME },
		{ 0x1004, RBP, 16, TSYM_CFI_AT_OFFSET, TSYM_CFI_SAME },
		{ 0x100c, RSP, 8, TSYM_CFI_SAME, TSYM_CFI_SAME },
		{ 0x100d, RBP, 16, TSYM_CFI_AT_OFFSET, TSYM_CFI_IS_REGISTER },
	};
	TSYM_SCOPED(tsym_cfi) cfi;
	open_table(&cfi, debug_frame);
	struct tsym_cfi_row row = { 0 };
	for (size_t i = 0; i < TSYM_COUNT_OF(cases); i++) {
		assert_true(row_at(&cfi, cases[i].address, &row));
		assert_int_equal(row.cfa.source, cases[i].base);
		assert_int_equal(row.cfa.offset, cases[i].offset);
		assert_int_equal(row.registers[RBP].kind, cases[i].rbp);
		assert_int_equal(row.registers[RBX].kind, cases[i].rbx);
		assert_int_equal(row.registers[RIP].offset, -8);
	}
	assert_true(row_at(&cfi, 0x2000, &row));
	assert_false(row_at(&cfi, 0x2001, &row));
}

static void a_damaged_table_gives_no_function_that_misses_the_address(void **state)
{
	uint64_t seed = 1;
	for (int round = 0; round < 20000; round++) {
		size_t size = debug_frame.size - random_below(&seed, 8);
		TSYM_AUTO_FREE char *bytes = malloc(size);
		assert_non_null(bytes);
		memcpy(bytes, debug_frame.data, size);
		for (int i = 0; i < 3; i++)
			bytes[random_below(&seed, size)] = (char)random_below(&seed, 256);

		TSYM_SCOPED(tsym_cfi) cfi;
		open_table(&cfi, (struct tsym_span){ bytes, size });
		struct tsym_cfi_function function;
		struct tsym_cfi_row row;
		if (tsym_cfi_find(&cfi, 0x101f, &function))
			assert_true(function.start <= 0x101f && 0x101f < function.end);
		if (row_at(&cfi, 0x101f, &row))
			assert_true(row.return_column < TSYM_CFI_COLUMNS);
	}
}

static enum tsym_cfi_outcome evaluate(struct tsym_span expression, uint64_t *ret)
{
	const struct tsym_cfi_registers registers = { { [RSP] = 0x100, [RIP] = 0x102b },
						      .known = 1 << RSP | 1 << RIP };
	const struct tsym_cfi_memory memory = { TSYM_SPAN(U64("\x01\0") U64("\x34\x12")), 0x100 };
	return tsym_cfi_evaluate(expression, &registers, &memory, NULL, ret);
}

static void expressions_give_their_values(void **state)
{
	const struct {
		struct tsym_span code;
		int64_t value;
	} cases[] = {
		// ld's PLT: rsp + 8 + ((rip & 15) >= 11) << 3
		{ TSYM_SPAN("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"), 0x110 },
		{ TSYM_SPAN("\x77\x08\x06"), 0x1234 },
		{ TSYM_SPAN("\x77\x08\x94\x01"), 0x34 },
		{ TSYM_SPAN("\x09\xf9\x32\x1b"), -3 },			   // -7 / 2
		{ TSYM_SPAN("\x0b\x00\x80\x34\x26\x19"), 0x800 },	   // abs(-0x8000 >> 4)
		{ TSYM_SPAN("\x31\x32\x33\x17\x1c\x1e"), -3 },		   // rot: 3 * (1 - 2)
		{ TSYM_SPAN("\x35\x31\x1c\x12\x28\xfa\xff"), 0 },	   // counts down from 5
		{ TSYM_SPAN("\x31\x35\x16\x14\x15\x02\x1e\x23\x01"), 26 }, // swap, over, pick
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(cases); i++) {
		uint64_t value = 0;
		assert_int_equal(evaluate(cases[i].code, &value), TSYM_CFI_FOUND);
		assert_int_equal(value, cases[i].value);
	}
}

static void bad_expressions_end(void **state)
{
	const struct tsym_span cases[] = {
		TSYM_SPAN(""),
		TSYM_SPAN("\x2f\xfd\xff"),     // jumps to itself
		TSYM_SPAN("\x31\x2f\xfc\xff"), // pushes for ever
		TSYM_SPAN("\x31\x30\x1b"),     // divides by zero
		TSYM_SPAN("\x31\x22"),	       // lacks an operand
		TSYM_SPAN("\x73\x00"),	       // reads a register that is not known
	};
	uint64_t value;
	for (size_t i = 0; i < TSYM_COUNT_OF(cases); i++)
		assert_int_equal(evaluate(cases[i], &value), TSYM_CFI_FAILED);
	assert_int_equal(evaluate(TSYM_SPAN("\x77\x09\x06"), &value), TSYM_CFI_OUT_OF_REACH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_have_bounds_and_discarded_ones_are_left_out),
		cmocka_unit_test(each_address_gets_the_row_that_is_in_force),
		cmocka_unit_test(a_damaged_table_gives_no_function_that_misses_the_address),
		cmocka_unit_test(expressions_give_their_values),
		cmocka_unit_test(bad_expressions_end),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
