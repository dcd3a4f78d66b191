#include "dwarf/abbrev.h"

#include "base/search.h"
#include "dwarf/constants.h"

#define MOST_ATTRIBUTES UINT8_MAX
#define MOST_STEPS ((size_t)1 << 24)

static enum tsym_role role_of(uint64_t tag)
{
	switch (tag) {
	case DW_TAG_array_type:
	case DW_TAG_subroutine_type:
		return TSYM_ROLE_CODELESS;
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		return TSYM_ROLE_CALL_SITE;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type: // in Rust it can have methods
		return TSYM_ROLE_CLASS;
	case DW_TAG_namespace:
	case DW_TAG_module:
		return TSYM_ROLE_NAMESPACE;
	case DW_TAG_subprogram:
		return TSYM_ROLE_FUNCTION;
	case DW_TAG_inlined_subroutine:
		return TSYM_ROLE_INLINED_CALL;
	case DW_TAG_compile_unit:
	case DW_TAG_partial_unit:
	case DW_TAG_skeleton_unit:
		return TSYM_ROLE_UNIT;
	default:
		return TSYM_ROLE_OTHER;
	}
}

static const uint8_t standard_slots[] = {
	[DW_AT_sibling] = TSYM_SLOT_SIBLING,
	[DW_AT_name] = TSYM_SLOT_NAME,
	[DW_AT_stmt_list] = TSYM_SLOT_LINE_TABLE,
	[DW_AT_low_pc] = TSYM_SLOT_LOW_PC,
	[DW_AT_high_pc] = TSYM_SLOT_HIGH_PC,
	[DW_AT_language] = TSYM_SLOT_LANGUAGE,
	[DW_AT_comp_dir] = TSYM_SLOT_DIRECTORY,
	[DW_AT_abstract_origin] = TSYM_SLOT_ORIGIN,
	[DW_AT_specification] = TSYM_SLOT_ORIGIN,
	[DW_AT_ranges] = TSYM_SLOT_RANGES,
	[DW_AT_call_file] = TSYM_SLOT_CALL_FILE,
	[DW_AT_call_column] = TSYM_SLOT_CALL_COLUMN,
	[DW_AT_call_line] = TSYM_SLOT_CALL_LINE,
	[DW_AT_linkage_name] = TSYM_SLOT_LINKAGE_NAME,
	[DW_AT_str_offsets_base] = TSYM_SLOT_STRINGS_BASE,
	[DW_AT_addr_base] = TSYM_SLOT_ADDRESSES_BASE,
	[DW_AT_rnglists_base] = TSYM_SLOT_RNGLISTS_BASE,
	[DW_AT_dwo_name] = TSYM_SLOT_DWO_NAME,
	[DW_AT_call_return_pc] = TSYM_SLOT_LOW_PC,
	[DW_AT_call_origin] = TSYM_SLOT_ORIGIN,
};

static enum tsym_slot slot_of(uint64_t attribute, enum tsym_role role)
{
	if (role <= TSYM_ROLE_CODELESS)
		return attribute == DW_AT_sibling ? TSYM_SLOT_SIBLING : TSYM_SLOT_UNUSED;
	if (attribute < TSYM_COUNT_OF(standard_slots))
		return standard_slots[attribute];

	switch (attribute) {
	case DW_AT_MIPS_linkage_name:
		return TSYM_SLOT_LINKAGE_NAME;
	case DW_AT_GNU_dwo_name:
		return TSYM_SLOT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return TSYM_SLOT_DWO_ID;
	case DW_AT_GNU_ranges_base:
		return TSYM_SLOT_GNU_RANGES_BASE;
	case DW_AT_GNU_addr_base:
		return TSYM_SLOT_ADDRESSES_BASE;
	case DW_AT_GNU_discriminator:
		return TSYM_SLOT_DISCRIMINATOR;
	default:
		return TSYM_SLOT_UNUSED;
	}
}

// An unused attribute of fixed size needs no step: the next one jumps over it.
static void add_attribute(struct tsym_abbrev *abbrev, struct tsym_abbrev_step *steps,
			  struct tsym_abbrev_step step)
{
	bool implicit = step.form.storage == TSYM_STORED_IMPLICIT;
	bool fixed = implicit || step.form.storage <= TSYM_STORED_LARGEST_FIXED;
	unsigned size = implicit ? 0 : step.form.storage;
	if (abbrev->size != TSYM_SIZE_VARIES)
		abbrev->size = fixed ? abbrev->size + size : TSYM_SIZE_VARIES;
	if (fixed && step.slot == TSYM_SLOT_UNUSED) {
		abbrev->tail += size;
		return;
	}
	step.skip = abbrev->tail;
	abbrev->tail = 0;
	steps[abbrev->step_count++] = step;
	abbrev->has_sibling |= step.slot == TSYM_SLOT_SIBLING;
	abbrev->has_code |= step.slot == TSYM_SLOT_LOW_PC || step.slot == TSYM_SLOT_RANGES;
}

// `steps` has room for MOST_ATTRIBUTES.
static void read_attributes(struct tsym_cursor *cur, struct tsym_dwarf_format format,
			    struct tsym_abbrev *abbrev, struct tsym_abbrev_step *steps)
{
	for (size_t count = 0; count < MOST_ATTRIBUTES; count++) {
		uint64_t attribute = tsym_cursor_uleb(cur);
		uint64_t form = tsym_cursor_uleb(cur);
		if (attribute == 0 && form == 0)
			return;
		struct tsym_abbrev_step step = { .slot = slot_of(attribute, abbrev->role),
						 .form = tsym_form_of(form, format) };
		if (form == DW_FORM_implicit_const)
			step.implicit_value = (uint32_t)tsym_cursor_sleb(cur);
		add_attribute(abbrev, steps, step);
		// Compilers leave out a flag that is false.
		abbrev->is_declaration |= attribute == DW_AT_declaration;
		abbrev->is_tail_call |=
			attribute == DW_AT_call_tail_call || attribute == DW_AT_GNU_tail_call;
	}
	cur->failed = true;
}

static int compare_codes(const void *left, const void *right)
{
	const struct tsym_abbrev *a = left, *b = right;
	return TSYM_COMPARE(a->code, b->code);
}

static struct tsym_error *read_table(struct tsym_abbrev_compiler *compiler, struct tsym_cursor cur,
				     struct tsym_dwarf_format format)
{
	bool sorted = true;
	uint64_t code, previous = 0;
	while (tsym_cursor_left(&cur) && (code = tsym_cursor_uleb(&cur)) != 0) {
		struct tsym_abbrev abbrev = { (uint32_t)code, (uint32_t)compiler->steps.count };
		abbrev.role = role_of(tsym_cursor_uleb(&cur));
		abbrev.has_children = tsym_cursor_u8(&cur);
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&compiler->steps, MOST_ATTRIBUTES));
		read_attributes(&cur, format, &abbrev, compiler->steps.items + abbrev.first_step);
		compiler->steps.count += abbrev.step_count;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&compiler->abbrevs, abbrev));
		cur.failed |= code > UINT32_MAX || compiler->steps.count > MOST_STEPS;
		sorted &= code > previous;
		previous = code;
	}
	if (cur.failed)
		return tsym_error_input(".debug_abbrev: offset %#zx: damaged abbreviation",
					cur.pos);
	if (!sorted)
		TSYM_VECTOR_SORT(&compiler->abbrevs, compare_codes);
	return NULL;
}

static const void *keep(struct tsym_arena *arena, const void *items, size_t size)
{
	return tsym_arena_copy(arena, (struct tsym_span){ items, size });
}

struct tsym_error *tsym_abbrevs_compile(struct tsym_abbrev_compiler *compiler,
					struct tsym_cursor cur, struct tsym_dwarf_format format,
					struct tsym_arena *arena, struct tsym_abbrevs *ret)
{
	compiler->abbrevs.count = compiler->steps.count = 0;
	TSYM_TRY(read_table(compiler, cur, format));

	struct tsym_abbrevs table = {
		keep(arena, compiler->abbrevs.items,
		     compiler->abbrevs.count * sizeof(struct tsym_abbrev)),
		keep(arena, compiler->steps.items,
		     compiler->steps.count * sizeof(struct tsym_abbrev_step)),
		compiler->abbrevs.count,
	};
	TSYM_TRY_ALLOC(table.items && table.steps);
	*ret = table;
	return NULL;
}

void tsym_abbrev_compiler_deinit(struct tsym_abbrev_compiler *compiler)
{
	TSYM_VECTOR_DEINIT(&compiler->abbrevs);
	TSYM_VECTOR_DEINIT(&compiler->steps);
}

const struct tsym_abbrev *tsym_abbrevs_search(const struct tsym_abbrevs *abbrevs, uint64_t code)
{
	const struct tsym_abbrev *items = abbrevs->items;
	size_t index = TSYM_PARTITION_POINT(i, abbrevs->count, items[i].code < code);
	return index < abbrevs->count && items[index].code == code ? &items[index] : NULL;
}
