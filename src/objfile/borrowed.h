// What the kernel and JIT compilers have borrowed from ELF for files of their own.
#pragma once

#include "objfile/objfile.h"

struct tsym_note {
	uint32_t type;
	struct tsym_span name, contents; // the name has its NUL
};

// False at the end, and at a note that is cut short. `alignment` is 4 or 8.
bool tsym_next_note(struct tsym_cursor *notes, size_t alignment, struct tsym_note *ret);
// The GNU build ID in a run of notes, such as /sys/kernel/notes. Unknown if there is none.
struct tsym_build_id tsym_build_id_in_notes(struct tsym_cursor notes, uint64_t alignment);
enum tsym_arch tsym_arch_of_machine_number(uint32_t machine);
