// Says what ELF's headers mean, in the terms that all formats share.
#include "objfile/borrowed.h"
#include "objfile/elf/unpack.h"

#define X86_PAGE 0x1000
#define LARGEST_PAGE 0x10000

static const char *const dwarf_names[TSYM_DEBUG_SECTION_COUNT][2] = {
	[TSYM_DEBUG_INFO] = { ".debug_info", ".debug_info.dwo" },
	[TSYM_DEBUG_STR] = { ".debug_str", ".debug_str.dwo" },
	[TSYM_DEBUG_LINE] = { ".debug_line" },
	[TSYM_DEBUG_ABBREV] = { ".debug_abbrev", ".debug_abbrev.dwo" },
	[TSYM_DEBUG_RANGES] = { ".debug_ranges" },
	[TSYM_DEBUG_RNGLISTS] = { ".debug_rnglists", ".debug_rnglists.dwo" },
	[TSYM_DEBUG_ADDR] = { ".debug_addr" },
	[TSYM_DEBUG_STR_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo" },
	[TSYM_DEBUG_LINE_STR] = { ".debug_line_str" },
	[TSYM_DEBUG_ARANGES] = { ".debug_aranges" },
	[TSYM_DEBUG_CU_INDEX] = { NULL, ".debug_cu_index" },
};

enum tsym_arch tsym_arch_of_machine_number(uint32_t machine)
{
	if (machine == EM_X86_64)
		return TSYM_ARCH_X86_64;
	return machine == EM_AARCH64 ? TSYM_ARCH_ARM64 : TSYM_ARCH_OTHER;
}

static struct tsym_error *describe_segments(struct tsym_elf *elf)
{
	struct tsym_objfile *file = &elf->base;
	TSYM_FOR_EACH (header, &elf->segments) {
		struct tsym_segment segment = { header->offset,	     header->file_size,
						header->address,     header->memory_size,
						header->alignment,   header->flags & PF_W,
						header->flags & PF_X };
		if (header->type == PT_LOAD)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&file->segments, segment));
	}
	file->has_interpreter = tsym_elf_find_segment(elf, PT_INTERP);
	const struct tsym_elf_segment *index = tsym_elf_find_segment(elf, PT_GNU_EH_FRAME);
	if (index) {
		file->eh_frame_index = tsym_span_head(tsym_objfile_bytes_at(file, index->address),
						      index->file_size);
		file->eh_frame_index_address = index->address;
	}
	return NULL;
}

static bool is_plt(const char *name)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	for (size_t i = 0; i < TSYM_COUNT_OF(names); i++) {
		if (strcmp(name, names[i]) == 0)
			return true;
	}
	return false;
}

static struct tsym_error *describe_sections(struct tsym_elf *elf)
{
	TSYM_FOR_EACH (header, &elf->sections) {
		bool is_loaded = header->flags & SHF_ALLOC;
		struct tsym_section section = {
			.name = header->name,
			.address = header->address,
			.size = header->size,
			.bytes = tsym_elf_section_bytes(elf, header),
			.is_loaded = is_loaded,
			.is_code = is_loaded && (header->flags & SHF_EXECINSTR),
			.is_writable = header->flags & SHF_WRITE,
			.is_zeroed = header->type == SHT_NOBITS,
			.holds_stubs = elf->type != ET_REL && is_plt(header->name),
			.is_packed = tsym_elf_section_is_packed(header),
		};
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&elf->base.sections, section));
	}
	return NULL;
}

static const struct tsym_section *find(const struct tsym_elf *elf, const char *name)
{
	const struct tsym_elf_section *found = name ? tsym_elf_find_section(elf, name) : NULL;
	return found ? &elf->base.sections.items[found - elf->sections.items] : NULL;
}

// gcc gives each type unit of a .dwo file a section of the same name, ahead of the one with code.
static const struct tsym_section *find_last(const struct tsym_elf *elf, const char *name)
{
	const struct tsym_section *found = find(elf, name);
	for (size_t i = 0; found && i < elf->sections.count; i++) {
		const struct tsym_elf_section *section = &elf->sections.items[i];
		if (!(section->flags & SHF_GROUP) && strcmp(section->name, name) == 0)
			found = &elf->base.sections.items[i];
	}
	return found;
}

// In a PIE, an outside linker merges the table's section into a larger one.
static const struct tsym_section *find_go_table(const struct tsym_elf *elf)
{
	const struct tsym_section *table = find(elf, ".gopclntab");
	if (table || !find(elf, ".go.buildinfo"))
		return table;
	return find(elf, ".data.rel.ro.gopclntab") ?: find(elf, ".data.rel.ro");
}

static void assign_roles(struct tsym_elf *elf)
{
	struct tsym_objfile *file = &elf->base;
	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++) {
		file->dwarf[i] = find(elf, dwarf_names[i][0]);
		file->split_dwarf[i] = find_last(elf, dwarf_names[i][1]);
	}
	file->roles[TSYM_SECTION_TEXT] = find(elf, ".text");
	file->roles[TSYM_SECTION_EH_FRAME] = find(elf, ".eh_frame");
	file->roles[TSYM_SECTION_DEBUG_FRAME] = find(elf, ".debug_frame");
	file->roles[TSYM_SECTION_GO_TABLE] = find_go_table(elf);
	file->roles[TSYM_SECTION_MINI_DEBUG_INFO] = find(elf, ".gnu_debugdata");
}

static enum tsym_linker linker_of(const struct tsym_elf *elf)
{
	if (tsym_elf_find_section(elf, ".note.gnu.gold-version"))
		return TSYM_LINKER_KEEPS_RANGES;
	struct tsym_span comment =
		tsym_elf_section_bytes(elf, tsym_elf_find_section(elf, ".comment"));
	return tsym_span_find(comment, "Linker: ") || tsym_span_find(comment, "mold ")
		       ? TSYM_LINKER_KEEPS_SYMBOLS
		       : TSYM_LINKER_PLAIN;
}

struct tsym_error *tsym_elf_describe(struct tsym_elf *elf)
{
	struct tsym_objfile *file = &elf->base;
	bool is_x86 = elf->machine == EM_X86_64 || elf->machine == EM_386;
	file->arch = tsym_arch_of_machine_number(elf->machine);
	file->largest_page = is_x86 ? X86_PAGE : LARGEST_PAGE;
	file->is_relocatable = elf->type == ET_REL;
	file->has_symbol_table = tsym_elf_find_section_of_type(elf, SHT_SYMTAB);
	file->linker = linker_of(elf);
	TSYM_TRY(describe_segments(elf));
	TSYM_TRY(describe_sections(elf));
	assign_roles(elf);
	return NULL;
}
