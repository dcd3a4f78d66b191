// Runs a line program, and leaves its rows sorted by address.
#pragma once

#include "dwarf/code_ranges.h"
#include "dwarf/line_header.h"
#include "dwarf/unit_table.h"

struct tsym_line_rows {
	TSYM_VECTOR(uint64_t) starts;
	TSYM_VECTOR(struct tsym_source_place) places;
};

struct tsym_line_sequence {
	size_t first, count;
};

// A zeroed one is empty. It can be reused.
struct tsym_line_table {
	// Files are the header's numbers. A row with TSYM_NO_ID for a file begins a gap.
	struct tsym_line_rows rows;

	struct tsym_line_rows unsorted;
	TSYM_VECTOR(struct tsym_line_sequence) sequences;
};

// Replaces the rows. A failure leaves none.
TSYM_CHECK struct tsym_error *tsym_line_table_read(struct tsym_line_table *lines,
						   const struct tsym_line_header *header,
						   struct tsym_live_code *code, bool columns);
void tsym_line_table_clear(struct tsym_line_table *lines);
void tsym_line_table_deinit(struct tsym_line_table *lines);
