// Aligned columns of text, fitted to a terminal.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

#define TSYM_MOST_COLUMNS 12

enum tsym_column_kind {
	TSYM_COLUMN_NUMBER, // aligned right, and never cut
	TSYM_COLUMN_TEXT,   // loses its end if the table is too wide
	TSYM_COLUMN_NAME,   // loses its middle, since both ends of a qualified name matter
};

struct tsym_column {
	const char *title;
	enum tsym_column_kind kind;
};

enum tsym_cell_style {
	TSYM_CELL_PLAIN,
	TSYM_CELL_BOLD,
	TSYM_CELL_DIM,
	TSYM_CELL_RED,
	TSYM_CELL_GREEN
};

struct tsym_table_cell {
	size_t start, size; // in `text`
	size_t width;
	enum tsym_cell_style style;
};

struct tsym_terminal {
	unsigned width; // 0 for no limit
	bool colour;
	const char *how_to_show_all; // the rows of a table that was cut
};

// Add cells, row by row. Failure sticks.
struct tsym_table {
	const struct tsym_column *columns;
	size_t column_count;
	struct tsym_buffer cell; // write any bytes here, then end the cell

	struct tsym_buffer text;
	TSYM_VECTOR(struct tsym_table_cell) cells;
};

// `columns` is borrowed.
static inline void tsym_table_init(struct tsym_table *table, const struct tsym_column *columns,
				   size_t count)
{
	*table = (struct tsym_table){ columns, count };
}

void tsym_table_end_cell(struct tsym_table *table, enum tsym_cell_style style);
// Writes the titles and the rows. Control codes in cells are escaped.
TSYM_CHECK struct tsym_error *tsym_table_write(struct tsym_table *table,
					       struct tsym_terminal terminal,
					       struct tsym_buffer *out);
void tsym_table_deinit(struct tsym_table *table);

// The line under a table that --limit has cut. Writes nothing for 0.
void tsym_put_rows_left_out(struct tsym_buffer *out, size_t count, struct tsym_terminal terminal);
// Removes as much from the front of `text` as fits in `most` columns, and returns its width.
size_t tsym_take_columns(struct tsym_span *text, size_t most);
