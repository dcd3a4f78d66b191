// Says what the load commands mean, in the terms that all formats share.
#include "objfile/macho/macho.h"

#include "objfile/packing.h"

#define LARGEST_PAGE 0x4000
#define VM_PROT_WRITE 2
#define VM_PROT_EXECUTE 4

#define SECTION_TYPE 0xff
#define S_ZEROFILL 0x1
#define S_SYMBOL_STUBS 0x8
#define S_GB_ZEROFILL 0xc
#define S_THREAD_LOCAL_ZEROFILL 0x12
#define S_ATTR_PURE_INSTRUCTIONS 0x80000000
#define S_ATTR_SOME_INSTRUCTIONS 0x400

#define PLAIN_DWARF "__debug_"
#define PACKED_DWARF "__zdebug_" // Go's linker writes these

static const char *const dwarf_names[TSYM_DEBUG_SECTION_COUNT] = {
	[TSYM_DEBUG_INFO] = "info",	    [TSYM_DEBUG_STR] = "str",
	[TSYM_DEBUG_LINE] = "line",	    [TSYM_DEBUG_ABBREV] = "abbrev",
	[TSYM_DEBUG_RANGES] = "ranges",	    [TSYM_DEBUG_RNGLISTS] = "rnglists",
	[TSYM_DEBUG_ADDR] = "addr",	    [TSYM_DEBUG_STR_OFFSETS] = "str_offsets",
	[TSYM_DEBUG_LINE_STR] = "line_str", [TSYM_DEBUG_ARANGES] = "aranges",
};

static struct tsym_span take_name(struct tsym_cursor *cur)
{
	struct tsym_span field = tsym_cursor_span(cur, TSYM_MACHO_NAME_SIZE);
	return tsym_span_take_until(&field, '\0');
}

// Empty if it lies past the end of the file.
static struct tsym_span part_of(const struct tsym_macho *macho, uint64_t offset, uint64_t size)
{
	struct tsym_cursor cur = tsym_cursor_over(macho->base.bytes, false);
	tsym_cursor_seek(&cur, offset);
	return tsym_cursor_span(&cur, size);
}

static struct tsym_error *read_section(struct tsym_macho *macho, struct tsym_cursor *cur,
				       const struct tsym_segment *segment)
{
	size_t word = tsym_objfile_address_size(&macho->base);
	struct tsym_macho_section own = { 0 };
	struct tsym_span name = take_name(cur);
	if (name.size)
		memcpy(own.name, name.data, name.size);
	struct tsym_section section = { .is_loaded = !tsym_span_is(take_name(cur), "__DWARF") };
	section.address = tsym_cursor_uint(cur, word);
	section.size = tsym_cursor_uint(cur, word);
	uint32_t offset = tsym_cursor_u32(cur);
	tsym_cursor_take(cur, 12); // alignment and relocations
	uint32_t flags = tsym_cursor_u32(cur), type = flags & SECTION_TYPE;
	own.first_import = tsym_cursor_u32(cur);
	own.stub_size = tsym_cursor_u32(cur);
	tsym_cursor_take(cur, macho->base.is_64 ? 4 : 0);

	section.holds_stubs = type == S_SYMBOL_STUBS;
	section.is_code = section.is_loaded &&
			  (section.holds_stubs ||
			   (flags & (S_ATTR_PURE_INSTRUCTIONS | S_ATTR_SOME_INSTRUCTIONS)));
	section.is_writable = segment->is_writable;
	section.is_zeroed = type == S_ZEROFILL || type == S_GB_ZEROFILL ||
			    type == S_THREAD_LOCAL_ZEROFILL ||
			    (macho->is_dsym && section.is_loaded);
	section.is_packed = tsym_span_starts_with(name, PACKED_DWARF);
	if (!section.is_zeroed)
		section.bytes = part_of(macho, offset, section.size);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&macho->sections, own) &&
		       TSYM_VECTOR_PUSH(&macho->base.sections, section));
	return NULL;
}

static struct tsym_error *read_segment(struct tsym_macho *macho, struct tsym_cursor *cur)
{
	size_t word = tsym_objfile_address_size(&macho->base);
	struct tsym_span name = take_name(cur);
	struct tsym_segment segment = { .address = tsym_cursor_uint(cur, word),
					.alignment = LARGEST_PAGE };
	segment.memory_size = tsym_cursor_uint(cur, word);
	segment.offset = tsym_cursor_uint(cur, word);
	segment.file_size = tsym_cursor_uint(cur, word);
	tsym_cursor_u32(cur); // the most that it may be allowed
	uint32_t protection = tsym_cursor_u32(cur), count = tsym_cursor_u32(cur);
	tsym_cursor_u32(cur); // flags
	segment.is_writable = protection & VM_PROT_WRITE;
	segment.is_executable = protection & VM_PROT_EXECUTE;
	if (macho->is_dsym)
		segment.file_size = 0;

	if (tsym_span_is(name, "__TEXT"))
		macho->text_address = segment.address;
	if (protection && !tsym_span_is(name, "__DWARF"))
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&macho->base.segments, segment));
	for (uint32_t i = 0; i < count && !cur->failed; i++)
		TSYM_TRY(read_section(macho, cur, &segment));
	return NULL;
}

// Reads an offset and a count.
static struct tsym_span take_table(struct tsym_macho *macho, struct tsym_cursor *cur,
				   size_t item_size)
{
	uint32_t offset = tsym_cursor_u32(cur);
	uint64_t size = (uint64_t)tsym_cursor_u32(cur) * item_size;
	struct tsym_span table = part_of(macho, offset, size);
	macho->base.cut_short |= table.size != size;
	return table;
}

static struct tsym_error *read_command(struct tsym_macho *macho, struct tsym_macho_header *header)
{
	size_t start = header->commands.pos;
	uint32_t type;
	struct tsym_cursor cur;
	TSYM_TRY(tsym_macho_next_command(header, &type, &cur));
	if (type == (header->is_64 ? LC_SEGMENT_64 : LC_SEGMENT)) {
		TSYM_TRY(read_segment(macho, &cur));
	} else if (type == LC_SYMTAB) {
		macho->symbols = take_table(macho, &cur, header->is_64 ? 16 : 12);
		macho->names = take_table(macho, &cur, 1);
	} else if (type == LC_DYSYMTAB) {
		tsym_cursor_take_array(&cur, 12, sizeof(uint32_t)); // six other tables
		macho->imports = take_table(macho, &cur, sizeof(uint32_t));
	} else if (type == LC_FUNCTION_STARTS) {
		macho->function_starts = take_table(macho, &cur, 1);
	}
	macho->has_chained_fixups |= type == LC_DYLD_CHAINED_FIXUPS;
	return cur.failed ? tsym_error_input("offset %#zx: a load command is cut short", start)
			  : NULL;
}

// A name is cut to fit its field.
static const struct tsym_section *find_dwarf(const struct tsym_objfile *file, const char *prefix,
					     const char *name)
{
	size_t size = strlen(prefix);
	TSYM_FOR_EACH (section, &file->sections) {
		if (name && strncmp(section->name, prefix, size) == 0 &&
		    strncmp(section->name + size, name, TSYM_MACHO_NAME_SIZE - size) == 0)
			return section;
	}
	return NULL;
}

static void assign_roles(struct tsym_macho *macho)
{
	struct tsym_objfile *file = &macho->base;
	for (size_t i = 0; i < file->sections.count; i++)
		file->sections.items[i].name = macho->sections.items[i].name;
	for (size_t i = 0; i < TSYM_DEBUG_SECTION_COUNT; i++)
		file->dwarf[i] = find_dwarf(file, PLAIN_DWARF, dwarf_names[i])
					 ?: find_dwarf(file, PACKED_DWARF, dwarf_names[i]);
	file->roles[TSYM_SECTION_TEXT] = tsym_objfile_section_named(file, "__text");
	if (!macho->has_chained_fixups) // with those, the pointers to the table are encoded
		file->roles[TSYM_SECTION_GO_TABLE] =
			tsym_objfile_section_named(file, "__gopclntab");
}

// An image's load address is that of __TEXT, though a kernel has segments below it.
static void begin_at_text(struct tsym_macho *macho)
{
	size_t kept = 0;
	TSYM_FOR_EACH (segment, &macho->base.segments) {
		if (segment->address >= macho->text_address)
			macho->base.segments.items[kept++] = *segment;
	}
	macho->base.segments.count = kept;
}

// Early versions of dsymutil gave the sections that they left out no size.
static void restore_sizes(struct tsym_macho *macho)
{
	struct tsym_objfile *file = &macho->base;
	const struct tsym_section *text = file->roles[TSYM_SECTION_TEXT];
	if (!macho->is_dsym || !text || text->size)
		return;
	for (size_t i = 0; i + 1 < file->sections.count; i++) {
		struct tsym_section *section = &file->sections.items[i];
		if (section->is_zeroed && !section->size && section[1].address > section->address)
			section->size = section[1].address - section->address;
	}
}

static struct tsym_error *parse(struct tsym_objfile *file)
{
	struct tsym_macho *macho = (struct tsym_macho *)file;
	macho->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	struct tsym_macho_header header = { 0 };
	TSYM_TRY(tsym_macho_read_header(file->bytes, &header));
	file->arch = tsym_macho_arch(&header);
	file->is_64 = header.is_64;
	file->largest_page = LARGEST_PAGE;
	file->has_uuid = true;
	file->linker = TSYM_LINKER_KEEPS_SYMBOLS;
	macho->is_dsym = header.file_type == MH_DSYM;
	while (header.commands_left)
		TSYM_TRY(read_command(macho, &header));
	if (file->cut_short)
		return tsym_error_input("the file is cut short: its symbols end past its end");

	const char *last =
		macho->names.size ? memrchr(macho->names.data, 0, macho->names.size) : NULL;
	macho->names.size = last ? (size_t)(last + 1 - macho->names.data) : 0;
	begin_at_text(macho);
	assign_roles(macho);
	restore_sizes(macho);
	file->has_symbol_table = tsym_macho_has_local_symbols(macho);
	return NULL;
}

static void deinit(struct tsym_objfile *file)
{
	struct tsym_macho *macho = (struct tsym_macho *)file;
	TSYM_VECTOR_DEINIT(&macho->sections);
	TSYM_VECTOR_DEINIT(&macho->bounds);
}

// Only DWARF is ever packed, and that is read through unpack().
static struct tsym_error *data(const struct tsym_objfile *file, size_t index, struct tsym_span *ret)
{
	const struct tsym_section *section = &file->sections.items[index];
	if (!section->is_zeroed && section->bytes.size != section->size)
		return tsym_error_input("%s: %s: ends past the file", file->path, section->name);
	*ret = section->bytes;
	return NULL;
}

static struct tsym_error *unpack(const struct tsym_objfile *file, size_t index,
				 const struct tsym_inflation_watcher *watcher,
				 struct tsym_contents *ret)
{
	const struct tsym_section *section = &file->sections.items[index];
	struct tsym_span bytes = { 0 };
	TSYM_TRY(data(file, index, &bytes));
	struct tsym_packing packing = tsym_packing_of_zdebug(bytes);
	if (!section->is_packed || !packing.inflate) {
		*ret = (struct tsym_contents){ bytes };
		return NULL;
	}
	struct tsym_error *err =
		packing.size ? tsym_packing_copy(file, packing, watcher, ret) : NULL;
	return err ? tsym_error_wrap(err, "%s: %s", file->path, section->name) : NULL;
}

const struct tsym_objfile_format tsym_macho_format = {
	.recognises = tsym_macho_recognises,
	.size = sizeof(struct tsym_macho),
	.list_slices = tsym_macho_list_slices,
	.find_in_bundle = tsym_macho_find_in_bundle,
	.parse = parse,
	.deinit = deinit,
	.unpack = unpack,
	.data = data,
	.open_symbols = tsym_macho_open_symbols,
	.symbol_at = tsym_macho_symbol_at,
	.list_stubs = tsym_macho_list_stubs,
	.function_at = tsym_macho_function_at,
};
