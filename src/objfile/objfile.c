// Opening a file through the back end that knows it, and the questions that all formats share.
#include <sys/mman.h>

#include "objfile/format.h"

static const struct tsym_objfile_format *const formats[] = { &tsym_elf_format, &tsym_macho_format };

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

bool tsym_objfile_may_have_uuid(struct tsym_span head)
{
	const struct tsym_objfile_format *format = format_of(head);
	return format && format->list_slices;
}

static struct tsym_error *parse(struct tsym_objfile *file, size_t slice)
{
	if (file->format->list_slices) {
		TSYM_TRY(file->format->list_slices(file->bytes, &file->slices));
		if (slice >= file->slices.count)
			return tsym_error_input("the file has changed while it was being read");
		file->bytes = file->slices.items[slice].bytes;
		file->build_id = file->slices.items[slice].build_id;
	}
	return file->format->parse(file);
}

// Takes over `mapped`, unless it fails before that.
static struct tsym_error *create(const char *name, struct tsym_span bytes, size_t slice,
				 struct tsym_mapped_file *mapped, struct tsym_objfile **ret)
{
	const struct tsym_objfile_format *format = format_of(bytes);
	if (!format)
		return tsym_error_input("%s: not an ELF file, nor a Mach-O file", name);
	TSYM_AUTO(tsym_objfile) file = calloc(1, format->size);
	TSYM_TRY_ALLOC(file);
	file->format = format;
	file->bytes = bytes;
	TSYM_SWAP(file->file, *mapped);
	TSYM_TRY_ALLOC(file->path = strdup(name));
	struct tsym_error *err = parse(file, slice);
	if (err)
		return tsym_error_wrap(err, "%s", name);
	*ret = TSYM_MOVE(file);
	return NULL;
}

static struct tsym_error *find_in_bundle(const char *path, char **ret)
{
	struct stat status;
	bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
	for (size_t i = 0; is_folder && !*ret && i < TSYM_COUNT_OF(formats); i++) {
		if (formats[i]->find_in_bundle)
			TSYM_TRY(formats[i]->find_in_bundle(path, ret));
	}
	return NULL;
}

struct tsym_error *tsym_objfile_open_slice(const char *path, size_t slice,
					   struct tsym_objfile **ret)
{
	TSYM_AUTO_FREE char *inner = NULL;
	TSYM_TRY(find_in_bundle(path, &inner));
	TSYM_SCOPED(tsym_mapped_file) mapped = { 0 };
	TSYM_TRY(tsym_file_map(inner ?: path, &mapped));
	return create(inner ?: path, mapped.bytes, slice, &mapped, ret);
}

struct tsym_error *tsym_objfile_open(const char *path, struct tsym_objfile **ret)
{
	return tsym_objfile_open_slice(path, 0, ret);
}

struct tsym_error *tsym_objfile_from_bytes(const char *name, struct tsym_span bytes,
					   struct tsym_objfile **ret)
{
	return create(name, bytes, 0, &(struct tsym_mapped_file){ 0 }, ret);
}

struct tsym_error *tsym_objfile_list_slices(const char *path, struct tsym_slices *slices)
{
	TSYM_SCOPED(tsym_mapped_file) mapped = { 0 };
	TSYM_TRY(tsym_file_map(path, &mapped));
	struct tsym_error *err =
		tsym_objfile_may_have_uuid(mapped.bytes)
			? format_of(mapped.bytes)->list_slices(mapped.bytes, slices)
			: NULL;
	TSYM_FOR_EACH (slice, slices)
		slice->bytes = (struct tsym_span){ 0 };
	return err ? tsym_error_wrap(err, "%s", path) : NULL;
}

// Linux has other names for two of them.
static const char *as_apple_spells(const char *arch)
{
	if (strcmp(arch, "aarch64") == 0)
		return "arm64";
	return strcmp(arch, "x86-64") == 0 || strcmp(arch, "amd64") == 0 ? "x86_64" : arch;
}

struct tsym_error *tsym_objfile_choose_slice(const struct tsym_objfile *file, const char *arch,
					     size_t *ret)
{
	*ret = 0;
	if (file->slices.count == 0 || (file->slices.count == 1 && !arch))
		return NULL;
	TSYM_SCOPED(tsym_buffer) names = { 0 };
	for (; *ret < file->slices.count; ++*ret) {
		if (arch && strcmp(file->slices.items[*ret].arch, as_apple_spells(arch)) == 0)
			return NULL;
		tsym_put_format(&names, "%s%s", *ret ? ", " : "", file->slices.items[*ret].arch);
	}
	TSYM_TRY_ALLOC(tsym_buffer_text(&names));
	if (arch)
		return tsym_error_usage("%s: has no code for %s, only for %s", file->path, arch,
					names.data);
	return tsym_error_advise(
		TSYM_REMEDY_CHOOSE_ARCH,
		tsym_error_usage("%s: a universal file, for %s", file->path, names.data));
}

void tsym_objfile_destroy(struct tsym_objfile *file)
{
	if (!file)
		return;
	file->format->deinit(file);
	TSYM_VECTOR_DEINIT(&file->sections);
	TSYM_VECTOR_DEINIT(&file->segments);
	TSYM_VECTOR_DEINIT(&file->slices);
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

struct tsym_error *tsym_objfile_function_at(const struct tsym_objfile *file, uint64_t address,
					    struct tsym_function_range *ret)
{
	return file->format->function_at ? file->format->function_at(file, address, ret) : NULL;
}

struct tsym_function_range tsym_objfile_extent(const struct tsym_objfile *file)
{
	struct tsym_function_range extent = { tsym_objfile_lowest_address(file) };
	extent.end = extent.start;
	TSYM_FOR_EACH (segment, &file->segments)
		extent.end = TSYM_MAX(extent.end, segment->address + segment->memory_size);
	return extent;
}

struct tsym_error *tsym_section_unpack(const struct tsym_objfile *file,
				       const struct tsym_section *section,
				       const struct tsym_inflation_watcher *watcher,
				       struct tsym_contents *ret)
{
	*ret = (struct tsym_contents){ 0 };
	return section ? file->format->unpack(file, (size_t)(section - file->sections.items),
					      watcher, ret)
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
