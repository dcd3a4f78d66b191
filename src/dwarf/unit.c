#include "dwarf/unit.h"

#include <inttypes.h>

#include "dwarf/constants.h"
#include "dwarf/die.h"

// Units that others refer to (LTO, dwz) are needed again and again. The rest are needed once.
#define MOST_KEPT_BYTES ((size_t)1 << 16)
#define MOST_KEPT_SHARED_BYTES ((size_t)1 << 25)

struct tsym_error *tsym_die_error(uint64_t offset, const char *cause)
{
	return tsym_error_input(".debug_info: offset %#" PRIx64 ": %s", offset, cause);
}

struct tsym_error *tsym_die_read_at(struct tsym_die_place place, struct tsym_die *ret)
{
	struct tsym_cursor cur = tsym_die_cursor(place.unit, place.offset);
	const struct tsym_abbrev *abbrev = tsym_die_begin(place.unit, &cur);
	if (abbrev)
		tsym_die_read(place.unit, &cur, abbrev, ret);
	return !abbrev || cur.failed ? tsym_die_error(place.offset, "damaged entry") : NULL;
}

// Units share a table after dwz, and in Go.
static struct tsym_error *find_abbrevs(struct tsym_open_units *open, struct tsym_unit *unit)
{
	const struct tsym_unit_header *header = &unit->header;
	struct tsym_cursor cur =
		tsym_dwarf_cursor(unit->file, TSYM_DEBUG_ABBREV, header->abbrev_offset);
	uint64_t key = (uintptr_t)(cur.data + cur.pos);
	uint32_t index = cur.failed ? TSYM_NO_ID : tsym_map_get(&open->by_abbrevs, key);
	if (index < open->units.count) {
		const struct tsym_unit *other = open->units.items[index];
		if (memcmp(&other->header.format, &header->format, sizeof(header->format)) == 0) {
			unit->abbrevs = other->abbrevs;
			return NULL;
		}
	}
	TSYM_TRY(tsym_abbrevs_compile(&open->compiler, cur, header->format, &open->arena,
				      &unit->abbrevs));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&open->units, unit) &&
		       tsym_map_put(&open->by_abbrevs, key, (uint32_t)open->units.count - 1));
	return NULL;
}

static void set_bases(struct tsym_unit *unit)
{
	// With no attribute, as in a split unit, a base lies just past the section's header.
	struct tsym_dwarf_format format = unit->header.format;
	unsigned length_size = format.offset_size == 8 ? 12 : 4;
	unsigned strings_header = format.version < 5 ? 0 : length_size + 4;
	unsigned rnglists_header = length_size + 8;

	const struct tsym_die *root = &unit->root;
	unit->strings_base = tsym_die_number(root, TSYM_SLOT_STRINGS_BASE, strings_header);
	unit->rnglists_base = tsym_die_number(root, TSYM_SLOT_RNGLISTS_BASE, rnglists_header);
	unit->addresses = tsym_span_skip(unit->file->sections[TSYM_DEBUG_ADDR],
					 tsym_die_number(root, TSYM_SLOT_ADDRESSES_BASE, 0));
	unit->ranges = unit->file->sections[TSYM_DEBUG_RANGES];
	if (root->kinds[TSYM_SLOT_LOW_PC] != TSYM_VALUE_ABSENT)
		unit->base_address = tsym_die_address(unit, root, TSYM_SLOT_LOW_PC);
}

struct tsym_error *tsym_unit_open(struct tsym_open_units *open, const struct tsym_dwarf_file *file,
				  const struct tsym_unit_header *header, struct tsym_unit **ret)
{
	uint32_t index = tsym_map_get(&open->by_header, (uintptr_t)header);
	if (index != TSYM_NO_ID) {
		*ret = open->units.items[index];
		return NULL;
	}

	struct tsym_unit *unit = tsym_arena_alloc(&open->arena, sizeof(*unit));
	TSYM_TRY_ALLOC(unit);
	*unit = (struct tsym_unit){ file, *header };
	TSYM_TRY(find_abbrevs(open, unit));
	TSYM_TRY(tsym_die_read_at((struct tsym_die_place){ unit, header->first_die }, &unit->root));
	set_bases(unit);

	index = (uint32_t)open->units.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&open->units, unit) &&
		       tsym_map_put(&open->by_header, (uintptr_t)header, index));
	*ret = unit;
	return NULL;
}

void tsym_open_units_clear(struct tsym_open_units *open)
{
	tsym_arena_deinit(&open->arena);
	tsym_map_deinit(&open->by_header);
	tsym_map_deinit(&open->by_abbrevs);
	open->units.count = 0;
	open->followed_reference = false;
}

void tsym_open_units_trim(struct tsym_open_units *open)
{
	if (open->arena.total >
	    (open->followed_reference ? MOST_KEPT_SHARED_BYTES : MOST_KEPT_BYTES))
		tsym_open_units_clear(open);
}

void tsym_open_units_deinit(struct tsym_open_units *open)
{
	tsym_open_units_clear(open);
	tsym_abbrev_compiler_deinit(&open->compiler);
	TSYM_VECTOR_DEINIT(&open->units);
}

static const char *string_at(const struct tsym_dwarf_file *file, enum tsym_debug_section section,
			     uint64_t offset)
{
	struct tsym_cursor cur = tsym_dwarf_cursor(file, section, offset);
	return tsym_cursor_string(&cur).data;
}

static const char *indexed_string(const struct tsym_unit *unit, uint64_t index)
{
	size_t size = unit->header.format.offset_size;
	struct tsym_cursor cur =
		tsym_dwarf_cursor(unit->file, TSYM_DEBUG_STR_OFFSETS, unit->strings_base);
	tsym_cursor_take_array(&cur, index, size);
	uint64_t offset = tsym_cursor_uint(&cur, size);
	return cur.failed ? NULL : string_at(unit->file, TSYM_DEBUG_STR, offset);
}

const char *tsym_unit_string(const struct tsym_unit *unit, enum tsym_value_kind kind,
			     uint64_t value)
{
	switch (kind) {
	case TSYM_VALUE_INLINE_STRING:
		return string_at(unit->file, TSYM_DEBUG_INFO, value);
	case TSYM_VALUE_STRING:
		return string_at(unit->file, TSYM_DEBUG_STR, value);
	case TSYM_VALUE_LINE_STRING:
		return string_at(unit->file, TSYM_DEBUG_LINE_STR, value);
	case TSYM_VALUE_ALT_STRING:
		return unit->file->alt ? string_at(unit->file->alt, TSYM_DEBUG_STR, value) : NULL;
	case TSYM_VALUE_STRING_INDEX:
		return indexed_string(unit, value);
	default:
		return NULL;
	}
}

const char *tsym_die_string(const struct tsym_unit *unit, const struct tsym_die *die,
			    enum tsym_slot slot)
{
	return die->kinds[slot] ? tsym_unit_string(unit, die->kinds[slot], die->values[slot])
				: NULL;
}

uint64_t tsym_unit_address(const struct tsym_unit *unit, uint64_t index)
{
	size_t size = unit->header.format.address_size;
	struct tsym_cursor cur = tsym_cursor_over(unit->addresses, unit->file->big_endian);
	tsym_cursor_take_array(&cur, index, size);
	uint64_t address = tsym_cursor_uint(&cur, size);
	return cur.failed ? TSYM_NO_ADDRESS : address;
}

uint64_t tsym_die_address(const struct tsym_unit *unit, const struct tsym_die *die,
			  enum tsym_slot slot)
{
	if (die->kinds[slot] == TSYM_VALUE_ADDRESS_INDEX)
		return tsym_unit_address(unit, die->values[slot]);
	if (die->kinds[slot] == TSYM_VALUE_ADDRESS_INDEX_OFFSET) {
		// Discarded code has a base of 0 or -1, from which an offset could reach live code.
		uint64_t base = tsym_unit_address(unit, die->values[slot] >> 32);
		return base == 0 || base == TSYM_NO_ADDRESS ? base
							    : base + (uint32_t)die->values[slot];
	}
	return die->kinds[slot] == TSYM_VALUE_ADDRESS ? die->values[slot] : TSYM_NO_ADDRESS;
}

struct tsym_error *tsym_die_origin(struct tsym_open_units *open, struct tsym_unit *unit,
				   const struct tsym_die *die, struct tsym_die_place *ret)
{
	enum tsym_value_kind kind = die->kinds[TSYM_SLOT_ORIGIN];
	if (kind == TSYM_VALUE_UNIT_REFERENCE) {
		uint64_t offset = unit->header.start + die->values[TSYM_SLOT_ORIGIN];
		*ret = (struct tsym_die_place){ unit, offset };
		return NULL;
	}
	const struct tsym_dwarf_file *file = kind == TSYM_VALUE_FILE_REFERENCE	? unit->file
					     : kind == TSYM_VALUE_ALT_REFERENCE ? unit->file->alt
										: NULL;
	if (!file) {
		*ret = (struct tsym_die_place){ 0 };
		return NULL;
	}

	uint64_t offset = die->values[TSYM_SLOT_ORIGIN];
	const struct tsym_unit_header *header = tsym_dwarf_file_unit_at(file, offset);
	if (!header)
		return tsym_die_error(offset, "an entry refers to this place, which is in no unit");
	open->followed_reference = true;
	ret->offset = offset;
	return tsym_unit_open(open, file, header, &ret->unit);
}

enum tsym_language tsym_unit_language(const struct tsym_unit *unit)
{
	switch (tsym_die_number(&unit->root, TSYM_SLOT_LANGUAGE, 0)) {
	case 0:
		return TSYM_LANGUAGE_UNSTATED;
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_C17:
		return TSYM_LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case DW_LANG_C_plus_plus_17:
	case DW_LANG_C_plus_plus_20:
		return TSYM_LANGUAGE_CPP;
	case DW_LANG_Swift:
		return TSYM_LANGUAGE_SWIFT;
	case DW_LANG_Mips_Assembler: // whatever the machine
		return TSYM_LANGUAGE_ASSEMBLY;
	default:
		return TSYM_LANGUAGE_OTHER;
	}
}
