// Reads the headers, through libelf.
#include "objfile/elf/elf.h"

#include <errno.h>
#include <gelf.h>

#include "objfile/elf/notes.h"
#include "objfile/elf/relocate.h"
#include "objfile/elf/symbols.h"
#include "objfile/elf/unpack.h"

static struct tsym_error *read_segments(struct tsym_elf *elf, Elf *handle)
{
	size_t count = 0;
	if (elf_getphdrnum(handle, &count) != 0)
		return tsym_error_input("program headers: %s", elf_errmsg(-1));
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;
		if (!gelf_getphdr(handle, (int)i, &header))
			return tsym_error_input("program header %zu: %s", i, elf_errmsg(-1));
		struct tsym_elf_segment segment = {
			.type = header.p_type,
			.flags = header.p_flags,
			.offset = header.p_offset,
			.file_size = header.p_filesz,
			.address = header.p_vaddr,
			.memory_size = header.p_memsz,
			.alignment = header.p_align,
		};
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&elf->segments, segment));
	}
	return NULL;
}

static struct tsym_elf_section section_from(const GElf_Shdr *header, struct tsym_span names)
{
	struct tsym_cursor cur = tsym_cursor_over(names, false);
	tsym_cursor_seek(&cur, header->sh_name);
	const char *name = tsym_cursor_string(&cur).data;
	return (struct tsym_elf_section){
		.name = name ? name : "",
		.type = header->sh_type,
		.link = header->sh_link,
		.info = header->sh_info,
		.flags = header->sh_flags,
		.address = header->sh_addr,
		.offset = header->sh_offset,
		.size = header->sh_size,
		.alignment = header->sh_addralign,
		.entry_size = header->sh_entsize,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
}

static struct tsym_span section_names(const struct tsym_elf *elf, Elf *handle)
{
	size_t index;
	GElf_Shdr header;
	if (elf_getshdrstrndx(handle, &index) != 0 ||
	    !gelf_getshdr(elf_getscn(handle, index), &header))
		return (struct tsym_span){ 0 };
	return tsym_span_head(tsym_span_skip(elf->base.bytes, header.sh_offset), header.sh_size);
}

static struct tsym_error *read_sections(struct tsym_elf *elf, Elf *handle)
{
	size_t count = 0;
	if (elf_getshdrnum(handle, &count) != 0)
		return tsym_error_input("section headers: %s", elf_errmsg(-1));
	struct tsym_span names = section_names(elf, handle);
	for (size_t i = 0; i < count; i++) {
		GElf_Shdr header;
		if (!gelf_getshdr(elf_getscn(handle, i), &header))
			return tsym_error_input("section header %zu: %s", i, elf_errmsg(-1));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&elf->sections, section_from(&header, names)));
	}
	return NULL;
}

static struct tsym_error *read_headers(struct tsym_elf *elf, Elf *handle)
{
	GElf_Ehdr header;
	if (!handle || elf_kind(handle) != ELF_K_ELF || !gelf_getehdr(handle, &header))
		return tsym_error_input("the ELF header is damaged or cut short");
	elf->base.is_64 = header.e_ident[EI_CLASS] == ELFCLASS64;
	elf->base.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	elf->type = header.e_type;
	elf->machine = header.e_machine;
	elf->base.entry = header.e_entry;

	TSYM_TRY(read_segments(elf, handle));
	TSYM_TRY(read_sections(elf, handle));
	elf->base.cut_short = header.e_shoff != 0 && elf->sections.count == 0;
	return NULL;
}

static struct tsym_error *parse(struct tsym_objfile *file)
{
	struct tsym_elf *elf = (struct tsym_elf *)file;
	elf_version(EV_CURRENT);
	errno = 0;
	Elf *handle = elf_memory((char *)file->bytes.data, file->bytes.size);
	struct tsym_error *err = tsym_error_unless_no_memory(read_headers(elf, handle));
	elf_end(handle);
	TSYM_TRY(err);

	if (elf->type == ET_REL)
		tsym_elf_lay_out(elf);
	tsym_elf_read_notes(elf);
	return tsym_elf_describe(elf);
}

static void deinit(struct tsym_objfile *file)
{
	struct tsym_elf *elf = (struct tsym_elf *)file;
	TSYM_FOR_EACH (section, &elf->sections)
		tsym_contents_deinit(&section->contents);
	TSYM_VECTOR_DEINIT(&elf->sections);
	TSYM_VECTOR_DEINIT(&elf->segments);
}

static bool recognises(struct tsym_span head)
{
	return tsym_span_starts_with(head, ELFMAG);
}

static struct tsym_error *unpack(const struct tsym_objfile *file, size_t section,
				 const struct tsym_inflation_watcher *watcher,
				 struct tsym_contents *ret)
{
	const struct tsym_elf *elf = (const struct tsym_elf *)file;
	return tsym_elf_section_unpack(elf, &elf->sections.items[section], watcher, ret);
}

static struct tsym_error *data(const struct tsym_objfile *file, size_t section,
			       struct tsym_span *ret)
{
	const struct tsym_elf *elf = (const struct tsym_elf *)file;
	return tsym_elf_section_data(elf, &elf->sections.items[section], ret);
}

const struct tsym_objfile_format tsym_elf_format = {
	.recognises = recognises,
	.size = sizeof(struct tsym_elf),
	.parse = parse,
	.deinit = deinit,
	.unpack = unpack,
	.data = data,
	.open_symbols = tsym_elf_open_symbol_list,
	.symbol_at = tsym_elf_symbol_list_at,
	.list_stubs = tsym_elf_list_stubs,
};
