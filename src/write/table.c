#include "write/table.h"

#include <errno.h>
#include <locale.h>
#include <wchar.h>

#include "codec/text.h"

#define GAP 2
#define NARROWEST_CUT 8
#define WIDEST_PADDING 60
#define FIRST_COMBINING_MARK 0x300
#define ALMOST_EQUAL 0x2248
#define ELLIPSIS "…"

static void free_locale(locale_t *locale)
{
	if (*locale)
		freelocale(*locale);
}

// Our text is UTF-8 in any locale. uselocale() changes only this thread's, and it is put back.
static unsigned character_width(uint32_t character, locale_t *utf8)
{
	if (character < FIRST_COMBINING_MARK ||
	    character == ALMOST_EQUAL) // a locale is slow to load
		return 1;
	*utf8 = *utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t callers = uselocale(*utf8);
	int width = wcwidth((wchar_t)character);
	uselocale(callers);
	return width < 0 ? 1 : (unsigned)width;
}

size_t tsym_take_columns(struct tsym_span *text, size_t most)
{
	__attribute__((cleanup(free_locale))) locale_t utf8 = NULL;
	size_t width = 0;
	for (struct tsym_span rest = *text; rest.size; *text = rest) {
		unsigned next = character_width(tsym_take_utf8(&rest), &utf8);
		if (next > most - width)
			break;
		width += next;
	}
	return width;
}

void tsym_table_end_cell(struct tsym_table *table, enum tsym_cell_style style)
{
	struct tsym_table_cell cell = { .start = table->text.size, .style = style };
	tsym_put_printable(&table->text, tsym_buffer_span(&table->cell));
	table->cell.size = 0;

	struct tsym_span text = tsym_span_skip(tsym_buffer_span(&table->text), cell.start);
	cell.size = text.size;
	cell.width = tsym_take_columns(&text, SIZE_MAX);
	if (!TSYM_VECTOR_PUSH(&table->cells, cell))
		table->text.failure = ENOMEM;
}

// Returns the width that was used.
static size_t put_cut(struct tsym_buffer *out, struct tsym_span text, size_t text_width,
		      size_t width, enum tsym_column_kind kind)
{
	struct tsym_span rest = text;
	size_t head = tsym_take_columns(&rest, kind == TSYM_COLUMN_NAME ? width / 2 : width - 1);
	tsym_put_span(out, tsym_span_head(text, text.size - rest.size));
	tsym_put_text(out, ELLIPSIS);
	if (kind != TSYM_COLUMN_NAME)
		return head + 1;

	__attribute__((cleanup(free_locale))) locale_t utf8 = NULL;
	size_t tail = text_width - head;
	while (head + 1 + tail > width)
		tail -= character_width(tsym_take_utf8(&rest), &utf8);
	tsym_put_span(out, rest);
	return head + 1 + tail;
}

// Returns the width that was used.
static size_t put_cell(struct tsym_buffer *out, const struct tsym_table *table,
		       const struct tsym_table_cell *cell, enum tsym_column_kind kind, size_t width)
{
	struct tsym_span text = { table->text.data + cell->start, cell->size };
	if (cell->width > width)
		return put_cut(out, text, cell->width, width, kind);
	tsym_put_span(out, text);
	return cell->width;
}

static void put_row(struct tsym_buffer *out, const struct tsym_table *table, size_t first_cell,
		    const size_t *widths, struct tsym_terminal terminal)
{
	static const char *const styles[] = {
		[TSYM_CELL_BOLD] = "\033[1m",
		[TSYM_CELL_DIM] = "\033[2m",
		[TSYM_CELL_RED] = "\033[31m",
		[TSYM_CELL_GREEN] = "\033[32m",
	};
	size_t blanks = 0; // held back, so that no line ends in them
	for (size_t column = 0; column < table->column_count; column++) {
		const struct tsym_table_cell *cell = &table->cells.items[first_cell + column];
		enum tsym_column_kind kind = table->columns[column].kind;
		if (cell->size == 0) {
			blanks += widths[column] ? widths[column] + GAP : 0;
			continue;
		}
		bool styled = terminal.colour && cell->style != TSYM_CELL_PLAIN;
		bool right = kind == TSYM_COLUMN_NUMBER;
		tsym_put_repeated(out, ' ', blanks + (right ? widths[column] - cell->width : 0));
		tsym_put_text(out, styled ? styles[cell->style] : "");
		size_t used = put_cell(out, table, cell, kind,
				       terminal.width ? widths[column] : SIZE_MAX);
		tsym_put_text(out, styled ? "\033[0m" : "");
		blanks = GAP + (right || used > widths[column] ? 0 : widths[column] - used);
	}
	tsym_put_char(out, '\n');
}

static void limit_text_columns(const struct tsym_table *table, size_t *widths, size_t most)
{
	for (size_t column = 0; column < table->column_count; column++) {
		if (table->columns[column].kind != TSYM_COLUMN_NUMBER)
			widths[column] = TSYM_MIN(widths[column], most);
	}
}

// Narrows the widest column that may be cut, until all fit or none can give more.
static void fit(const struct tsym_table *table, size_t *widths, size_t available)
{
	size_t total = 0;
	for (size_t column = 0; column < table->column_count; column++)
		total += widths[column] ? widths[column] + GAP : 0;
	for (; total > available + GAP; total--) {
		size_t *widest = NULL;
		for (size_t column = 0; column < table->column_count; column++) {
			if (table->columns[column].kind != TSYM_COLUMN_NUMBER &&
			    widths[column] > (widest ? *widest : NARROWEST_CUT))
				widest = &widths[column];
		}
		if (!widest)
			return;
		--*widest;
	}
}

struct tsym_error *tsym_table_write(struct tsym_table *table, struct tsym_terminal terminal,
				    struct tsym_buffer *out)
{
	size_t titles = table->cells.count;
	for (size_t column = 0; column < table->column_count; column++) {
		tsym_put_text(&table->cell, table->columns[column].title);
		tsym_table_end_cell(table, TSYM_CELL_BOLD);
	}
	TSYM_TRY(tsym_buffer_check(&table->cell));
	TSYM_TRY(tsym_buffer_check(&table->text));

	size_t widths[TSYM_MOST_COLUMNS] = { 0 };
	for (size_t row = 0; row < table->cells.count; row += table->column_count) {
		for (size_t column = 0; column < table->column_count; column++)
			widths[column] =
				TSYM_MAX(widths[column], table->cells.items[row + column].width);
	}
	// Where nothing is cut, a long cell pushes only the rest of its own row aside.
	limit_text_columns(table, widths, terminal.width ?: WIDEST_PADDING);
	if (terminal.width)
		fit(table, widths, terminal.width);

	put_row(out, table, titles, widths, terminal);
	for (size_t row = 0; row < titles; row += table->column_count)
		put_row(out, table, row, widths, terminal);
	table->cells.count = titles;
	return NULL;
}

void tsym_table_deinit(struct tsym_table *table)
{
	tsym_buffer_deinit(&table->cell);
	tsym_buffer_deinit(&table->text);
	TSYM_VECTOR_DEINIT(&table->cells);
}

void tsym_put_rows_left_out(struct tsym_buffer *out, size_t count, struct tsym_terminal terminal)
{
	if (count)
		tsym_put_format(out, ELLIPSIS " and %zu more (%s shows all)\n", count,
				terminal.how_to_show_all);
}
