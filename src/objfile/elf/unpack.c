#include "objfile/elf/unpack.h"

#include "codec/inflate.h"
#include "objfile/elf/relocate.h"
#include "objfile/packing.h"

#define COMPRESS_ZSTD 2 // ELFCOMPRESS_ZSTD, which older headers lack

static struct tsym_error *find_packing(const struct tsym_elf *elf,
				       const struct tsym_elf_section *section,
				       struct tsym_packing *ret)
{
	struct tsym_span bytes = tsym_elf_section_bytes(elf, section);
	if (!(section->flags & SHF_COMPRESSED)) {
		*ret = tsym_span_starts_with(tsym_span_of(section->name), ".zdebug_")
			       ? tsym_packing_of_zdebug(bytes)
			       : (struct tsym_packing){ NULL, bytes.size, bytes };
		return NULL;
	}
	struct tsym_cursor cur = tsym_elf_cursor(elf, bytes);
	uint32_t method = tsym_cursor_u32(&cur);
	tsym_cursor_take(&cur, elf->base.is_64 ? 4 : 0); // reserved
	uint64_t size = tsym_cursor_uint(&cur, tsym_elf_address_size(elf));
	tsym_cursor_take(&cur, tsym_elf_address_size(elf)); // alignment
	if (size && method != ELFCOMPRESS_ZLIB && method != COMPRESS_ZSTD)
		return tsym_error_input("compression type %u is not supported", method);
	*ret = (struct tsym_packing){ method == COMPRESS_ZSTD ? tsym_inflate_zstd
							      : tsym_inflate_zlib,
				      size, tsym_cursor_span(&cur, tsym_cursor_left(&cur)) };
	return NULL;
}

static bool needs_relocating(const struct tsym_elf_section *section)
{
	return section->relocations && !(section->flags & SHF_ALLOC);
}

bool tsym_elf_section_is_packed(const struct tsym_elf_section *section)
{
	return (section->flags & SHF_COMPRESSED) || needs_relocating(section) ||
	       tsym_span_starts_with(tsym_span_of(section->name), ".zdebug_");
}

static struct tsym_error *unpack(const struct tsym_elf *elf, const struct tsym_elf_section *section,
				 const struct tsym_inflation_watcher *watcher,
				 struct tsym_contents *ret)
{
	struct tsym_packing packing = { 0 };
	TSYM_TRY(find_packing(elf, section, &packing));
	if (packing.size == 0 || !tsym_elf_section_is_packed(section)) {
		*ret = (struct tsym_contents){ tsym_span_head(packing.bytes, packing.size) };
		return NULL;
	}
	TSYM_SCOPED(tsym_contents) copy = { 0 };
	TSYM_TRY(tsym_packing_copy(&elf->base, packing, needs_relocating(section) ? NULL : watcher,
				   &copy));
	if (needs_relocating(section))
		TSYM_TRY(tsym_elf_relocate(elf, section, (uint8_t *)copy.bytes.data, packing.size));
	*ret = copy;
	copy.is_copy = false;
	return NULL;
}

struct tsym_error *tsym_elf_section_unpack(const struct tsym_elf *elf,
					   const struct tsym_elf_section *section,
					   const struct tsym_inflation_watcher *watcher,
					   struct tsym_contents *ret)
{
	if (section->type == SHT_NOBITS || section->size == 0) {
		*ret = (struct tsym_contents){ 0 };
		return NULL;
	}
	if (!tsym_elf_section_bytes(elf, section).size)
		return tsym_error_input("%s: %s: ends past the file", elf->base.path,
					section->name);

	struct tsym_error *err = unpack(elf, section, watcher, ret);
	return err ? tsym_error_wrap(err, "%s: %s", elf->base.path, section->name) : NULL;
}

struct tsym_error *tsym_elf_section_data(const struct tsym_elf *elf,
					 struct tsym_elf_section *section, struct tsym_span *ret)
{
	if (!section) {
		*ret = (struct tsym_span){ 0 };
		return NULL;
	}
	struct tsym_error *err = NULL;
	pthread_mutex_lock(&section->lock);
	if (!section->contents.bytes.size)
		err = tsym_elf_section_unpack(elf, section, NULL, &section->contents);
	if (!err)
		*ret = section->contents.bytes;
	pthread_mutex_unlock(&section->lock);
	return err;
}
