#include "symbols/tables/wrappers.h"

#include "objfile/call_instruction.h"

#define LONGEST_WRAPPER 9
#define LANDING_PAD_SIZE 4

uint64_t tsym_wrapper_target(const struct tsym_objfile *binary, uint64_t start, uint64_t size)
{
	bool is_arm64 = binary->arch == TSYM_ARCH_ARM64;
	if (size > LONGEST_WRAPPER || binary->is_relocatable ||
	    (!is_arm64 && binary->arch != TSYM_ARCH_X86_64))
		return 0;
	struct tsym_span code = tsym_span_head(tsym_objfile_bytes_at(binary, start), size);
	const char *landing_pad =
		is_arm64 ? "\x5f\x24\x03\xd5" : "\xf3\x0f\x1e\xfa"; // bti c, endbr64
	size_t first = tsym_span_starts_with(code, landing_pad) ? LANDING_PAD_SIZE : 0, at = first;
	struct tsym_branch branch;
	if (!tsym_next_branch(is_arm64 ? TSYM_ARCH_ARM64 : TSYM_ARCH_X86_64, code, start, &at,
			      &branch))
		return 0;
	bool is_whole = branch.address == start + first && first + branch.size == size;
	return is_whole && branch.type == TSYM_BRANCH_JUMP && branch.to.kind == TSYM_CALL_DIRECT
		       ? branch.to.target
		       : 0;
}
