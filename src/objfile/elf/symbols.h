// The entries of symbol and relocation sections.
#pragma once

#include "objfile/elf/elf.h"

struct tsym_elf_symbol {
	const char *name; // never NULL; points into the file
	uint64_t value;	  // in a relocatable file, with its section's address added
	uint64_t size;
	uint32_t section; // an index; SHN_UNDEF also for an absolute or common symbol
	uint8_t type;	  // STT_
	uint8_t binding;  // STB_
};

struct tsym_elf_symbols {
	const struct tsym_elf *elf;
	struct tsym_span entries, names, wide_sections;
	size_t count;
};

// `section` is an SHT_SYMTAB or SHT_DYNSYM section. NULL gives no symbols.
TSYM_CHECK struct tsym_error *tsym_elf_symbols_open(const struct tsym_elf *elf,
						    struct tsym_elf_section *section,
						    struct tsym_elf_symbols *ret);
// An index past the end gives an undefined symbol with an empty name.
struct tsym_elf_symbol tsym_elf_symbol_at(const struct tsym_elf_symbols *symbols, size_t index);

// For struct tsym_objfile_format.
TSYM_CHECK struct tsym_error *tsym_elf_open_symbol_list(enum tsym_symbol_set set,
							struct tsym_symbol_list *list);
struct tsym_symbol_entry tsym_elf_symbol_list_at(const struct tsym_symbol_list *list, size_t index);

struct tsym_elf_relocation {
	uint64_t offset;
	uint32_t type, symbol;
	int64_t addend; // 0 in an SHT_REL section
};

struct tsym_elf_relocations {
	struct tsym_elf_symbols symbols; // the table that `symbol` indexes
	struct tsym_span entries;
	bool has_addends;
	size_t count;
};

// `section` is an SHT_RELA or SHT_REL section. NULL gives no relocations.
TSYM_CHECK struct tsym_error *tsym_elf_relocations_open(const struct tsym_elf *elf,
							struct tsym_elf_section *section,
							struct tsym_elf_relocations *ret);
// An index past the end gives zeros.
struct tsym_elf_relocation tsym_elf_relocation_at(const struct tsym_elf_relocations *relocations,
						  size_t index);
