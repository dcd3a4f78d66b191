// The answers of llvm-symbolizer, in its three styles.
#pragma once

#include "cli/compat/llvm_options.h"
#include "pipeline/batch.h"

enum tsym_llvm_verb { TSYM_LLVM_CODE, TSYM_LLVM_DATA, TSYM_LLVM_FRAME };

struct tsym_llvm_request {
	enum tsym_llvm_verb verb;
	const char *module; // as it was given
	const char *error;  // why that cannot be used, or NULL
	const char *symbol; // in place of an address, or NULL
	bool has_address;
	uint64_t address;
	const char *before,
		*after; // in JSON: the brackets and commas around the answers to arguments
};

// The names in `result` must be escaped for the style.
void tsym_put_llvm_answer(struct tsym_buffer *out, const struct tsym_llvm_options *options,
			  const struct tsym_llvm_request *request, struct tsym_batch_result result);
