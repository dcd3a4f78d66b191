// Linux's cores, for the files of this folder that read them. Only 64-bit, little-endian ones.
#pragma once

#include <elf.h>

#include "objfile/core.h"

#define TSYM_CORE_BLOCK_SIZE ((size_t)16 << 10)

// A program header, of the core or of a file that is mapped in it.
struct tsym_core_segment {
	uint64_t start, memory_size;
	uint64_t offset, file_size;
	uint64_t alignment;
	uint32_t type, flags;
};

struct tsym_elf_core {
	struct tsym_core base;
	const struct tsym_input *input;
	struct tsym_error *read_error;
	TSYM_VECTOR(struct tsym_core_segment) loads; // by start
	struct tsym_arena paths;
	uint64_t vdso; // its address, or 0

	uint64_t words_left; // so that threads which share one huge stack cannot take forever
	uint64_t block_address;
	size_t block_size;
	char block[TSYM_CORE_BLOCK_SIZE];
};

struct tsym_core_segment tsym_core_segment_parse(struct tsym_span header);
// The load segment that has this address, or NULL.
const struct tsym_core_segment *tsym_core_segment_at(const struct tsym_elf_core *core,
						     uint64_t address);
// As much of the memory as one segment has in the file.
struct tsym_span tsym_core_read(struct tsym_elf_core *core, uint64_t address, char *space,
				size_t size);

// Adds the mappings of an NT_FILE note, which may be empty, and then those of other code.
TSYM_CHECK struct tsym_error *tsym_core_add_mappings(struct tsym_elf_core *core,
						     struct tsym_span note);
