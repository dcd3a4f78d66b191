#include "dwarf/source.h"

// Below this, the system calls cost more than the pages are worth.
#define LARGE_INFO_SIZE ((size_t)2 << 20)
#define RELEASE_STEP ((size_t)1 << 20)
#define LEAST_BYTES_FOR_THREADS ((size_t)1 << 18)

struct loading {
	struct tsym_dwarf_source *source;
	const struct tsym_section *sections[TSYM_DEBUG_SECTION_COUNT]; // NULL if not wanted
	struct tsym_error_tally tallies[TSYM_DEBUG_SECTION_COUNT];
};

static struct tsym_error *load_section(void *context, size_t which)
{
	struct loading *loading = context;
	struct tsym_dwarf_source *source = loading->source;
	if (!loading->sections[which])
		return NULL;
	return tsym_error_tally_note(&loading->tallies[which],
				     tsym_section_unpack(source->objfile, loading->sections[which],
							 NULL, &source->contents[which]));
}

struct tsym_error *tsym_dwarf_source_load(struct tsym_dwarf_source *source, unsigned wanted,
					  struct tsym_pool *pool, struct tsym_error_tally *errors)
{
	wanted &= ~source->loaded;
	if (!wanted)
		return NULL;

	struct loading loading = { source };
	const struct tsym_section *const *sections =
		source->is_split ? source->objfile->split_dwarf : source->objfile->dwarf;
	uint64_t packed_bytes = 0;
	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++) {
		loading.sections[i] = wanted >> i & 1 ? sections[i] : NULL;
		if (loading.sections[i] && loading.sections[i]->is_packed)
			packed_bytes += loading.sections[i]->size;
	}
	struct tsym_error *err = tsym_pool_for(packed_bytes < LEAST_BYTES_FOR_THREADS ? NULL : pool,
					       TSYM_DEBUG_SECTION_COUNT, load_section, &loading);

	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++) {
		tsym_error_destroy(tsym_error_tally_note(errors, loading.tallies[i].first));
		source->file.sections[i] = source->contents[i].bytes;
		if (loading.sections[i] && source->contents[i].is_copy)
			source->inflated_bytes += source->contents[i].bytes.size;
	}
	source->file.big_endian = source->objfile->big_endian;
	source->loaded |= wanted;
	if (err)
		tsym_dwarf_source_unload(source);
	return err;
}

void tsym_dwarf_source_take_info(struct tsym_dwarf_source *source, struct tsym_contents *info)
{
	TSYM_SWAP(source->contents[TSYM_DEBUG_INFO], *info);
	source->file.sections[TSYM_DEBUG_INFO] = source->contents[TSYM_DEBUG_INFO].bytes;
	source->inflated_bytes += source->file.sections[TSYM_DEBUG_INFO].size;
	source->loaded |= 1u << TSYM_DEBUG_INFO;
}

struct tsym_error *tsym_dwarf_source_list_units(struct tsym_dwarf_source *source,
						struct tsym_error_tally *errors)
{
	struct tsym_dwarf_file *file = &source->file;
	uint64_t released = 0;
	for (uint64_t offset = 0; offset < file->sections[TSYM_DEBUG_INFO].size;) {
		TSYM_TRY(tsym_error_tally_note_in(errors, source->objfile->path,
						  tsym_dwarf_file_add_unit(file, &offset)));
		if (offset - released > RELEASE_STEP) {
			tsym_dwarf_source_done_with(source, released, offset);
			released = offset;
		}
	}
	return NULL;
}

void tsym_dwarf_source_done_with(const struct tsym_dwarf_source *source, uint64_t start,
				 uint64_t end)
{
	struct tsym_span info = source->file.sections[TSYM_DEBUG_INFO];
	if (info.size >= LARGE_INFO_SIZE)
		tsym_mapped_file_release(&source->objfile->file,
					 tsym_span_skip(tsym_span_head(info, end), start));
}

void tsym_dwarf_source_release_mapped(const struct tsym_dwarf_source *source)
{
	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++) {
		if (source->contents[i].bytes.size)
			tsym_mapped_file_release(&source->objfile->file, source->contents[i].bytes);
	}
}

void tsym_dwarf_source_unload(struct tsym_dwarf_source *source)
{
	tsym_dwarf_source_release_mapped(source);
	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++) {
		tsym_contents_deinit(&source->contents[i]);
		source->file.sections[i] = (struct tsym_span){ 0 };
	}
	source->loaded = 0;
}

void tsym_dwarf_source_deinit(struct tsym_dwarf_source *source)
{
	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++)
		tsym_contents_deinit(&source->contents[i]);
	tsym_dwarf_file_deinit(&source->file);
}
