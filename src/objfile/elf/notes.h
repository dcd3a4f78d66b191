// What ties a file to others: its build ID, and its links to debug files.
#pragma once

#include "objfile/elf/elf.h"

// Fills in the build ID and the links while the file is being opened.
void tsym_elf_read_notes(struct tsym_elf *elf);
