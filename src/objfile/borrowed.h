// What the kernel and JIT compilers have borrowed from ELF for files of their own.
#pragma once

#include "objfile/objfile.h"

// The GNU build ID in a run of notes, such as /sys/kernel/notes. Unknown if there is none.
struct tsym_build_id tsym_build_id_in_notes(struct tsym_cursor notes, uint64_t alignment);
enum tsym_arch tsym_arch_of_machine_number(uint32_t machine);
