// Finding segments and sections.
#include "objfile/elf/elf.h"

const struct tsym_elf_segment *tsym_elf_find_segment(const struct tsym_elf *elf, uint32_t type)
{
	TSYM_FOR_EACH (segment, &elf->segments) {
		if (segment->type == type)
			return segment;
	}
	return NULL;
}

static bool has_name(const struct tsym_elf_section *section, const char *name)
{
	if (strncmp(section->name, ".zdebug_", strlen(".zdebug_")) == 0 && name[0] == '.' &&
	    strcmp(section->name + strlen(".z"), name + 1) == 0)
		return true;
	return strcmp(section->name, name) == 0;
}

struct tsym_elf_section *tsym_elf_find_section(const struct tsym_elf *elf, const char *name)
{
	// In an object file, type units come in groups, ahead of the section that holds the code's.
	struct tsym_elf_section *in_group = NULL;
	TSYM_FOR_EACH (section, &elf->sections) {
		if (!has_name(section, name))
			continue;
		if (!(section->flags & SHF_GROUP))
			return section;
		in_group = in_group ? in_group : section;
	}
	return in_group;
}

struct tsym_elf_section *tsym_elf_find_section_of_type(const struct tsym_elf *elf, uint32_t type)
{
	TSYM_FOR_EACH (section, &elf->sections) {
		if (section->type == type)
			return section;
	}
	return NULL;
}

struct tsym_span tsym_elf_section_bytes(const struct tsym_elf *elf,
					const struct tsym_elf_section *section)
{
	if (!section || section->type == SHT_NOBITS)
		return (struct tsym_span){ 0 };
	struct tsym_cursor cur = tsym_elf_cursor(elf, elf->base.bytes);
	tsym_cursor_seek(&cur, section->offset);
	return tsym_cursor_span(&cur, section->size);
}
