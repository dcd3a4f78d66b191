#include "objfile/elf/plt_code.h"
#include "objfile/elf/symbols.h"

void tsym_linkage_deinit(struct tsym_linkage *linkage)
{
	tsym_map_deinit(&linkage->slots);
	TSYM_VECTOR_DEINIT(&linkage->imports);
}

// Naming reads the same tables, and reports their damage.
static struct tsym_error *ignore_damage(struct tsym_error *err)
{
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_error_destroy(err);
	return NULL;
}

static bool holds(const struct tsym_elf_section *section, uint64_t address)
{
	return section && address - section->address < section->size;
}

uint64_t tsym_slot_of_stub(const struct tsym_objfile *file, uint64_t address)
{
	const struct tsym_elf *elf = tsym_elf_of(file);
	const struct tsym_plt_decoder *decoder = elf ? tsym_plt_decoder_for(elf->machine) : NULL;
	struct tsym_plt_jump jump;
	if (!decoder || !decoder->decode(tsym_objfile_bytes_at(file, address), address, &jump) ||
	    jump.is_indexed)
		return 0;
	return jump.slot_or_index;
}

static struct tsym_link link_of(const struct tsym_elf *elf,
				const struct tsym_elf_relocations *relocations,
				struct tsym_elf_relocation relocation)
{
	if (relocation.symbol)
		return (struct tsym_link){
			tsym_elf_symbol_at(&relocations->symbols, relocation.symbol).name
		};
	return (struct tsym_link){ NULL, (uint64_t)relocation.addend,
				   relocation.type ==
					   tsym_plt_decoder_for(elf->machine)->irelative };
}

static struct tsym_error *add_slots(struct tsym_linkage *linkage, const struct tsym_elf *elf,
				    struct tsym_elf_section *section)
{
	struct tsym_elf_relocations relocations = { 0 };
	TSYM_TRY(ignore_damage(tsym_elf_relocations_open(elf, section, &relocations)));
	const struct tsym_elf_section *got = tsym_elf_find_section(elf, ".got"),
				      *plt_got = tsym_elf_find_section(elf, ".got.plt");
	for (size_t i = 0; i < relocations.count; i++) {
		struct tsym_elf_relocation relocation = tsym_elf_relocation_at(&relocations, i);
		if (!holds(got, relocation.offset) && !holds(plt_got, relocation.offset))
			continue;
		TSYM_TRY_ALLOC(tsym_map_put(&linkage->slots, relocation.offset,
					    (uint32_t)linkage->imports.count) &&
			       TSYM_VECTOR_PUSH(&linkage->imports,
						link_of(elf, &relocations, relocation)));
	}
	return NULL;
}

struct tsym_error *tsym_linkage_slot(struct tsym_linkage *linkage, const struct tsym_objfile *file,
				     uint64_t slot, struct tsym_link *ret)
{
	const struct tsym_elf *elf = tsym_elf_of(file);
	*ret = (struct tsym_link){ 0 };
	if (!elf)
		return NULL;
	if (!linkage->has_slots) {
		linkage->has_slots = true;
		TSYM_FOR_EACH (section, &elf->sections) {
			if (section->type == SHT_RELA && (section->flags & SHF_ALLOC))
				TSYM_TRY(add_slots(linkage, elf, section));
		}
	}
	uint32_t index = tsym_map_get(&linkage->slots, slot);
	if (index < linkage->imports.count)
		*ret = linkage->imports.items[index];
	// With packed relocations, or none, the file has the address in the slot itself.
	if (index == TSYM_NO_ID && holds(tsym_elf_find_section(elf, ".got"), slot)) {
		struct tsym_cursor cur =
			tsym_elf_cursor(elf, tsym_objfile_bytes_at(&elf->base, slot));
		ret->address = tsym_cursor_u64(&cur);
	}
	return NULL;
}

static struct tsym_error *open_exports(struct tsym_linkage *linkage, const struct tsym_elf *elf)
{
	linkage->has_exports = true;
	if (!elf)
		return NULL;
	const struct tsym_elf_section *hashes = tsym_elf_find_section_of_type(elf, SHT_GNU_HASH);
	linkage->hashes = tsym_elf_cursor(elf, tsym_elf_section_bytes(elf, hashes));
	return ignore_damage(
		tsym_symbol_list_open(&elf->base, TSYM_DYNAMIC_SYMBOLS, &linkage->exports));
}

// The symbols of a bucket of .gnu.hash lie together. Returns the first that can have `name`, and
// leaves `cur` at its hash, whose lowest bit marks the last of them. Returns 0 if there is none.
static uint32_t seek_bucket(struct tsym_cursor *cur, const char *name)
{
	uint32_t hash = 5381;
	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;
	uint32_t bucket_count = tsym_cursor_u32(cur), first_hashed = tsym_cursor_u32(cur);
	uint32_t filter_words = tsym_cursor_u32(cur);
	tsym_cursor_u32(cur); // the filter's shift
	tsym_cursor_take_array(cur, filter_words, sizeof(uint64_t));
	const uint8_t *buckets = tsym_cursor_take_array(cur, bucket_count, sizeof(uint32_t));
	if (!buckets || bucket_count == 0)
		return 0;
	uint32_t first =
		tsym_load_u32(buckets + hash % bucket_count * sizeof(uint32_t), cur->big_endian);
	tsym_cursor_take_array(cur, first - first_hashed, sizeof(uint32_t));
	return cur->failed ? 0 : first;
}

struct tsym_error *tsym_linkage_export(struct tsym_linkage *linkage,
				       const struct tsym_objfile *file, const char *name,
				       struct tsym_link *ret)
{
	if (!linkage->has_exports)
		TSYM_TRY(open_exports(linkage, tsym_elf_of(file)));
	*ret = (struct tsym_link){ 0 };
	struct tsym_cursor hashes = linkage->hashes;
	for (size_t i = hashes.size ? seek_bucket(&hashes, name) : 1;
	     i && i < linkage->exports.count; i++) {
		struct tsym_symbol_entry symbol = tsym_symbol_list_at(&linkage->exports, i);
		if (tsym_symbol_is_code(&symbol) && !symbol.is_old_version &&
		    strcmp(symbol.name, name) == 0)
			*ret = (struct tsym_link){ NULL, symbol.address,
						   symbol.type == TSYM_SYMBOL_RESOLVER };
		if (ret->address || (tsym_cursor_u32(&hashes) & 1))
			break;
	}
	return NULL;
}

bool tsym_needs_library(const struct tsym_objfile *file, const char *file_name)
{
	const struct tsym_elf *elf = tsym_elf_of(file);
	const struct tsym_elf_section *dynamic =
		elf ? tsym_elf_find_section_of_type(elf, SHT_DYNAMIC) : NULL;
	if (!dynamic || dynamic->link >= elf->sections.count)
		return false;
	struct tsym_span strings = tsym_elf_section_bytes(elf, &elf->sections.items[dynamic->link]);
	struct tsym_cursor cur = tsym_elf_cursor(elf, tsym_elf_section_bytes(elf, dynamic));
	for (uint64_t tag; (tag = tsym_cursor_u64(&cur)) != DT_NULL;) {
		struct tsym_span rest = tsym_span_skip(strings, tsym_cursor_u64(&cur));
		if (tag != DT_NEEDED)
			continue;
		struct tsym_span name = tsym_span_basename(tsym_span_take_until(&rest, '\0'));
		if (name.size &&
		    tsym_span_equal(tsym_span_head(tsym_span_of(file_name), name.size), name))
			return true;
	}
	return false;
}

bool tsym_has_dynamic_name(const struct tsym_objfile *file, const char *name)
{
	const struct tsym_section *names = tsym_objfile_section_named(file, ".dynstr");
	return names && tsym_span_find(names->bytes, name);
}

struct tsym_error *tsym_list_pointers(const struct tsym_objfile *file,
				      struct tsym_pointers *pointers)
{
	const struct tsym_elf *elf = tsym_elf_of(file);
	struct tsym_elf_relocations all = { 0 };
	if (elf)
		TSYM_TRY(tsym_elf_relocations_open(
			elf, tsym_elf_find_section_of_type(elf, SHT_RELA), &all));
	for (size_t i = 0; i < all.count; i++) {
		struct tsym_elf_relocation relocation = tsym_elf_relocation_at(&all, i);
		struct tsym_keyed pointer = { relocation.offset, (uint64_t)relocation.addend };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(pointers, pointer));
	}
	return NULL;
}

struct tsym_error *tsym_find_function_symbol(const struct tsym_objfile *file, const char *name,
					     struct tsym_function_range *ret)
{
	struct tsym_symbol_entry symbol;
	TSYM_TRY(ignore_damage(tsym_objfile_find_symbol(file, name, &symbol)));
	if (tsym_symbol_is_code(&symbol))
		*ret = (struct tsym_function_range){ symbol.address, symbol.address + symbol.size };
	return NULL;
}
