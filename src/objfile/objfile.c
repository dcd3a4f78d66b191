// Opening a file through the back end that knows it, and the questions that all formats share.
#include <sys/mman.h>

#include "objfile/format.h"

static const struct tsym_objfile_format *const formats[] = { &tsym_elf_format };

static const struct tsym_objfile_format *format_of(struct tsym_span head)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(formats); i++) {
		if (formats[i]->recognises(head))
			return formats[i];
	}
	return NULL;
}

bool tsym_is_objfile(struct tsym_span head)
{
	return format_of(head) != NULL;
}

// Takes over `mapped`, unless it fails before that.
static struct tsym_error *create(const char *name, struct tsym_span bytes,
				 struct tsym_mapped_file *mapped, struct tsym_objfile **ret)
{
	const struct tsym_objfile_format *format = format_of(bytes);
	if (!format)
		return tsym_error_input("%s: not an ELF file", name);
	TSYM_AUTO(tsym_objfile) file = calloc(1, format->size);
	TSYM_TRY_ALLOC(file);
	file->format = format;
	file->bytes = bytes;
	TSYM_SWAP(file->file, *mapped);
	TSYM_TRY_ALLOC(file->path = strdup(name));
	struct tsym_error *err = format->parse(file);
	if (err)
		return tsym_error_wrap(err, "%s", name);
	*ret = TSYM_MOVE(file);
	return NULL;
}

struct tsym_error *tsym_objfile_open(const char *path, struct tsym_objfile **ret)
{
	TSYM_SCOPED(tsym_mapped_file) mapped = { 0 };
	TSYM_TRY(tsym_file_map(path, &mapped));
	return create(path, mapped.bytes, &mapped, ret);
}

struct tsym_error *tsym_objfile_from_bytes(const char *name, struct tsym_span bytes,
					   struct tsym_objfile **ret)
{
	return create(name, bytes, &(struct tsym_mapped_file){ 0 }, ret);
}

void tsym_objfile_destroy(struct tsym_objfile *file)
{
	if (!file)
		return;
	file->format->deinit(file);
	TSYM_VECTOR_DEINIT(&file->sections);
	TSYM_VECTOR_DEINIT(&file->segments);
	tsym_mapped_file_deinit(&file->file);
	free(file->path);
	free(file);
}

bool tsym_objfile_offset_to_address(const struct tsym_objfile *file, uint64_t offset, uint64_t *ret)
{
	TSYM_FOR_EACH (segment, &file->segments) {
		if (offset - segment->offset < segment->file_size) {
			*ret = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

static const struct tsym_segment *segment_at(const struct tsym_objfile *file, uint64_t address)
{
	TSYM_FOR_EACH (segment, &file->segments) {
		if (address - segment->address < segment->file_size)
			return segment;
	}
	return NULL;
}

struct tsym_span tsym_objfile_bytes_at(const struct tsym_objfile *file, uint64_t address)
{
	const struct tsym_segment *segment = segment_at(file, address);
	if (!segment)
		return (struct tsym_span){ 0 };
	struct tsym_span bytes =
		tsym_span_head(tsym_span_skip(file->bytes, segment->offset), segment->file_size);
	return tsym_span_skip(bytes, address - segment->address);
}

bool tsym_objfile_is_code(const struct tsym_objfile *file, uint64_t address)
{
	const struct tsym_segment *segment = segment_at(file, address);
	return segment && segment->is_executable;
}

uint64_t tsym_objfile_lowest_address(const struct tsym_objfile *file)
{
	uint64_t lowest = UINT64_MAX;
	TSYM_FOR_EACH (segment, &file->segments)
		lowest = TSYM_MIN(lowest, segment->address);
	return lowest == UINT64_MAX ? 0 : lowest;
}

const struct tsym_segment *tsym_objfile_mapped_code(const struct tsym_objfile *file,
						    uint64_t offset, uint64_t size)
{
	TSYM_FOR_EACH (segment, &file->segments) {
		bool overlaps = offset - segment->offset < segment->file_size ||
				segment->offset - offset < size;
		if (segment->is_executable && overlaps)
			return segment;
	}
	return NULL;
}

const struct tsym_section *tsym_objfile_section_named(const struct tsym_objfile *file,
						      const char *name)
{
	TSYM_FOR_EACH (section, &file->sections) {
		if (strcmp(section->name, name) == 0)
			return section;
	}
	return NULL;
}

const struct tsym_section *tsym_objfile_stubs_around(const struct tsym_objfile *file,
						     uint64_t address)
{
	TSYM_FOR_EACH (section, &file->sections) {
		if (section->holds_stubs && tsym_section_holds(section, address))
			return section;
	}
	return NULL;
}

struct tsym_error *tsym_section_unpack(const struct tsym_objfile *file,
				       const struct tsym_section *section,
				       struct tsym_contents *ret)
{
	*ret = (struct tsym_contents){ 0 };
	return section ? file->format->unpack(file, (size_t)(section - file->sections.items), ret)
		       : NULL;
}

struct tsym_error *tsym_section_data(const struct tsym_objfile *file,
				     const struct tsym_section *section, struct tsym_span *ret)
{
	*ret = (struct tsym_span){ 0 };
	return section ? file->format->data(file, (size_t)(section - file->sections.items), ret)
		       : NULL;
}

void tsym_contents_deinit(struct tsym_contents *contents)
{
	if (contents->is_copy)
		munmap((void *)contents->bytes.data, contents->bytes.size);
	*contents = (struct tsym_contents){ 0 };
}
