#include "objfile/elf/unpack.h"

#include <sys/mman.h>

#include "codec/inflate.h"
#include "objfile/elf/relocate.h"

#define COMPRESS_NONE 0
#define COMPRESS_ZSTD 2 // ELFCOMPRESS_ZSTD, which older headers lack
// Deflate cannot do better, and no real debug section comes near it with zstd.
#define MOST_COMPRESSION_RATIO 1032
#define ANY_RATIO_SIZE ((uint64_t)1 << 24)

struct packing {
	uint32_t method;
	uint64_t size; // once unpacked
	struct tsym_span bytes;
};

static struct packing packing_of(const struct tsym_elf *elf, const struct tsym_elf_section *section)
{
	struct tsym_span bytes = tsym_elf_section_bytes(elf, section);
	struct packing packing = { COMPRESS_NONE, bytes.size };
	struct tsym_cursor cur = tsym_elf_cursor(elf, bytes);
	if (section->flags & SHF_COMPRESSED) {
		packing.method = tsym_cursor_u32(&cur);
		tsym_cursor_take(&cur, elf->base.is_64 ? 4 : 0); // reserved
		packing.size = tsym_cursor_uint(&cur, tsym_elf_address_size(elf));
		tsym_cursor_take(&cur, tsym_elf_address_size(elf)); // alignment
	} else if (tsym_span_starts_with(tsym_span_of(section->name), ".zdebug_") &&
		   tsym_span_starts_with(bytes, "ZLIB")) {
		cur.big_endian = true;
		tsym_cursor_take(&cur, strlen("ZLIB"));
		packing.method = ELFCOMPRESS_ZLIB;
		packing.size = tsym_cursor_u64(&cur);
	}
	packing.bytes = tsym_cursor_span(&cur, tsym_cursor_left(&cur));
	return packing;
}

static struct tsym_error *fill(struct packing packing, void *out)
{
	if (packing.method == ELFCOMPRESS_ZLIB)
		return tsym_inflate_zlib(packing.bytes, out, packing.size);
	if (packing.method == COMPRESS_ZSTD)
		return tsym_inflate_zstd(packing.bytes, out, packing.size);
	if (packing.method != COMPRESS_NONE || packing.size != packing.bytes.size)
		return tsym_error_input("compression type %u is not supported", packing.method);
	memcpy(out, packing.bytes.data, packing.size);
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

static struct tsym_error *make_copy(const struct tsym_elf *elf,
				    const struct tsym_elf_section *section, struct packing packing,
				    struct tsym_contents *ret)
{
	if (packing.size > ANY_RATIO_SIZE &&
	    packing.size / MOST_COMPRESSION_RATIO > packing.bytes.size)
		return tsym_error_input("the compression header is damaged");

	int protection = PROT_READ | PROT_WRITE,
	    flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	char *copy = mmap(NULL, packing.size, protection, flags, -1, 0);
	TSYM_TRY_ALLOC(copy != MAP_FAILED);
	madvise(copy, packing.size, MADV_HUGEPAGE); // page faults would cost as much as inflating
	struct tsym_contents contents = { { copy, packing.size }, .is_copy = true };

	struct tsym_error *err = fill(packing, copy);
	tsym_mapped_file_release(&elf->base.file, packing.bytes);
	if (!err && needs_relocating(section))
		err = tsym_elf_relocate(elf, section, (uint8_t *)copy, packing.size);
	if (err)
		tsym_contents_deinit(&contents);
	else
		*ret = contents;
	return err;
}

struct tsym_error *tsym_elf_section_unpack(const struct tsym_elf *elf,
					   const struct tsym_elf_section *section,
					   struct tsym_contents *ret)
{
	if (section->type == SHT_NOBITS || section->size == 0) {
		*ret = (struct tsym_contents){ 0 };
		return NULL;
	}
	if (!tsym_elf_section_bytes(elf, section).size)
		return tsym_error_input("%s: %s: ends past the file", elf->base.path,
					section->name);

	struct packing packing = packing_of(elf, section);
	if (packing.size == 0 || !tsym_elf_section_is_packed(section)) {
		*ret = (struct tsym_contents){ tsym_span_head(packing.bytes, packing.size) };
		return NULL;
	}
	struct tsym_error *err = make_copy(elf, section, packing, ret);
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
		err = tsym_elf_section_unpack(elf, section, &section->contents);
	if (!err)
		*ret = section->contents.bytes;
	pthread_mutex_unlock(&section->lock);
	return err;
}
