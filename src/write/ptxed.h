// The code of a process, as options of libipt's ptxed.
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "model/address_space.h"

enum tsym_ptxed_form {
	TSYM_PTXED_LINES,    // an option and its value on each line, quoted as for a shell
	TSYM_PTXED_ONE_LINE, // a space before each word, and no newline
	TSYM_PTXED_NULL,     // a NUL after each word
	TSYM_PTXED_JSON,
};

struct tsym_loaded_code {
	int32_t pid; // or TSYM_NO_PID
	const char *path;
	struct tsym_build_id build_id;
	struct tsym_region mapping;
	bool has_base;
	uint64_t base; // where the lowest load segment landed
};

void tsym_write_ptxed(struct tsym_buffer *out, const struct tsym_loaded_code *code,
		      enum tsym_ptxed_form form);
