#include "symbols/call_instruction.h"

#include "base/cursor.h"
#include "base/macros.h"

#define X86_CALL_RELATIVE 0xe8
#define X86_CALL_RELATIVE_SIZE 5
#define X86_GROUP_5 0xff // a call, if the next byte's register field is 2
#define X86_MODRM_RIP_RELATIVE 0x15

#define ARM64_SIZE 4
#define ARM64_BL_MASK 0xfc000000
#define ARM64_BL 0x94000000
#define ARM64_BLR_MASK 0xfffffc1f
#define ARM64_BLR 0xd63f0000
#define ARM64_BLRA_MASK 0xfefff800 // BLRAA, BLRAB, BLRAAZ and BLRABZ
#define ARM64_BLRA 0xd63f0800

// Whether these `size` bytes, at least two, are one call through a register or through memory.
static bool is_x86_indirect_call(const uint8_t *code, size_t size)
{
	unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
	if (code[0] != X86_GROUP_5 || operation != 2)
		return false;
	bool has_index_byte = mode != 3 && base == 4;
	if (has_index_byte && size > 2)
		base = code[2] & 7;
	size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
	return size == 2 + has_index_byte + displacement;
}

static struct tsym_call_instruction x86_64_call(const uint8_t *end, size_t room, uint64_t address)
{
	if (room >= X86_CALL_RELATIVE_SIZE) {
		uint64_t target = address + (uint64_t)(int32_t)tsym_load_u32(end - 4, false);
		if (end[-X86_CALL_RELATIVE_SIZE] == X86_CALL_RELATIVE)
			return (struct tsym_call_instruction){ TSYM_CALL_DIRECT, target };
		if (room >= 6 && end[-6] == X86_GROUP_5 && end[-5] == X86_MODRM_RIP_RELATIVE)
			return (struct tsym_call_instruction){ TSYM_CALL_SLOT, target };
	}
	for (size_t size = 2; size <= TSYM_MIN(room, TSYM_LONGEST_CALL); size++) {
		if (is_x86_indirect_call(end - size, size))
			return (struct tsym_call_instruction){ TSYM_CALL_INDIRECT };
	}
	return (struct tsym_call_instruction){ TSYM_CALL_NONE };
}

static struct tsym_call_instruction arm64_call(const uint8_t *end, size_t room, uint64_t address)
{
	if (room < ARM64_SIZE || address % ARM64_SIZE)
		return (struct tsym_call_instruction){ TSYM_CALL_NONE };
	uint32_t code = tsym_load_u32(end - ARM64_SIZE, false); // in either byte order
	if ((code & ARM64_BL_MASK) == ARM64_BL) {
		int64_t distance =
			(int32_t)(code << 6) >> 4; // a signed 26-bit count of instructions
		return (struct tsym_call_instruction){ TSYM_CALL_DIRECT,
						       address - ARM64_SIZE + (uint64_t)distance };
	}
	bool is_call =
		(code & ARM64_BLR_MASK) == ARM64_BLR || (code & ARM64_BLRA_MASK) == ARM64_BLRA;
	return (struct tsym_call_instruction){ is_call ? TSYM_CALL_INDIRECT : TSYM_CALL_NONE };
}

struct tsym_call_instruction tsym_call_before(enum tsym_arch arch, struct tsym_span before,
					      uint64_t address)
{
	if (before.size == 0 || (arch != TSYM_ARCH_X86_64 && arch != TSYM_ARCH_ARM64))
		return (struct tsym_call_instruction){ TSYM_CALL_NONE };
	const uint8_t *end = (const uint8_t *)before.data + before.size;
	return (arch == TSYM_ARCH_ARM64 ? arm64_call : x86_64_call)(end, before.size, address);
}
