// The bytes are those that llvm-mc gives for the instructions beside them.
#include "base/macros.h"
#include "objfile/call_instruction.h"
#include "unit.h"

#define END 0x10000

struct example {
	struct tsym_span code;
	enum tsym_call_kind kind;
	uint64_t target;
};

static void check(enum tsym_arch arch, const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tsym_call_instruction call = tsym_call_before(arch, examples[i].code, END);
		assert_int_equal(call.kind, examples[i].kind);
		assert_int_equal(call.target, examples[i].target);
	}
}

static void x86_64_calls_of_every_form_are_found(void **state)
{
	const struct example examples[] = {
		{ TSYM_SPAN("\xe8\x10\x00\x00\x00"), TSYM_CALL_DIRECT, END + 16 },
		{ TSYM_SPAN("\x67\xe8\xf0\xff\xff\xff"), TSYM_CALL_DIRECT, END - 16 },
		{ TSYM_SPAN("\xff\x15\x00\x01\x00\x00"), TSYM_CALL_SLOT, END + 256 }, // *256(%rip)
		{ TSYM_SPAN("\xff\xd0"), TSYM_CALL_INDIRECT },			      // *%rax
		{ TSYM_SPAN("\x41\xff\xd4"), TSYM_CALL_INDIRECT },		      // *%r12
		{ TSYM_SPAN("\xff\x14\x24"), TSYM_CALL_INDIRECT },		      // *(%rsp)
		{ TSYM_SPAN("\xff\x55\x08"), TSYM_CALL_INDIRECT },		      // *8(%rbp)
		{ TSYM_SPAN("\xff\x54\x24\x08"), TSYM_CALL_INDIRECT },		      // *8(%rsp)
		{ TSYM_SPAN("\xff\x90\x00\x01\x00\x00"), TSYM_CALL_INDIRECT },	      // *256(%rax)
		{ TSYM_SPAN("\xff\x14\xc5\x00\x01\x00\x00"), TSYM_CALL_INDIRECT }, // *256(,%rax,8)
		{ TSYM_SPAN("\xff\xe0"), TSYM_CALL_NONE },			   // jmp *%rax
		{ TSYM_SPAN("\xe9\x10\x00\x00\x00"), TSYM_CALL_NONE },		   // jmp
		{ TSYM_SPAN("\xff\xd0\x90"), TSYM_CALL_NONE },			   // call; nop
		{ TSYM_SPAN("\xff\x14"), TSYM_CALL_NONE },			   // half a call
		{ TSYM_SPAN(""), TSYM_CALL_NONE },
	};
	check(TSYM_ARCH_X86_64, examples, TSYM_COUNT_OF(examples));
}

static void arm64_calls_of_every_form_are_found(void **state)
{
	const struct example examples[] = {
		{ TSYM_SPAN("\x04\x00\x00\x94"), TSYM_CALL_DIRECT, END - 4 + 16 }, // bl .+16
		{ TSYM_SPAN("\xfc\xff\xff\x97"), TSYM_CALL_DIRECT, END - 4 - 16 }, // bl .-16
		{ TSYM_SPAN("\x00\x01\x3f\xd6"), TSYM_CALL_INDIRECT },		   // blr x8
		{ TSYM_SPAN("\x09\x09\x3f\xd7"), TSYM_CALL_INDIRECT },		   // blraa x8, x9
		{ TSYM_SPAN("\x1f\x0d\x3f\xd6"), TSYM_CALL_INDIRECT },		   // blrabz x8
		{ TSYM_SPAN("\x04\x00\x00\x14"), TSYM_CALL_NONE },		   // b .+16
		{ TSYM_SPAN("\x00\x01\x1f\xd6"), TSYM_CALL_NONE },		   // br x8
		{ TSYM_SPAN("\xc0\x03\x5f\xd6"), TSYM_CALL_NONE },		   // ret
		{ TSYM_SPAN("\x00\x00\x94"), TSYM_CALL_NONE },
	};
	check(TSYM_ARCH_ARM64, examples, TSYM_COUNT_OF(examples));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_64_calls_of_every_form_are_found),
		cmocka_unit_test(arm64_calls_of_every_form_are_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
