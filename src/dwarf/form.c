#include "dwarf/form.h"

#include "dwarf/constants.h"

#define LENGTH_IS_64_BITS UINT32_MAX

enum { ADDRESS_SIZED = TSYM_STORED_UNKNOWN + 1, OFFSET_SIZED };

static const struct tsym_form standard_forms[] = {
	[0] = { TSYM_VALUE_ABSENT, TSYM_STORED_UNKNOWN },
	[2] = { TSYM_VALUE_ABSENT, TSYM_STORED_UNKNOWN }, // reserved
	[DW_FORM_addr] = { TSYM_VALUE_ADDRESS, ADDRESS_SIZED },
	[DW_FORM_addrx] = { TSYM_VALUE_ADDRESS_INDEX, TSYM_STORED_ULEB },
	[DW_FORM_addrx1] = { TSYM_VALUE_ADDRESS_INDEX, 1 },
	[DW_FORM_addrx2] = { TSYM_VALUE_ADDRESS_INDEX, 2 },
	[DW_FORM_addrx3] = { TSYM_VALUE_ADDRESS_INDEX, 3 },
	[DW_FORM_addrx4] = { TSYM_VALUE_ADDRESS_INDEX, 4 },
	[DW_FORM_block] = { TSYM_VALUE_ABSENT, TSYM_STORED_BLOCK },
	[DW_FORM_block1] = { TSYM_VALUE_ABSENT, TSYM_STORED_BLOCK1 },
	[DW_FORM_block2] = { TSYM_VALUE_ABSENT, TSYM_STORED_BLOCK2 },
	[DW_FORM_block4] = { TSYM_VALUE_ABSENT, TSYM_STORED_BLOCK4 },
	[DW_FORM_data1] = { TSYM_VALUE_NUMBER, 1 },
	[DW_FORM_data2] = { TSYM_VALUE_NUMBER, 2 },
	[DW_FORM_data4] = { TSYM_VALUE_NUMBER, 4 },
	[DW_FORM_data8] = { TSYM_VALUE_NUMBER, 8 },
	[DW_FORM_data16] = { TSYM_VALUE_ABSENT, 16 },
	[DW_FORM_exprloc] = { TSYM_VALUE_ABSENT, TSYM_STORED_BLOCK },
	[DW_FORM_flag] = { TSYM_VALUE_NUMBER, 1 },
	[DW_FORM_flag_present] = { TSYM_VALUE_NUMBER, 0 },
	[DW_FORM_implicit_const] = { TSYM_VALUE_NUMBER, TSYM_STORED_IMPLICIT },
	[DW_FORM_indirect] = { TSYM_VALUE_ABSENT, TSYM_STORED_INDIRECT },
	[DW_FORM_line_strp] = { TSYM_VALUE_LINE_STRING, OFFSET_SIZED },
	[DW_FORM_loclistx] = { TSYM_VALUE_ABSENT, TSYM_STORED_ULEB },
	[DW_FORM_ref1] = { TSYM_VALUE_UNIT_REFERENCE, 1 },
	[DW_FORM_ref2] = { TSYM_VALUE_UNIT_REFERENCE, 2 },
	[DW_FORM_ref4] = { TSYM_VALUE_UNIT_REFERENCE, 4 },
	[DW_FORM_ref8] = { TSYM_VALUE_UNIT_REFERENCE, 8 },
	[DW_FORM_ref_addr] = { TSYM_VALUE_FILE_REFERENCE, OFFSET_SIZED },
	[DW_FORM_ref_sig8] = { TSYM_VALUE_ABSENT, 8 },
	[DW_FORM_ref_sup4] = { TSYM_VALUE_ALT_REFERENCE, 4 },
	[DW_FORM_ref_sup8] = { TSYM_VALUE_ALT_REFERENCE, 8 },
	[DW_FORM_ref_udata] = { TSYM_VALUE_UNIT_REFERENCE, TSYM_STORED_ULEB },
	[DW_FORM_rnglistx] = { TSYM_VALUE_RANGES_INDEX, TSYM_STORED_ULEB },
	[DW_FORM_sdata] = { TSYM_VALUE_NUMBER, TSYM_STORED_SLEB },
	[DW_FORM_sec_offset] = { TSYM_VALUE_NUMBER, OFFSET_SIZED },
	[DW_FORM_string] = { TSYM_VALUE_INLINE_STRING, TSYM_STORED_STRING },
	[DW_FORM_strp] = { TSYM_VALUE_STRING, OFFSET_SIZED },
	[DW_FORM_strp_sup] = { TSYM_VALUE_ALT_STRING, OFFSET_SIZED },
	[DW_FORM_strx] = { TSYM_VALUE_STRING_INDEX, TSYM_STORED_ULEB },
	[DW_FORM_strx1] = { TSYM_VALUE_STRING_INDEX, 1 },
	[DW_FORM_strx2] = { TSYM_VALUE_STRING_INDEX, 2 },
	[DW_FORM_strx3] = { TSYM_VALUE_STRING_INDEX, 3 },
	[DW_FORM_strx4] = { TSYM_VALUE_STRING_INDEX, 4 },
	[DW_FORM_udata] = { TSYM_VALUE_NUMBER, TSYM_STORED_ULEB },
};

// GNU's forms came first, and the standard took them over under new numbers.
static uint64_t standard_code(uint64_t code)
{
	switch (code) {
	case DW_FORM_GNU_addr_index:
		return DW_FORM_addrx;
	case DW_FORM_GNU_str_index:
		return DW_FORM_strx;
	case DW_FORM_GNU_strp_alt:
		return DW_FORM_strp_sup;
	default:
		return 0;
	}
}

struct tsym_form tsym_form_of(uint64_t code, struct tsym_dwarf_format format)
{
	if (code == DW_FORM_GNU_ref_alt)
		return (struct tsym_form){ TSYM_VALUE_ALT_REFERENCE, format.offset_size };
	if (code == DW_FORM_LLVM_addrx_offset)
		return (struct tsym_form){ TSYM_VALUE_ADDRESS_INDEX_OFFSET,
					   TSYM_STORED_ULEB_AND_U32 };
	if (code >= TSYM_COUNT_OF(standard_forms))
		code = standard_code(code);

	struct tsym_form form = standard_forms[code];
	if (form.storage == ADDRESS_SIZED || (code == DW_FORM_ref_addr && format.version == 2))
		form.storage = format.address_size;
	else if (form.storage == OFFSET_SIZED)
		form.storage = format.offset_size;
	return form;
}

struct tsym_cursor tsym_dwarf_take_table(struct tsym_cursor *cur, uint8_t *offset_size_ret)
{
	uint64_t length = tsym_cursor_u32(cur);
	*offset_size_ret = length == LENGTH_IS_64_BITS ? 8 : 4;
	if (length == LENGTH_IS_64_BITS)
		length = tsym_cursor_u64(cur);

	struct tsym_cursor table = *cur;
	tsym_cursor_take(cur, length);
	table.size = cur->pos;
	table.failed = cur->failed;
	return table;
}
