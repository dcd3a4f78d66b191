#include "dwarf/line_table.h"

#include "base/sort.h"
#include "dwarf/constants.h"

#define LAST_OPCODE 255

struct place {
	uint32_t file, line, column, discriminator;
};

static const struct place first_place = { .file = 1, .line = 1 };
static const struct place gap = { .file = TSYM_NO_ID };

struct machine {
	struct tsym_line_table *lines;
	const struct tsym_line_header *header;
	struct tsym_live_code *code;
	struct tsym_cursor cur;
	uint64_t address;
	struct place place;
	bool keeps_columns;
	size_t first_row; // of the sequence
	bool out_of_memory;
};

static bool same_place(struct tsym_source_place a, struct tsym_source_place b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

static bool reserve_rows(struct tsym_line_rows *rows, size_t count)
{
	return TSYM_VECTOR_RESERVE(&rows->starts, count) &&
	       TSYM_VECTOR_RESERVE(&rows->places, count);
}

static void set_row_count(struct tsym_line_rows *rows, size_t count)
{
	rows->starts.count = rows->places.count = count;
}

// Of several rows at one address the last counts, and a row that changes nothing is left out.
static inline void add_row(struct machine *machine, struct place at)
{
	struct tsym_source_place place =
		tsym_source_place_of(at.file, at.line, at.column, at.discriminator);
	struct tsym_line_rows *rows = &machine->lines->unsorted;
	size_t count = rows->starts.count;
	machine->place.discriminator = 0;
	while (count > machine->first_row && rows->starts.items[count - 1] >= machine->address)
		count--;
	if (count == machine->first_row || !same_place(rows->places.items[count - 1], place)) {
		if (TSYM_UNLIKELY(!reserve_rows(rows, 1))) {
			machine->out_of_memory = machine->cur.failed = true;
			return;
		}
		rows->starts.items[count] = machine->address;
		rows->places.items[count++] = place;
	}
	set_row_count(rows, count);
}

static inline void end_sequence(struct machine *machine, bool discarded)
{
	add_row(machine, gap);
	struct tsym_line_rows *rows = &machine->lines->unsorted;
	struct tsym_line_sequence sequence = { machine->first_row,
					       rows->starts.count - machine->first_row };
	if (discarded || sequence.count < 2 ||
	    !tsym_is_live(machine->code, rows->starts.items[sequence.first]))
		set_row_count(rows, sequence.first);
	else if (!TSYM_VECTOR_PUSH(&machine->lines->sequences, sequence))
		machine->out_of_memory = machine->cur.failed = true;

	machine->first_row = rows->starts.count;
	machine->address = 0;
	machine->place = first_place;
}

// `*discarded` is set when the sequence is placed outside live code.
static inline void run_extended(struct machine *machine, bool *discarded)
{
	struct tsym_span bytes = tsym_cursor_span(&machine->cur, tsym_cursor_uleb(&machine->cur));
	struct tsym_cursor operands = tsym_cursor_over(bytes, machine->cur.big_endian);
	switch (tsym_cursor_u8(&operands)) {
	case DW_LNE_end_sequence:
		end_sequence(machine, *discarded);
		*discarded = false;
		break;
	case DW_LNE_set_address:
		machine->address = tsym_cursor_uint(&operands, tsym_cursor_left(&operands));
		if (machine->lines->unsorted.starts.count == machine->first_row)
			*discarded = !tsym_is_live(machine->code, machine->address);
		break;
	case DW_LNE_set_discriminator:
		machine->place.discriminator = (uint32_t)tsym_cursor_uleb(&operands);
		break;
	}
}

static inline void run_standard(struct machine *machine, unsigned opcode)
{
	const struct tsym_line_header *header = machine->header;
	struct tsym_cursor *cur = &machine->cur;
	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine, machine->place);
		break;
	case DW_LNS_advance_pc:
		machine->address += tsym_cursor_uleb(cur) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		machine->place.line += (uint32_t)tsym_cursor_sleb(cur);
		break;
	case DW_LNS_set_file:
		machine->place.file = (uint32_t)tsym_cursor_uleb(cur);
		break;
	case DW_LNS_set_column:
		machine->place.column = (uint32_t)tsym_cursor_uleb(cur) * machine->keeps_columns;
		break;
	case DW_LNS_const_add_pc:
		machine->address += (uint64_t)((LAST_OPCODE - header->opcode_base) /
					       header->line_range * header->instruction_size);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += tsym_cursor_u16(cur);
		break;
	default:
		for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
			tsym_cursor_uleb(cur);
	}
}

static struct tsym_error *run_program(struct tsym_line_table *lines,
				      const struct tsym_line_header *header,
				      struct tsym_live_code *code, bool columns)
{
	struct machine machine = {
		lines, header, code, header->program, .place = first_place, .keeps_columns = columns
	};
	bool discarded = false;
	while (tsym_cursor_left(&machine.cur)) {
		unsigned opcode = tsym_cursor_u8(&machine.cur);
		if (opcode >= header->opcode_base) {
			unsigned step = opcode - header->opcode_base;
			machine.address += step / header->line_range * header->instruction_size;
			machine.place.line +=
				(uint32_t)header->line_base + step % header->line_range;
			add_row(&machine, machine.place);
		} else if (opcode == DW_LNS_extended) {
			run_extended(&machine, &discarded);
		} else {
			run_standard(&machine, opcode);
		}
	}
	TSYM_TRY_ALLOC(!machine.out_of_memory);
	if (machine.cur.failed)
		return tsym_error_input(".debug_line: offset %#zx: damaged line program",
					machine.cur.pos);
	return NULL;
}

// Of sequences that overlap, as after identical functions were merged, the first counts.
static void append_sequence(struct tsym_line_table *lines, struct tsym_line_sequence sequence)
{
	struct tsym_line_rows *rows = &lines->rows;
	const uint64_t *starts = lines->unsorted.starts.items + sequence.first;
	size_t count = rows->starts.count;
	if (count && rows->starts.items[count - 1] > starts[0])
		return;
	if (count && rows->starts.items[count - 1] == starts[0])
		count--; // no gap
	memcpy(rows->starts.items + count, starts, sequence.count * sizeof(*starts));
	memcpy(rows->places.items + count, lines->unsorted.places.items + sequence.first,
	       sequence.count * sizeof(struct tsym_source_place));
	set_row_count(rows, count + sequence.count);
}

struct tsym_error *tsym_line_table_read(struct tsym_line_table *lines,
					const struct tsym_line_header *header,
					struct tsym_live_code *code, bool columns)
{
	tsym_line_table_clear(lines);
	TSYM_TRY(run_program(lines, header, code, columns));

	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	for (size_t i = 0; i < lines->sequences.count; i++) {
		uint64_t start = lines->unsorted.starts.items[lines->sequences.items[i].first];
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&order, (struct tsym_keyed){ start, i }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count) &&
		       reserve_rows(&lines->rows, lines->unsorted.starts.count));
	TSYM_FOR_EACH (next, &order)
		append_sequence(lines, lines->sequences.items[next->value]);
	return NULL;
}

void tsym_line_table_clear(struct tsym_line_table *lines)
{
	set_row_count(&lines->rows, 0);
	set_row_count(&lines->unsorted, 0);
	lines->sequences.count = 0;
}

void tsym_line_table_deinit(struct tsym_line_table *lines)
{
	TSYM_VECTOR_DEINIT(&lines->rows.starts);
	TSYM_VECTOR_DEINIT(&lines->rows.places);
	TSYM_VECTOR_DEINIT(&lines->unsorted.starts);
	TSYM_VECTOR_DEINIT(&lines->unsorted.places);
	TSYM_VECTOR_DEINIT(&lines->sequences);
}
