#include "symbols/trust/witness.h"

#include "objfile/call_instruction.h"
#include "symbols/binary/layout.h"

#define FUNCTION_ALIGNMENT 16

struct tsym_tally tsym_hear_witnesses(const struct tsym_claim *claim)
{
	const struct tsym_objfile *file = claim->file;
	enum tsym_arch arch = file->arch;
	struct tsym_layout layout = tsym_layout_of(file, NULL, claim->spec);
	struct tsym_tally tally = { 0 };
	const struct tsym_witnesses *witnesses = claim->spec->witnesses;
	for (size_t i = 0; witnesses && i < witnesses->count && arch != TSYM_ARCH_OTHER; i++) {
		uint64_t address;
		struct tsym_span before = { 0 };
		if (tsym_layout_convert(&layout, claim->spec->address_kind, witnesses->addresses[i],
					&address))
			before = tsym_span_head(
				tsym_objfile_bytes_at(file, address - TSYM_LONGEST_CALL),
				TSYM_LONGEST_CALL);
		if (before.size < TSYM_LONGEST_CALL)
			continue;
		if (tsym_call_before(arch, before, address).kind != TSYM_CALL_NONE)
			tally.in_favour++;
		else if (address % FUNCTION_ALIGNMENT) // else it may be a pointer to a function
			tally.against++;
	}
	return tally;
}
