// What was mapped where. A core holds the first page of each binary, which tells which build it
// was.
#include "base/hash.h"
#include "objfile/borrowed.h"
#include "objfile/elf/core.h"

#define PAGE ((size_t)4096)
#define MOST_FILE_SEGMENTS 32

// One loaded binary, as its first page describes it.
struct head {
	struct tsym_build_id build_id;
	uint64_t hash;
	uint32_t hashed_size;
	size_t code_count;
	struct tsym_core_segment code[MOST_FILE_SEGMENTS];
};

static struct tsym_build_id read_build_id(struct tsym_elf_core *core, uint64_t address,
					  const struct tsym_core_segment *notes)
{
	char space[PAGE];
	struct tsym_span bytes =
		tsym_core_read(core, address, space, TSYM_MIN(notes->file_size, sizeof(space)));
	return tsym_build_id_in_notes(tsym_cursor_over(bytes, false), notes->alignment);
}

static bool read_head(struct tsym_elf_core *core, uint64_t address, struct head *head)
{
	char space[PAGE];
	struct tsym_span page = tsym_core_read(core, address, space, sizeof(space));
	*head = (struct head){ 0 };
	if (page.size < sizeof(Elf64_Ehdr) || !tsym_span_starts_with(page, ELFMAG) ||
	    space[EI_CLASS] != ELFCLASS64)
		return false;
	struct tsym_span headers =
		tsym_span_skip(page, tsym_load_u64(space + offsetof(Elf64_Ehdr, e_phoff), false));
	size_t count = tsym_load_u16(space + offsetof(Elf64_Ehdr, e_phnum), false);
	for (size_t i = 0; i < TSYM_MIN(count, MOST_FILE_SEGMENTS); i++) {
		struct tsym_core_segment segment =
			tsym_core_segment_parse(tsym_span_skip(headers, i * sizeof(Elf64_Phdr)));
		if (segment.type == PT_NOTE && !head->build_id.size && segment.offset < PAGE)
			head->build_id = read_build_id(core, address + segment.offset, &segment);
		if (segment.type == PT_LOAD && (segment.flags & PF_X))
			head->code[head->code_count++] = segment;
		if (segment.type == PT_LOAD && segment.offset == 0 && !(segment.flags & PF_W))
			head->hashed_size = (uint32_t)TSYM_MIN(segment.file_size, page.size);
	}
	head->hash = tsym_hash_bytes(tsym_span_head(page, head->hashed_size));
	return true;
}

// gcore leaves out the segments that it has no bytes of, and with them their permissions.
static bool is_code(const struct tsym_elf_core *core, const struct head *head,
		    const struct tsym_module_spec *spec)
{
	const struct tsym_core_segment *load = tsym_core_segment_at(core, spec->start);
	if (load)
		return load->flags & PF_X;
	for (size_t i = 0; i < head->code_count; i++) {
		if (head->code[i].offset < spec->offset + spec->size &&
		    spec->offset < head->code[i].offset + head->code[i].file_size)
			return true;
	}
	return false;
}

static struct tsym_error *add_files(struct tsym_elf_core *core, struct tsym_span note)
{
	struct tsym_cursor cur = tsym_cursor_over(note, false);
	uint64_t count = tsym_cursor_u64(&cur), page_size = tsym_cursor_u64(&cur);
	struct tsym_cursor ranges = cur;
	tsym_cursor_take_array(&cur, count, 3 * sizeof(uint64_t));

	struct head head = { 0 };
	struct tsym_span head_path = { 0 };
	for (uint64_t i = 0; i < count; i++) {
		struct tsym_span path = tsym_cursor_string(&cur);
		if (cur.failed)
			break;
		char *copy = tsym_arena_copy(&core->paths, path);
		TSYM_TRY_ALLOC(copy);
		struct tsym_module_spec spec = tsym_module_spec_from_path(copy);
		spec.start = tsym_cursor_u64(&ranges);
		spec.size = tsym_cursor_u64(&ranges) - spec.start;
		spec.offset = tsym_cursor_u64(&ranges) * page_size;

		// lld maps the first page of a small file several times.
		struct head next;
		bool is_same_file = tsym_span_equal(path, head_path);
		if (spec.offset == 0 && read_head(core, spec.start, &next))
			head = next;
		else if (!is_same_file)
			head = (struct head){ 0 };
		head_path = path;
		spec.build_id = head.build_id;
		spec.head_hash = head.hash;
		spec.head_size = head.hashed_size;
		struct tsym_mapping mapping = { spec, is_code(core, &head, &spec) };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&core->base.mappings, mapping));
	}
	return NULL;
}

struct tsym_error *tsym_core_add_mappings(struct tsym_elf_core *core, struct tsym_span note)
{
	TSYM_SCOPED(tsym_map) is_file = { 0 };
	TSYM_TRY(add_files(core, note));
	TSYM_FOR_EACH (mapping, &core->base.mappings)
		TSYM_TRY_ALLOC(tsym_map_put(&is_file, mapping->module.start, true));
	TSYM_FOR_EACH (load, &core->loads) {
		if (!(load->flags & PF_X) || tsym_map_get(&is_file, load->start) != TSYM_NO_ID ||
		    load->start >> 63) // the kernel's vsyscall page
			continue;
		struct tsym_module_spec spec = { TSYM_MODULE_ANONYMOUS, TSYM_ADDRESS_RUNTIME,
						 "//anon", .start = load->start,
						 .size = load->memory_size };
		struct head head;
		if (load->start == core->vdso && read_head(core, load->start, &head)) {
			spec.kind = TSYM_MODULE_VDSO;
			spec.address_kind = TSYM_ADDRESS_FILE_OFFSET;
			spec.path = "[vdso]";
			spec.build_id = head.build_id;
		}
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&core->base.mappings,
						(struct tsym_mapping){ spec, true }));
	}
	return NULL;
}
