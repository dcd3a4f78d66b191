// Makes a relocatable file (.o or .ko) look linked, as far as naming needs.
#pragma once

#include "objfile/elf/elf.h"

// Gives each section an address, and ties it to its relocations.
void tsym_elf_lay_out(struct tsym_elf *elf);

// Patches `data`, a copy of the contents of a debug section.
TSYM_CHECK struct tsym_error *tsym_elf_relocate(const struct tsym_elf *elf,
						const struct tsym_elf_section *section,
						uint8_t *data, size_t size);
