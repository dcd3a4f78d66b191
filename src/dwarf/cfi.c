#include "dwarf/cfi.h"

#include "base/search.h"

// The low half of a pointer encoding is its form, and the high half what it is relative to.
enum {
	FORM_MASK = 0x0f,
	FORM_ADDRESS = 0x00,
	FORM_ULEB = 0x01,
	FORM_U16 = 0x02,
	FORM_U32 = 0x03,
	FORM_U64 = 0x04,
	FORM_SLEB = 0x09,
	FORM_S16 = 0x0a,
	FORM_S32 = 0x0b,
	FORM_S64 = 0x0c,
	BASE_MASK = 0xf0,
	BASE_NONE = 0x00,
	BASE_OWN_PLACE = 0x10,
	BASE_SECTION = 0x30,
};

#define HEADER_VERSION 1
#define SORTED_ENCODING (BASE_SECTION | FORM_S32) // the one that linkers use in .eh_frame_hdr
#define SORTED_ENTRY_SIZE 8
#define WIDE_LENGTH UINT32_MAX
#define LONGEST_AUGMENTATION 16

static uint64_t take_number(struct tsym_cursor *cur, uint8_t encoding, uint8_t address_size)
{
	switch (encoding & FORM_MASK) {
	case FORM_ADDRESS:
		return tsym_cursor_uint(cur, address_size);
	case FORM_ULEB:
		return tsym_cursor_uleb(cur);
	case FORM_SLEB:
		return (uint64_t)tsym_cursor_sleb(cur);
	case FORM_U16:
		return tsym_cursor_u16(cur);
	case FORM_S16:
		return (uint64_t)(int16_t)tsym_cursor_u16(cur);
	case FORM_U32:
		return tsym_cursor_u32(cur);
	case FORM_S32:
		return (uint64_t)(int32_t)tsym_cursor_u32(cur);
	case FORM_U64:
	case FORM_S64:
		return tsym_cursor_u64(cur);
	default:
		cur->failed = true;
		return 0;
	}
}

static uint64_t take_pointer_in(const struct tsym_cfi *cfi, struct tsym_cfi_section section,
				struct tsym_cursor *cur, uint8_t encoding)
{
	uint64_t place = (uintptr_t)cur->data + cur->pos - (uintptr_t)section.bytes.data;
	uint64_t value = take_number(cur, encoding, cfi->address_size);
	if ((encoding & BASE_MASK) == BASE_OWN_PLACE)
		value += section.address + place;
	else if ((encoding & BASE_MASK) != BASE_NONE)
		cur->failed = true;
	return cfi->address_size == sizeof(uint32_t) ? (uint32_t)value : value;
}

uint64_t tsym_cfi_take_pointer(const struct tsym_cfi *cfi, struct tsym_cursor *cur,
			       uint8_t encoding)
{
	return take_pointer_in(cfi, cfi->frames, cur, encoding);
}

// A CIE, which holds what functions share, or an FDE, which describes one.
struct entry {
	struct tsym_cursor body;
	bool is_cie;
	uint64_t cie_offset;
	uint64_t next_offset;
};

static bool read_entry(const struct tsym_cfi *cfi, uint64_t offset, struct entry *ret)
{
	struct tsym_cursor cur = tsym_cursor_over(cfi->frames.bytes, cfi->big_endian);
	tsym_cursor_seek(&cur, offset);
	uint64_t length = tsym_cursor_u32(&cur);
	bool is_wide = length == WIDE_LENGTH;
	if (is_wide)
		length = tsym_cursor_u64(&cur);
	uint64_t id_offset = cur.pos;
	ret->body = tsym_cursor_over(tsym_cursor_span(&cur, length), cfi->big_endian);
	ret->next_offset = cur.pos;

	is_wide &= cfi->is_debug_frame;
	uint64_t id = is_wide ? tsym_cursor_u64(&ret->body) : tsym_cursor_u32(&ret->body);
	ret->is_cie = cfi->is_debug_frame ? id == (is_wide ? UINT64_MAX : UINT32_MAX) : id == 0;
	ret->cie_offset = cfi->is_debug_frame ? id : id_offset - id;
	return !ret->body.failed;
}

// After "z", each letter says what the next item of `data` is.
static bool read_augmentation(const struct tsym_cfi *cfi, struct tsym_span letters,
			      struct tsym_cursor data, struct tsym_cfi_function *function)
{
	for (size_t i = 0; i < letters.size && !function->has_unknown_augmentation; i++) {
		char letter = letters.data[i];
		if (letter == 'R')
			function->pointer_encoding = tsym_cursor_u8(&data);
		else if (letter == 'S')
			function->is_signal_frame = true;
		else if (letter == 'L') // how the exception table's address is encoded
			tsym_cursor_u8(&data);
		else if (letter == 'P') // the personality routine
			take_number(&data, tsym_cursor_u8(&data), cfi->address_size);
		else if (letter != 'B' && letter != 'G') // arm64's signing key, and tagged stack
			function->has_unknown_augmentation = true;
	}
	return !data.failed;
}

static bool read_cie(const struct tsym_cfi *cfi, uint64_t offset, struct tsym_cfi_function *ret)
{
	struct entry cie;
	if (!read_entry(cfi, offset, &cie) || !cie.is_cie)
		return false;
	struct tsym_cursor *cur = &cie.body;
	uint8_t version = tsym_cursor_u8(cur);
	struct tsym_cursor name = *cur;
	name.size = TSYM_MIN(name.size, name.pos + LONGEST_AUGMENTATION);
	struct tsym_span letters = tsym_cursor_string(&name);
	tsym_cursor_take(cur, letters.size + 1);
	if (name.failed || version < 1 || version > 4)
		return false;
	if (version == 4 && (tsym_cursor_u8(cur) != cfi->address_size || tsym_cursor_u8(cur) != 0))
		return false;

	*ret = (struct tsym_cfi_function){ .code_unit = tsym_cursor_uleb(cur) };
	ret->data_unit = tsym_cursor_sleb(cur);
	ret->return_column = version == 1 ? tsym_cursor_u8(cur) : tsym_cursor_uleb(cur);
	ret->has_augmentation_data = tsym_span_take_prefix(&letters, "z");
	struct tsym_span data =
		tsym_cursor_span(cur, ret->has_augmentation_data ? tsym_cursor_uleb(cur) : 0);
	ret->shared_program = tsym_cursor_span(cur, tsym_cursor_left(cur));
	return !cur->failed &&
	       read_augmentation(cfi, letters, tsym_cursor_over(data, cfi->big_endian), ret);
}

// `function` holds what the CIE says.
static bool read_fde(const struct tsym_cfi *cfi, struct tsym_cursor body,
		     struct tsym_cfi_function *function)
{
	function->start = tsym_cfi_take_pointer(cfi, &body, function->pointer_encoding);
	function->end =
		function->start + take_number(&body, function->pointer_encoding, cfi->address_size);
	if (function->has_augmentation_data)
		tsym_cursor_take(&body, tsym_cursor_uleb(&body));
	function->own_program = tsym_cursor_span(&body, tsym_cursor_left(&body));
	// The linker gives the functions that it discards the address 0, or all ones.
	return !body.failed && function->start && function->start < function->end;
}

static struct tsym_error *build_index(struct tsym_cfi *cfi)
{
	struct tsym_cfi_function function;
	uint64_t known_cie = 0;
	bool has_cie = false;
	struct entry entry;
	for (uint64_t offset = 0; read_entry(cfi, offset, &entry); offset = entry.next_offset) {
		if (entry.is_cie)
			continue;
		if (!has_cie || entry.cie_offset != known_cie)
			has_cie = read_cie(cfi, entry.cie_offset, &function);
		known_cie = entry.cie_offset;
		if (has_cie && read_fde(cfi, entry.body, &function))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(
				&cfi->index, (struct tsym_keyed){ function.start, offset }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(cfi->index.items, cfi->index.count));
	return NULL;
}

struct header {
	bool has_frames_address;
	uint64_t frames_address;
	struct tsym_span sorted; // empty if it has no table that can be searched
};

static struct header read_header(const struct tsym_cfi *cfi, struct tsym_cfi_section section)
{
	struct tsym_cursor cur = tsym_cursor_over(section.bytes, cfi->big_endian);
	if (tsym_cursor_u8(&cur) != HEADER_VERSION)
		return (struct header){ 0 };
	uint8_t address_encoding = tsym_cursor_u8(&cur);
	uint8_t count_encoding = tsym_cursor_u8(&cur);
	uint8_t table_encoding = tsym_cursor_u8(&cur);

	struct header header = { 0 };
	header.frames_address = take_pointer_in(cfi, section, &cur, address_encoding);
	header.has_frames_address = !cur.failed;
	uint64_t count = take_pointer_in(cfi, section, &cur, count_encoding);
	const char *table = (const char *)tsym_cursor_take_array(&cur, count, SORTED_ENTRY_SIZE);
	if (table && table_encoding == SORTED_ENCODING)
		header.sorted = (struct tsym_span){ table, count * SORTED_ENTRY_SIZE };
	return header;
}

bool tsym_cfi_frames_address(const struct tsym_cfi *cfi, struct tsym_cfi_section header,
			     uint64_t *ret)
{
	struct header fields = read_header(cfi, header);
	*ret = fields.frames_address;
	return fields.has_frames_address;
}

struct tsym_error *tsym_cfi_index(struct tsym_cfi *cfi, struct tsym_cfi_section header)
{
	cfi->sorted = (struct tsym_cfi_section){ read_header(cfi, header).sorted, header.address };
	return cfi->sorted.bytes.size ? NULL : build_index(cfi);
}

void tsym_cfi_deinit(struct tsym_cfi *cfi)
{
	TSYM_VECTOR_DEINIT(&cfi->index);
	*cfi = (struct tsym_cfi){ 0 };
}

// A function's start, and the offset of its FDE.
static struct tsym_keyed sorted_entry(const struct tsym_cfi *cfi, size_t index)
{
	if (cfi->index.count)
		return cfi->index.items[index];
	const char *entry = cfi->sorted.bytes.data + index * SORTED_ENTRY_SIZE;
	int32_t start = (int32_t)tsym_load_u32(entry, cfi->big_endian);
	int32_t fde = (int32_t)tsym_load_u32(entry + sizeof(start), cfi->big_endian);
	return (struct tsym_keyed){ cfi->sorted.address + (uint64_t)start,
				    cfi->sorted.address + (uint64_t)fde - cfi->frames.address };
}

bool tsym_cfi_find(const struct tsym_cfi *cfi, uint64_t address, struct tsym_cfi_function *ret)
{
	size_t low = TSYM_PARTITION_POINT(
		i, cfi->index.count + cfi->sorted.bytes.size / SORTED_ENTRY_SIZE,
		sorted_entry(cfi, i).key <= address);
	struct entry fde;
	return low > 0 && read_entry(cfi, sorted_entry(cfi, low - 1).value, &fde) && !fde.is_cie &&
	       read_cie(cfi, fde.cie_offset, ret) && read_fde(cfi, fde.body, ret) &&
	       ret->start <= address && address < ret->end;
}
