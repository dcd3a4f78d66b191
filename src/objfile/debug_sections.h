// The sections of DWARF that naming reads. Each object format has its own names for them.
#pragma once

enum tsym_debug_section {
	TSYM_DEBUG_INFO, // the largest come first, to be inflated first
	TSYM_DEBUG_STR,
	TSYM_DEBUG_LINE,
	TSYM_DEBUG_ABBREV,
	TSYM_DEBUG_RANGES,
	TSYM_DEBUG_RNGLISTS,
	TSYM_DEBUG_ADDR,
	TSYM_DEBUG_STR_OFFSETS,
	TSYM_DEBUG_LINE_STR,
	TSYM_DEBUG_ARANGES,
	TSYM_DEBUG_CU_INDEX,
	TSYM_DEBUG_SECTION_COUNT,
};
