// The ELF back end's own view of a file, of either class and byte order.
#pragma once

#include <elf.h>
#include <pthread.h>

#include "objfile/format.h"

struct tsym_elf_segment {
	uint32_t type, flags; // PT_ and PF_ values
	uint64_t offset, file_size;
	uint64_t address, memory_size;
	uint64_t alignment;
};

struct tsym_elf_section {
	const char *name;
	uint32_t type, link, info;
	uint64_t flags;
	// A relocatable file has no addresses, so its sections are given some: code first, from 0,
	// as the kernel lays out a module. Its symbols and its DWARF follow them.
	uint64_t address;
	uint64_t offset, size; // in the file
	uint64_t alignment, entry_size;
	uint32_t relocations; // in a relocatable file, the section that patches this one, or 0

	pthread_mutex_t lock; // guards `contents`
	struct tsym_contents contents;
};

struct tsym_elf {
	struct tsym_objfile base;
	uint16_t type, machine;			       // ET_ and EM_ values
	TSYM_VECTOR(struct tsym_elf_segment) segments; // of every type
	TSYM_VECTOR(struct tsym_elf_section) sections; // by index, as those of `base` are
};

// NULL for a file of another format. Accepts NULL.
static inline const struct tsym_elf *tsym_elf_of(const struct tsym_objfile *file)
{
	return file && file->format == &tsym_elf_format ? (const struct tsym_elf *)file : NULL;
}

// Fills in `base` from the headers.
TSYM_CHECK struct tsym_error *tsym_elf_describe(struct tsym_elf *elf);
TSYM_CHECK struct tsym_error *tsym_elf_list_stubs(const struct tsym_objfile *binary,
						  const struct tsym_objfile *debug,
						  struct tsym_stubs *stubs);

// The first segment of this type, or NULL.
const struct tsym_elf_segment *tsym_elf_find_segment(const struct tsym_elf *elf, uint32_t type);

// The first such section, or NULL. ".debug_x" also finds ".zdebug_x". In a detached debug file,
// most sections are SHT_NOBITS.
struct tsym_elf_section *tsym_elf_find_section(const struct tsym_elf *elf, const char *name);
struct tsym_elf_section *tsym_elf_find_section_of_type(const struct tsym_elf *elf, uint32_t type);

// A section's contents, inflated on first use, and valid as long as the file. The debug sections of
// a relocatable file come relocated. A NULL or SHT_NOBITS section is empty.
TSYM_CHECK struct tsym_error *tsym_elf_section_data(const struct tsym_elf *elf,
						    struct tsym_elf_section *section,
						    struct tsym_span *ret);
// The bytes as the file holds them. Empty for SHT_NOBITS, and if they lie past the file's end.
struct tsym_span tsym_elf_section_bytes(const struct tsym_elf *elf,
					const struct tsym_elf_section *section);

static inline struct tsym_cursor tsym_elf_cursor(const struct tsym_elf *elf, struct tsym_span bytes)
{
	return tsym_cursor_over(bytes, elf->base.big_endian);
}

static inline size_t tsym_elf_address_size(const struct tsym_elf *elf)
{
	return elf->base.is_64 ? 8 : 4;
}
