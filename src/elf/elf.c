// Reads the headers, through libelf.
#include "elf/elf.h"

#include <errno.h>
#include <gelf.h>

#include "elf/notes.h"
#include "elf/relocate.h"
#include "elf/unpack.h"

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
	return tsym_span_head(tsym_span_skip(elf->bytes, header.sh_offset), header.sh_size);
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
	elf->is_64 = header.e_ident[EI_CLASS] == ELFCLASS64;
	elf->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	elf->type = header.e_type;
	elf->machine = header.e_machine;
	elf->entry = header.e_entry;

	TSYM_TRY(read_segments(elf, handle));
	TSYM_TRY(read_sections(elf, handle));
	elf->cut_short = header.e_shoff != 0 && elf->sections.count == 0;
	return NULL;
}

static struct tsym_error *parse(struct tsym_elf *elf, const char *name)
{
	elf->path = strdup(name);
	TSYM_TRY_ALLOC(elf->path);
	if (!tsym_span_starts_with(elf->bytes, ELFMAG))
		return tsym_error_input("%s: not an ELF file", name);

	elf_version(EV_CURRENT);
	errno = 0;
	Elf *handle = elf_memory((char *)elf->bytes.data, elf->bytes.size);
	struct tsym_error *err = tsym_error_unless_no_memory(read_headers(elf, handle));
	elf_end(handle);
	if (err)
		return tsym_error_wrap(err, "%s", name);

	if (elf->type == ET_REL)
		tsym_elf_lay_out(elf);
	tsym_elf_read_notes(elf);
	return NULL;
}

struct tsym_error *tsym_elf_open(const char *path, struct tsym_elf **ret)
{
	TSYM_AUTO(tsym_elf) elf = calloc(1, sizeof(*elf));
	TSYM_TRY_ALLOC(elf);
	TSYM_TRY(tsym_file_map(path, &elf->file));
	elf->bytes = elf->file.bytes;
	TSYM_TRY(parse(elf, path));
	*ret = TSYM_MOVE(elf);
	return NULL;
}

struct tsym_error *tsym_elf_from_bytes(const char *name, struct tsym_span bytes,
				       struct tsym_elf **ret)
{
	TSYM_AUTO(tsym_elf) elf = calloc(1, sizeof(*elf));
	TSYM_TRY_ALLOC(elf);
	elf->bytes = bytes;
	TSYM_TRY(parse(elf, name));
	*ret = TSYM_MOVE(elf);
	return NULL;
}

void tsym_elf_destroy(struct tsym_elf *elf)
{
	if (!elf)
		return;
	TSYM_FOR_EACH (section, &elf->sections)
		tsym_elf_contents_deinit(&section->contents);
	TSYM_VECTOR_DEINIT(&elf->sections);
	TSYM_VECTOR_DEINIT(&elf->segments);
	tsym_mapped_file_deinit(&elf->file);
	free(elf->path);
	free(elf);
}
