#include "dwarf/cfi_file.h"

static void init_empty(struct tsym_cfi *cfi, const struct tsym_elf *elf, bool is_debug_frame)
{
	tsym_cfi_init(cfi, (struct tsym_cfi_section){ 0 }, is_debug_frame, elf->big_endian,
		      (uint8_t)tsym_elf_address_size(elf));
}

static struct tsym_cfi_section find_header(const struct tsym_elf *elf)
{
	const struct tsym_elf_segment *segment = tsym_elf_find_segment(elf, PT_GNU_EH_FRAME);
	if (!segment)
		return (struct tsym_cfi_section){ 0 };
	struct tsym_span rest = tsym_elf_bytes_at(elf, segment->address);
	return (struct tsym_cfi_section){ tsym_span_head(rest, segment->file_size),
					  segment->address };
}

struct tsym_error *tsym_cfi_open_eh_frame(struct tsym_cfi *cfi, const struct tsym_elf *elf)
{
	init_empty(cfi, elf, false);
	if (elf->type == ET_REL)
		return NULL; // its addresses are not filled in

	struct tsym_cfi_section header = find_header(elf);
	const struct tsym_elf_section *section = tsym_elf_find_section(elf, ".eh_frame");
	uint64_t address;
	if (section)
		cfi->frames = (struct tsym_cfi_section){ tsym_elf_section_bytes(elf, section),
							 section->address };
	else if (tsym_cfi_frames_address(cfi, header, &address))
		cfi->frames = (struct tsym_cfi_section){ tsym_elf_bytes_at(elf, address), address };
	return cfi->frames.bytes.size ? tsym_cfi_index(cfi, header) : NULL;
}

struct tsym_error *tsym_cfi_open_debug_frame(struct tsym_cfi *cfi, const struct tsym_elf *elf)
{
	init_empty(cfi, elf, true);
	TSYM_TRY(tsym_elf_section_data(elf, tsym_elf_find_section(elf, ".debug_frame"),
				       &cfi->frames.bytes));
	return tsym_cfi_index(cfi, (struct tsym_cfi_section){ 0 });
}
