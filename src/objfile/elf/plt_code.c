#include "objfile/elf/plt_code.h"

#include <elf.h>

#include "base/cursor.h"

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define X86_MOV_R11D "\x41\xbb"
#define X86_PUSH "\x68"
#define X86_BND "\xf2"
#define X86_JMP_INDIRECT "\xff\x25"

#define ARM64_BTI_C 0xd503245f
#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_ADRP_X16 0x90000010
#define ARM64_LDR_MASK 0xffc003ff
#define ARM64_LDR_X17_X16 0xf9400211

static bool take_opcode(struct tsym_cursor *cur, const char *opcode)
{
	struct tsym_span rest = { (const char *)cur->data + cur->pos, tsym_cursor_left(cur) };
	return tsym_span_starts_with(rest, opcode) && tsym_cursor_take(cur, strlen(opcode));
}

static bool decode_x86_64(struct tsym_span code, uint64_t address, struct tsym_plt_jump *ret)
{
	struct tsym_cursor cur = tsym_cursor_over(code, false);
	if (take_opcode(&cur, X86_ENDBR64) && take_opcode(&cur, X86_PUSH)) {
		uint32_t index = tsym_cursor_u32(&cur);
		*ret = (struct tsym_plt_jump){ true, index, cur.pos };
		return !cur.failed;
	}
	if (take_opcode(&cur, X86_MOV_R11D))
		tsym_cursor_u32(&cur);
	take_opcode(&cur, X86_BND);
	if (!take_opcode(&cur, X86_JMP_INDIRECT))
		return false;
	int64_t distance = (int32_t)tsym_cursor_u32(&cur);
	*ret = (struct tsym_plt_jump){ false, address + cur.pos + (uint64_t)distance, cur.pos };
	return !cur.failed;
}

static bool decode_arm64(struct tsym_span code, uint64_t address, struct tsym_plt_jump *ret)
{
	struct tsym_cursor cur = tsym_cursor_over(code, false);
	uint32_t adrp = tsym_cursor_u32(&cur);
	if (adrp == ARM64_BTI_C) {
		adrp = tsym_cursor_u32(&cur);
		address += sizeof(adrp);
	}
	uint32_t ldr = tsym_cursor_u32(&cur);
	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 ||
	    (ldr & ARM64_LDR_MASK) != ARM64_LDR_X17_X16)
		return false;

	// A signed 21-bit count of pages, with its two lowest bits stored apart.
	int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages -= (pages & 0x100000) * 2;
	uint64_t page = (address & ~(uint64_t)0xfff) + (uint64_t)(pages * 0x1000);
	*ret = (struct tsym_plt_jump){ false, page + (ldr >> 10 & 0xfff) * 8, cur.pos };
	return true;
}

const struct tsym_plt_decoder *tsym_plt_decoder_for(uint16_t machine)
{
	static const struct tsym_plt_decoder x86_64 = { 8, 16, R_X86_64_IRELATIVE, decode_x86_64 };
	static const struct tsym_plt_decoder arm64 = { 4, 24, R_AARCH64_IRELATIVE, decode_arm64 };
	return machine == EM_X86_64 ? &x86_64 : machine == EM_AARCH64 ? &arm64 : NULL;
}
