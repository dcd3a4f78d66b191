// The copies that compressed and relocated sections need.
#pragma once

#include "objfile/elf/elf.h"

// Whether the contents need a copy.
bool tsym_elf_section_is_packed(const struct tsym_elf_section *section);

// As tsym_elf_section_data(), but a copy is the caller's, who can give its memory back early.
TSYM_CHECK struct tsym_error *tsym_elf_section_unpack(const struct tsym_elf *elf,
						      const struct tsym_elf_section *section,
						      const struct tsym_inflation_watcher *watcher,
						      struct tsym_contents *ret);
