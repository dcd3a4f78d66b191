#include "objfile/elf/notes.h"
#include "objfile/borrowed.h"

static void align_cursor(struct tsym_cursor *cur, size_t alignment)
{
	tsym_cursor_take(cur, -cur->pos & (alignment - 1));
}

bool tsym_next_note(struct tsym_cursor *notes, size_t alignment, struct tsym_note *ret)
{
	align_cursor(notes, alignment);
	uint32_t name_size = tsym_cursor_u32(notes);
	uint32_t contents_size = tsym_cursor_u32(notes);
	ret->type = tsym_cursor_u32(notes);
	ret->name = tsym_cursor_span(notes, name_size);
	align_cursor(notes, alignment);
	ret->contents = tsym_cursor_span(notes, contents_size);
	return !notes->failed;
}

struct tsym_build_id tsym_build_id_in_notes(struct tsym_cursor notes, uint64_t alignment)
{
	for (struct tsym_note note; tsym_next_note(&notes, alignment == 8 ? 8 : 4, &note);) {
		if (note.type == NT_GNU_BUILD_ID && tsym_span_equal(note.name, TSYM_SPAN("GNU\0")))
			return tsym_build_id_from_bytes(note.contents);
	}
	return (struct tsym_build_id){ 0 };
}

// Sections come first: a debug file's segments may not describe its own bytes.
static void read_build_id(struct tsym_elf *elf)
{
	TSYM_FOR_EACH (section, &elf->sections) {
		if (section->type != SHT_NOTE || elf->base.build_id.size)
			continue;
		struct tsym_span notes = tsym_elf_section_bytes(elf, section);
		elf->base.build_id =
			tsym_build_id_in_notes(tsym_elf_cursor(elf, notes), section->alignment);
	}
	TSYM_FOR_EACH (segment, &elf->segments) {
		if (segment->type != PT_NOTE || elf->base.build_id.size)
			continue;
		struct tsym_span notes = tsym_span_head(
			tsym_span_skip(elf->base.bytes, segment->offset), segment->file_size);
		elf->base.build_id =
			tsym_build_id_in_notes(tsym_elf_cursor(elf, notes), segment->alignment);
	}
}

// A link that cannot be read counts as absent.
static struct tsym_cursor link_cursor(const struct tsym_elf *elf, const char *name)
{
	struct tsym_span bytes = { 0 };
	tsym_error_destroy(tsym_elf_section_data(elf, tsym_elf_find_section(elf, name), &bytes));
	return tsym_elf_cursor(elf, bytes);
}

static void read_debug_link(struct tsym_elf *elf)
{
	struct tsym_cursor cur = link_cursor(elf, ".gnu_debuglink");
	struct tsym_span name = tsym_cursor_string(&cur);
	align_cursor(&cur, 4);
	elf->base.debug_link_crc = tsym_cursor_u32(&cur);
	elf->base.debug_link = !cur.failed && name.size ? name.data : NULL;
}

static void read_alt_link(struct tsym_elf *elf)
{
	struct tsym_cursor cur = link_cursor(elf, ".gnu_debugaltlink");
	struct tsym_span name = tsym_cursor_string(&cur);
	elf->base.alt_link = name.size ? name.data : NULL;
	elf->base.alt_build_id =
		tsym_build_id_from_bytes(tsym_cursor_span(&cur, tsym_cursor_left(&cur)));
}

// DWARF 5's form of the link. The supplementary file has the section too, and no build ID but the
// checksum in it.
static void read_supplementary_link(struct tsym_elf *elf)
{
	struct tsym_cursor cur = link_cursor(elf, ".debug_sup");
	tsym_cursor_u16(&cur); // version
	bool is_supplementary = tsym_cursor_u8(&cur);
	struct tsym_span name = tsym_cursor_string(&cur);
	struct tsym_span checksum = tsym_cursor_span(&cur, tsym_cursor_uleb(&cur));
	if (cur.failed)
		return;
	if (is_supplementary && !elf->base.build_id.size) {
		elf->base.build_id = tsym_build_id_from_bytes(checksum);
	} else if (!is_supplementary && name.size) {
		elf->base.alt_link = name.data;
		elf->base.alt_build_id = tsym_build_id_from_bytes(checksum);
	}
}

void tsym_elf_read_notes(struct tsym_elf *elf)
{
	read_build_id(elf);
	read_debug_link(elf);
	read_alt_link(elf);
	read_supplementary_link(elf);
}
