#include "dwarf/cfi_file.h"

static void init_empty(struct tsym_cfi *cfi, const struct tsym_objfile *file, bool is_debug_frame)
{
	tsym_cfi_init(cfi, (struct tsym_cfi_section){ 0 }, is_debug_frame, file->big_endian,
		      (uint8_t)tsym_objfile_address_size(file));
}

struct tsym_error *tsym_cfi_open_eh_frame(struct tsym_cfi *cfi, const struct tsym_objfile *file)
{
	init_empty(cfi, file, false);
	if (file->is_relocatable)
		return NULL; // its addresses are not filled in

	struct tsym_cfi_section header = { file->eh_frame_index, file->eh_frame_index_address };
	const struct tsym_section *section = file->roles[TSYM_SECTION_EH_FRAME];
	uint64_t address;
	if (section)
		cfi->frames = (struct tsym_cfi_section){ section->bytes, section->address };
	else if (tsym_cfi_frames_address(cfi, header, &address))
		cfi->frames =
			(struct tsym_cfi_section){ tsym_objfile_bytes_at(file, address), address };
	return cfi->frames.bytes.size ? tsym_cfi_index(cfi, header) : NULL;
}

struct tsym_error *tsym_cfi_open_debug_frame(struct tsym_cfi *cfi, const struct tsym_objfile *file)
{
	init_empty(cfi, file, true);
	TSYM_TRY(
		tsym_section_data(file, file->roles[TSYM_SECTION_DEBUG_FRAME], &cfi->frames.bytes));
	return tsym_cfi_index(cfi, (struct tsym_cfi_section){ 0 });
}
