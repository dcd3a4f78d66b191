#include "objfile/call_instruction.h"

#include "base/cursor.h"
#include "base/macros.h"

#define X86_CALL_RELATIVE 0xe8
#define X86_CALL_RELATIVE_SIZE 5
#define X86_GROUP_5 0xff // a call, if the next byte's register field is 2
#define X86_MODRM_RIP_RELATIVE 0x15
#define X86_MODRM_JUMP_RIP_RELATIVE 0x25
#define X86_JUMP_RELATIVE 0xe9
#define X86_JUMP_SHORT 0xeb
#define X86_TWO_BYTES 0x0f
#define X86_LEA 0x8d
#define X86_SIGRETURN TSYM_SPAN("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05") // mov $15, %rax; syscall

#define ARM64_SIZE 4
#define ARM64_SIGRETURN TSYM_SPAN("\x68\x11\x80\xd2\x01\x00\x00\xd4") // mov x8, #139; svc #0
#define ARM64_BL_MASK 0xfc000000
#define ARM64_BL 0x94000000
#define ARM64_B 0x14000000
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

static struct tsym_call_instruction arm64_direct(uint32_t code, uint64_t address)
{
	int64_t distance = (int32_t)(code << 6) >> 4; // a signed 26-bit count of instructions
	return (struct tsym_call_instruction){ TSYM_CALL_DIRECT, address + (uint64_t)distance };
}

static struct tsym_call_instruction arm64_call(const uint8_t *end, size_t room, uint64_t address)
{
	if (room < ARM64_SIZE || address % ARM64_SIZE)
		return (struct tsym_call_instruction){ TSYM_CALL_NONE };
	uint32_t code = tsym_load_u32(end - ARM64_SIZE, false); // in either byte order
	if ((code & ARM64_BL_MASK) == ARM64_BL) {
		return arm64_direct(code, address - ARM64_SIZE);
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

struct tsym_call_instruction tsym_call_in_file(const struct tsym_objfile *file, uint64_t address)
{
	for (size_t size = TSYM_LONGEST_CALL; size > 0; size--) {
		struct tsym_span before = tsym_objfile_bytes_at(file, address - size);
		if (before.size < size)
			continue;
		struct tsym_call_instruction call =
			tsym_call_before(file->arch, tsym_span_head(before, size), address);
		if (call.kind != TSYM_CALL_DIRECT || tsym_objfile_is_code(file, call.target))
			return call;
	}
	return (struct tsym_call_instruction){ TSYM_CALL_NONE };
}

bool tsym_is_signal_return(const struct tsym_objfile *file, uint64_t address)
{
	struct tsym_span code = file->arch == TSYM_ARCH_ARM64 ? ARM64_SIGRETURN : X86_SIGRETURN;
	return tsym_span_equal(tsym_span_head(tsym_objfile_bytes_at(file, address), code.size),
			       code);
}

// For an instruction that ends in a distance of four bytes, or of one if it has two in all.
static bool set_relative(struct tsym_branch *branch, const uint8_t *code, size_t room, uint8_t size,
			 enum tsym_branch_type type, enum tsym_call_kind kind)
{
	if (size > room)
		return false;
	int64_t distance =
		size == 2 ? (int8_t)code[1] : (int32_t)tsym_load_u32(code + size - 4, false);
	branch->type = type;
	branch->size = size;
	branch->to =
		(struct tsym_call_instruction){ kind, branch->address + size + (uint64_t)distance };
	return true;
}

static bool x86_64_group_5(const uint8_t *code, size_t room, struct tsym_branch *ret)
{
	if (code[1] == X86_MODRM_RIP_RELATIVE)
		return set_relative(ret, code, room, 6, TSYM_BRANCH_CALL, TSYM_CALL_SLOT);
	if (code[1] == X86_MODRM_JUMP_RIP_RELATIVE)
		return set_relative(ret, code, room, 6, TSYM_BRANCH_JUMP, TSYM_CALL_SLOT);
	for (size_t size = 2; size <= TSYM_MIN(room, TSYM_LONGEST_CALL); size++) {
		if (is_x86_indirect_call(code, size)) {
			*ret = (struct tsym_branch){ TSYM_BRANCH_CALL,
						     (uint8_t)size,
						     ret->address,
						     { TSYM_CALL_INDIRECT } };
			return true;
		}
	}
	return false;
}

// `room` is at least two.
static bool x86_64_branch(const uint8_t *code, size_t room, struct tsym_branch *ret)
{
	switch (code[0]) {
	case X86_CALL_RELATIVE:
		return set_relative(ret, code, room, 5, TSYM_BRANCH_CALL, TSYM_CALL_DIRECT);
	case X86_JUMP_RELATIVE:
		return set_relative(ret, code, room, 5, TSYM_BRANCH_JUMP, TSYM_CALL_DIRECT);
	case X86_JUMP_SHORT:
		return set_relative(ret, code, room, 2, TSYM_BRANCH_JUMP, TSYM_CALL_DIRECT);
	case X86_TWO_BYTES: // conditional jumps
		return (code[1] & 0xf0) == 0x80 &&
		       set_relative(ret, code, room, 6, TSYM_BRANCH_JUMP, TSYM_CALL_DIRECT);
	case X86_LEA: // relative to the instruction pointer, into any register
		return (code[1] & 0xc7) == 0x05 &&
		       set_relative(ret, code, room, 6, TSYM_BRANCH_ADDRESS, TSYM_CALL_DIRECT);
	case X86_GROUP_5:
		return x86_64_group_5(code, room, ret);
	default:
		return false;
	}
}

static bool arm64_branch(const uint8_t *code, struct tsym_branch *ret)
{
	uint32_t word = tsym_load_u32(code, false);
	bool is_jump = (word & ARM64_BL_MASK) == ARM64_B;
	ret->type = is_jump ? TSYM_BRANCH_JUMP : TSYM_BRANCH_CALL;
	ret->size = ARM64_SIZE;
	ret->to = is_jump ? arm64_direct(word, ret->address)
			  : arm64_call(code + ARM64_SIZE, ARM64_SIZE, ret->address + ARM64_SIZE);
	return ret->to.kind != TSYM_CALL_NONE;
}

bool tsym_next_branch(enum tsym_arch arch, struct tsym_span code, uint64_t address, size_t *at,
		      struct tsym_branch *ret)
{
	const uint8_t *bytes = (const uint8_t *)code.data;
	bool is_arm64 = arch == TSYM_ARCH_ARM64;
	size_t stride = is_arm64 ? ARM64_SIZE : 1, shortest = is_arm64 ? ARM64_SIZE : 2;
	for (size_t i = *at; i + shortest <= code.size; i += stride) {
		ret->address = address + i;
		if (is_arm64 ? arm64_branch(bytes + i, ret)
			     : x86_64_branch(bytes + i, code.size - i, ret)) {
			*at = i + stride;
			return true;
		}
	}
	return false;
}
