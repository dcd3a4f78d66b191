// Names such as "strlen@plt" for the stubs that calls to other libraries go through. A stub has no
// symbol: its instructions give the slot that it jumps through, and that slot's relocation a name.
#include "base/map.h"
#include "objfile/elf/plt_code.h"
#include "objfile/elf/symbols.h"

static const char *const relocation_names[] = { ".rela.plt", ".rela.iplt", ".rela.dyn" };

// From addresses to names.
struct name_index {
	struct tsym_map places;
	TSYM_VECTOR(const char *) names;
};

struct decoding {
	const struct tsym_elf *binary, *debug;
	const struct tsym_plt_decoder *decoder;
	struct tsym_elf_relocations lazy; // .rela.plt, which lazy stubs index
	struct name_index slots;
	struct name_index resolvers; // of indirect functions
	bool has_resolvers;
};

static const char *name_at(const struct name_index *index, uint64_t address)
{
	uint32_t place = tsym_map_get(&index->places, address);
	return place < index->names.count ? index->names.items[place] : NULL;
}

static bool set_name(struct name_index *index, uint64_t address, const char *name)
{
	return tsym_map_put(&index->places, address, (uint32_t)index->names.count) &&
	       TSYM_VECTOR_PUSH(&index->names, name);
}

static void decoding_deinit(struct decoding *decoding)
{
	tsym_map_deinit(&decoding->slots.places);
	tsym_map_deinit(&decoding->resolvers.places);
	TSYM_VECTOR_DEINIT(&decoding->slots.names);
	TSYM_VECTOR_DEINIT(&decoding->resolvers.names);
}

// "memcpy" is better than "__new_memcpy", and a global "strchr" than a weak "index".
static bool is_better_alias(struct tsym_elf_symbol symbol, const char *known)
{
	size_t underscores = strspn(symbol.name, "_"), known_underscores = strspn(known, "_");
	return underscores < known_underscores ||
	       (underscores == known_underscores && symbol.binding == STB_GLOBAL);
}

static struct tsym_error *add_resolvers(struct decoding *decoding, const struct tsym_elf *file,
					uint32_t table)
{
	struct tsym_elf_symbols symbols;
	TSYM_TRY(tsym_elf_symbols_open(file, tsym_elf_find_section_of_type(file, table), &symbols));
	for (size_t i = 0; i < symbols.count; i++) {
		struct tsym_elf_symbol symbol = tsym_elf_symbol_at(&symbols, i);
		if (symbol.type != STT_GNU_IFUNC)
			continue;
		const char *known = name_at(&decoding->resolvers, symbol.value);
		if (!known || is_better_alias(symbol, known))
			TSYM_TRY_ALLOC(set_name(&decoding->resolvers, symbol.value, symbol.name));
	}
	return NULL;
}

static struct tsym_error *find_resolvers(struct decoding *decoding)
{
	if (decoding->has_resolvers)
		return NULL;
	decoding->has_resolvers = true;
	TSYM_TRY(add_resolvers(decoding, decoding->binary, SHT_DYNSYM));
	return add_resolvers(decoding, decoding->debug ? decoding->debug : decoding->binary,
			     SHT_SYMTAB);
}

static struct tsym_error *add_slots(struct decoding *decoding,
				    const struct tsym_elf_relocations *relocations)
{
	for (size_t i = 0; i < relocations->count; i++) {
		struct tsym_elf_relocation relocation = tsym_elf_relocation_at(relocations, i);
		const char *name = NULL;
		if (relocation.type == decoding->decoder->irelative) {
			TSYM_TRY(find_resolvers(decoding));
			name = name_at(&decoding->resolvers, (uint64_t)relocation.addend);
		} else if (relocation.symbol) {
			name = tsym_elf_symbol_at(&relocations->symbols, relocation.symbol).name;
		}
		if (name && *name)
			TSYM_TRY_ALLOC(set_name(&decoding->slots, relocation.offset, name));
	}
	return NULL;
}

// Linkers differ in the size of a stub, and some state none, so every aligned place is tried.
static struct tsym_error *decode_section(const struct decoding *decoding,
					 const struct tsym_section *section,
					 struct tsym_stubs *stubs)
{
	const struct tsym_plt_decoder *decoder = decoding->decoder;
	struct tsym_span code = section->bytes;
	for (size_t offset = 0, next = 0; offset < code.size; offset += decoder->alignment) {
		uint64_t address = section->address + offset;
		struct tsym_plt_jump jump;
		if (offset < next || !decoder->decode(tsym_span_skip(code, offset), address, &jump))
			continue;
		next = offset + jump.size;
		struct tsym_stub *previous =
			stubs->list.count ? &stubs->list.items[stubs->list.count - 1] : NULL;
		if (previous && previous->start < address)
			previous->end = TSYM_MIN(previous->end, address);

		uint64_t slot = jump.slot_or_index;
		if (jump.is_indexed)
			slot = tsym_elf_relocation_at(&decoding->lazy, slot).offset;
		uint64_t end = address + TSYM_MIN(decoder->largest_stub, code.size - offset);
		const char *name = name_at(&decoding->slots, slot);
		if (name)
			TSYM_TRY(tsym_stubs_add(stubs, (struct tsym_stub){ address, end, name }, "",
						"@plt"));
	}
	return NULL;
}

struct tsym_error *tsym_elf_list_stubs(const struct tsym_objfile *binary,
				       const struct tsym_objfile *debug, struct tsym_stubs *stubs)
{
	const struct tsym_elf *elf = (const struct tsym_elf *)binary;
	TSYM_SCOPED(decoding)
	decoding = { elf, tsym_elf_of(debug), tsym_plt_decoder_for(elf->machine) };
	if (!decoding.decoder)
		return NULL;
	for (size_t i = 0; i < TSYM_COUNT_OF(relocation_names); i++) {
		struct tsym_elf_relocations relocations;
		TSYM_TRY(tsym_elf_relocations_open(
			elf, tsym_elf_find_section(elf, relocation_names[i]), &relocations));
		TSYM_TRY(add_slots(&decoding, &relocations));
		if (i == 0)
			decoding.lazy = relocations;
	}
	TSYM_FOR_EACH (section, &binary->sections) {
		if (section->holds_stubs)
			TSYM_TRY(decode_section(&decoding, section, stubs));
	}
	return NULL;
}
