// What the unwinder knows about one architecture. Where a file has no call frame information, this
// makes up rows in the same form, so the walk itself has one way to step.
#pragma once

#include "dwarf/cfi_row.h"
#include "model/record.h"
#include "objfile/objfile.h"

#define TSYM_NO_COLUMN UINT8_MAX
#define TSYM_MOST_FRAME_SIZES 4

// An instruction in a file.
struct tsym_code_place {
	const struct tsym_objfile *file;
	uint64_t address; // a linked one
	bool in_plt;
};

// What the frame pointer's register holds at one instruction.
enum tsym_frame_pointer {
	TSYM_FP_OWN,	 // the address of this function's frame record
	TSYM_FP_CALLERS, // what the caller left in it
	TSYM_FP_FREE,	 // anything: the function has saved it, and has no frame record
};

// An instruction, and what a table says of it.
struct tsym_described_place {
	struct tsym_code_place place;
	const struct tsym_cfi_row *row;
	uint64_t function_start;
	bool is_return;
	bool is_go; // whose tables say nothing of the frame pointer
};

struct tsym_unwind_arch {
	enum tsym_arch kind;
	uint8_t pc, sp, fp;    // columns
	uint8_t link_register; // where a call leaves the return address, or TSYM_NO_COLUMN
	// For perf's number of a register. TSYM_NO_COLUMN if unwinding has no use for it.
	uint8_t (*column_of)(unsigned number);

	// A function that has set up its frame pointer.
	struct tsym_cfi_row framed;
	bool frame_pointer_gives_sp;
	// A function that has not touched the stack.
	struct tsym_cfi_row frameless;
	// The code that a signal handler returns to.
	struct tsym_cfi_row signal_return;
	bool (*is_signal_return)(struct tsym_code_place place);
	// The row for an interrupted instruction, if the code around it leaves no doubt.
	bool (*row_from_code)(struct tsym_code_place place, struct tsym_cfi_row *ret);
	// The same for JIT code, of which `code` is what follows the address. This and the next
	// may be NULL.
	bool (*row_from_jit_code)(struct tsym_span code, bool is_return, struct tsym_cfi_row *ret);
	// How far the frame pointer may lie above the stack pointer, by the function's first
	// instructions. Returns the number of guesses, which is at most TSYM_MOST_FRAME_SIZES.
	size_t (*frame_sizes)(struct tsym_span code, const struct tsym_cfi_row *row, uint64_t *ret);
	enum tsym_frame_pointer (*frame_pointer_at)(const struct tsym_described_place *at);
	// Whether this code has a loop that does nothing but one system call. That is how a C
	// library ends a thread, in the function that also calls main() or the thread's own
	// function.
	bool (*ends_thread)(struct tsym_span code);
};

extern const struct tsym_unwind_arch tsym_unwind_x86_64, tsym_unwind_arm64;

// Whether the code at `distance` bytes from `place` begins with `bytes`.
static inline bool tsym_code_matches(struct tsym_code_place place, int distance,
				     struct tsym_span bytes)
{
	struct tsym_span code =
		tsym_objfile_bytes_at(place.file, place.address + (uint64_t)distance);
	return tsym_span_equal(tsym_span_head(code, bytes.size), bytes);
}

static inline bool tsym_ends_thread(const struct tsym_unwind_arch *arch,
				    const struct tsym_objfile *file,
				    struct tsym_function_range function)
{
	const uint64_t largest = 4096;
	uint64_t size = function.end - function.start;
	return size <= largest &&
	       arch->ends_thread(tsym_span_head(tsym_objfile_bytes_at(file, function.start), size));
}

#define TSYM_CFA_IS(column, bytes)                                                                 \
	{                                                                                          \
		TSYM_CFI_IS_REGISTER, column, .offset = bytes                                      \
	}
#define TSYM_SAVED_AT(bytes)                                                                       \
	{                                                                                          \
		TSYM_CFI_AT_OFFSET, .offset = bytes                                                \
	}
