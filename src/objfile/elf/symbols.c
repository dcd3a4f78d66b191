#include "objfile/elf/symbols.h"

#define VERSION_IS_HIDDEN 0x8000

static size_t symbol_size(const struct tsym_elf *elf)
{
	return elf->base.is_64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static struct tsym_elf_section *linked_section(const struct tsym_elf *elf,
					       const struct tsym_elf_section *section)
{
	bool valid = section && section->link && section->link < elf->sections.count;
	return valid ? &elf->sections.items[section->link] : NULL;
}

// Every offset into the result begins a string that ends within it.
static struct tsym_span whole_strings(struct tsym_span strings)
{
	const char *last = strings.size ? memrchr(strings.data, 0, strings.size) : NULL;
	return last ? tsym_span_between(strings.data, last + 1) : (struct tsym_span){ 0 };
}

struct tsym_error *tsym_elf_symbols_open(const struct tsym_elf *elf,
					 struct tsym_elf_section *section,
					 struct tsym_elf_symbols *ret)
{
	struct tsym_elf_symbols symbols = { elf };
	struct tsym_elf_section *names = linked_section(elf, section);
	if (section && section->type != SHT_NOBITS) {
		if ((section->type != SHT_SYMTAB && section->type != SHT_DYNSYM) || !names ||
		    names->type != SHT_STRTAB)
			return tsym_error_input("%s: %s: not a symbol table with names",
						elf->base.path, section->name);
		TSYM_TRY(tsym_elf_section_data(elf, section, &symbols.entries));
		TSYM_TRY(tsym_elf_section_data(elf, names, &symbols.names));
	}
	symbols.names = whole_strings(symbols.names);
	symbols.count = symbols.entries.size / symbol_size(elf);

	struct tsym_elf_section *wide = tsym_elf_find_section_of_type(elf, SHT_SYMTAB_SHNDX);
	if (linked_section(elf, wide) == section)
		symbols.wide_sections = tsym_elf_section_bytes(elf, wide);
	*ret = symbols;
	return NULL;
}

static uint32_t section_index(const struct tsym_elf_symbols *symbols, size_t index,
			      uint32_t section)
{
	if (section == SHN_XINDEX) {
		struct tsym_cursor cur = tsym_elf_cursor(symbols->elf, symbols->wide_sections);
		tsym_cursor_take_array(&cur, index, sizeof(uint32_t));
		section = tsym_cursor_u32(&cur);
	} else if (section >= SHN_LORESERVE) {
		return SHN_UNDEF;
	}
	return section < symbols->elf->sections.count ? section : SHN_UNDEF;
}

struct tsym_elf_symbol tsym_elf_symbol_at(const struct tsym_elf_symbols *symbols, size_t index)
{
	const struct tsym_elf *elf = symbols->elf;
	struct tsym_cursor cur = tsym_elf_cursor(elf, symbols->entries);
	tsym_cursor_take_array(&cur, index, symbol_size(elf));

	struct tsym_elf_symbol symbol = { 0 };
	uint32_t name = tsym_cursor_u32(&cur);
	if (!elf->base.is_64) {
		symbol.value = tsym_cursor_u32(&cur);
		symbol.size = tsym_cursor_u32(&cur);
	}
	uint8_t info = tsym_cursor_u8(&cur);
	tsym_cursor_u8(&cur); // visibility
	symbol.section = section_index(symbols, index, tsym_cursor_u16(&cur));
	if (elf->base.is_64) {
		symbol.value = tsym_cursor_u64(&cur);
		symbol.size = tsym_cursor_u64(&cur);
	}

	symbol.name = name && name < symbols->names.size ? symbols->names.data + name : "";
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	if (elf->type == ET_REL && symbol.section != SHN_UNDEF)
		symbol.value += elf->sections.items[symbol.section].address;
	return symbol;
}

struct tsym_error *tsym_elf_open_symbol_list(enum tsym_symbol_set set,
					     struct tsym_symbol_list *list)
{
	const struct tsym_elf *elf = (const struct tsym_elf *)list->file;
	uint32_t type = set == TSYM_ALL_SYMBOLS ? SHT_SYMTAB : SHT_DYNSYM;
	struct tsym_elf_symbols symbols;
	TSYM_TRY(tsym_elf_symbols_open(elf, tsym_elf_find_section_of_type(elf, type), &symbols));
	*list = (struct tsym_symbol_list){ list->file, symbols.count, symbols.entries,
					   symbols.names, symbols.wide_sections };
	if (type == SHT_DYNSYM)
		list->versions = tsym_elf_section_bytes(
			elf, tsym_elf_find_section_of_type(elf, SHT_GNU_versym));
	return NULL;
}

static enum tsym_symbol_type type_of(const struct tsym_elf_symbol *symbol)
{
	const char *name = symbol->name;
	if (symbol->type == STT_FILE)
		return TSYM_SYMBOL_SOURCE_FILE;
	if (symbol->section == SHN_UNDEF || symbol->type == STT_SECTION || symbol->type == STT_TLS)
		return TSYM_SYMBOL_IGNORED;
	if (symbol->type == STT_FUNC)
		return TSYM_SYMBOL_FUNCTION;
	if (symbol->type == STT_GNU_IFUNC)
		return TSYM_SYMBOL_RESOLVER;
	if (symbol->type == STT_OBJECT)
		return TSYM_SYMBOL_VARIABLE;
	// "$x" and "$d" mark code and data on ARM and RISC-V, and ".L" begins an assembler's
	// labels.
	bool is_mark = name[0] == '$' || (name[0] == '.' && name[1] == 'L');
	return is_mark ? TSYM_SYMBOL_IGNORED : TSYM_SYMBOL_LABEL;
}

struct tsym_symbol_entry tsym_elf_symbol_list_at(const struct tsym_symbol_list *list, size_t index)
{
	const struct tsym_elf *elf = (const struct tsym_elf *)list->file;
	struct tsym_elf_symbols symbols = { elf, list->entries, list->names, list->sections };
	struct tsym_elf_symbol symbol = tsym_elf_symbol_at(&symbols, index);
	struct tsym_symbol_entry entry = { symbol.name, symbol.value, symbol.size,
					   .type = type_of(&symbol) };
	if (entry.type != TSYM_SYMBOL_IGNORED && entry.type != TSYM_SYMBOL_SOURCE_FILE)
		entry.section = &elf->base.sections.items[symbol.section];
	if (symbol.binding != STB_LOCAL)
		entry.binding =
			symbol.binding == STB_WEAK ? TSYM_BINDING_WEAK : TSYM_BINDING_GLOBAL;
	if (elf->machine == EM_ARM && tsym_symbol_is_code(&entry))
		entry.address &= ~(uint64_t)1; // the Thumb bit

	struct tsym_cursor version = tsym_elf_cursor(elf, list->versions);
	tsym_cursor_take_array(&version, index, sizeof(uint16_t));
	entry.is_old_version = tsym_cursor_u16(&version) & VERSION_IS_HIDDEN;
	return entry;
}

static size_t relocation_size(const struct tsym_elf_relocations *relocations)
{
	return tsym_elf_address_size(relocations->symbols.elf) * (relocations->has_addends ? 3 : 2);
}

struct tsym_error *tsym_elf_relocations_open(const struct tsym_elf *elf,
					     struct tsym_elf_section *section,
					     struct tsym_elf_relocations *ret)
{
	struct tsym_elf_relocations relocations = { 0 };
	if (section && section->type != SHT_RELA && section->type != SHT_REL)
		section = NULL;
	TSYM_TRY(tsym_elf_symbols_open(elf, linked_section(elf, section), &relocations.symbols));
	TSYM_TRY(tsym_elf_section_data(elf, section, &relocations.entries));
	relocations.has_addends = section && section->type == SHT_RELA;
	relocations.count = relocations.entries.size / relocation_size(&relocations);
	*ret = relocations;
	return NULL;
}

struct tsym_elf_relocation tsym_elf_relocation_at(const struct tsym_elf_relocations *relocations,
						  size_t index)
{
	const struct tsym_elf *elf = relocations->symbols.elf;
	size_t word = tsym_elf_address_size(elf);
	struct tsym_cursor cur = tsym_elf_cursor(elf, relocations->entries);
	tsym_cursor_take_array(&cur, index, relocation_size(relocations));

	uint64_t offset = tsym_cursor_uint(&cur, word);
	uint64_t info = tsym_cursor_uint(&cur, word);
	uint64_t addend = relocations->has_addends ? tsym_cursor_uint(&cur, word) : 0;
	if (!elf->base.is_64)
		return (struct tsym_elf_relocation){ offset, ELF32_R_TYPE(info), ELF32_R_SYM(info),
						     (int32_t)addend };
	return (struct tsym_elf_relocation){ offset, ELF64_R_TYPE(info), ELF64_R_SYM(info),
					     (int64_t)addend };
}
