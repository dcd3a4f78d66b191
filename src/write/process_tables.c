#include "analyze/health.h"
#include "codec/text.h"
#include "write/processes.h"
#include "write/quantity.h"

#define INDENT 2
#define DEEPEST_INDENTED 32

enum column { PID, COUNT, DURATION, CPU, SAMPLES, SHARE, TOTAL, MEMORY, COMMAND, PROGRAM, END };

static const struct tsym_column all_columns[] = {
	[PID] = { "PID" },
	[COUNT] = { "Runs" },
	[DURATION] = { "Duration" },
	[CPU] = { "CPU" },
	[SAMPLES] = { "Samples" },
	[SHARE] = { "Share" },
	[TOTAL] = { "With children" },
	[MEMORY] = { "Peak memory" },
	[COMMAND] = { "Command", TSYM_COLUMN_TEXT },
	[PROGRAM] = { "Program", TSYM_COLUMN_TEXT },
};

// A table without the columns that the input has nothing for.
struct sheet {
	const struct tsym_process_tree *tree;
	enum column ids[END];
	struct tsym_column columns[END];
	struct tsym_table table;
};

// Of one process or of one program.
struct row {
	const struct tsym_process *process;
	const struct tsym_cost *cost;
	uint32_t name;
	uint64_t count;
	uint32_t depth;
};

static bool is_known(const struct tsym_process_tree *tree, enum column column)
{
	const struct tsym_cost *total = &tree->total;
	switch (column) {
	case DURATION:
		TSYM_FOR_EACH (id, &tree->order) {
			if (tsym_process_has_duration(&tree->processes.items[*id]))
				return true;
		}
		return false;
	case CPU:
		return total->has_cpu_time;
	case SAMPLES:
		return !total->has_cpu_time && total->samples;
	case TOTAL:
		return total->has_cpu_time || total->samples;
	case MEMORY:
		return total->peak_memory;
	default:
		return true;
	}
}

static void sheet_init(struct sheet *sheet, const struct tsym_process_tree *tree,
		       const enum column *wanted)
{
	*sheet = (struct sheet){ tree };
	size_t count = 0;
	for (; *wanted != END; wanted++) {
		if (!is_known(tree, *wanted))
			continue;
		sheet->ids[count] = *wanted;
		sheet->columns[count++] = all_columns[*wanted];
	}
	tsym_table_init(&sheet->table, sheet->columns, count);
}

static void sheet_deinit(struct sheet *sheet)
{
	tsym_table_deinit(&sheet->table);
}

static void put_name(struct tsym_buffer *out, const struct tsym_process_tree *tree, uint32_t name)
{
	tsym_put_span(out, name == TSYM_EMPTY_STRING ? TSYM_SPAN("[unknown]")
						     : tsym_intern_get(&tree->strings, name));
}

// "env => nice => /bin/true now": the earlier programs of the process, then its last command.
static void put_command(struct tsym_buffer *out, const struct tsym_process_tree *tree,
			const struct tsym_process *process)
{
	if (process->last_run == TSYM_NO_ID) {
		put_name(out, tree, process->name);
		tsym_put_text(out, process->name == TSYM_EMPTY_STRING ? "" : " (fork)");
		return;
	}
	const struct tsym_program_run *run = &tree->runs.items[process->first_run];
	for (; run->next != TSYM_NO_ID; run = &tree->runs.items[run->next]) {
		put_name(out, tree, run->name);
		tsym_put_text(out, " => ");
	}
	struct tsym_span words = tsym_intern_get(&tree->strings, run->command_line);
	if (words.size == 0)
		put_name(out, tree, run->name);
	while (words.size) {
		tsym_put_shell_word(out, tsym_span_take_until(&words, '\0'));
		tsym_put_text(out, words.size ? " " : "");
	}
}

static void put_if_known(struct tsym_buffer *out, bool known, uint64_t value, const char *unit)
{
	if (known)
		tsym_put_quantity(out, (double)value, unit);
	else
		tsym_put_char(out, '-');
}

// In CPU time if the tree has any, and otherwise in samples.
static void put_cost(struct tsym_buffer *out, const struct tsym_process_tree *tree,
		     const struct tsym_cost *cost)
{
	if (tree->total.has_cpu_time)
		put_if_known(out, cost->has_cpu_time, cost->cpu_time, "nanoseconds");
	else
		tsym_put_quantity(out, (double)cost->samples, "samples");
}

static void put_cell(struct tsym_buffer *out, const struct tsym_process_tree *tree,
		     const struct row *row, enum column column)
{
	const struct tsym_process *process = row->process;
	const struct tsym_cost *cost = row->cost, *total = &tree->total;
	if (column == CPU || column == SAMPLES) {
		put_cost(out, tree, cost);
	} else if (column == SHARE && total->has_cpu_time) {
		tsym_put_share(out, tsym_share(cost->cpu_time, total->cpu_time));
	} else if (column == SHARE) {
		tsym_put_share(out, tsym_share(cost->samples, total->samples));
	} else if (column == MEMORY) {
		put_if_known(out, cost->peak_memory, cost->peak_memory, "bytes");
	} else if (!process) {
		if (column == COUNT)
			tsym_put_decimal(out, row->count);
		else
			put_name(out, tree, row->name);
	} else if (column == PID) {
		tsym_put_format(out, "%d", (int)process->pid);
	} else if (column == DURATION) {
		put_if_known(out, tsym_process_has_duration(process), process->end - process->start,
			     "nanoseconds");
	} else if (column == TOTAL) {
		put_cost(out, tree, &process->total);
	} else {
		tsym_put_repeated(out, ' ', INDENT * TSYM_MIN(row->depth, DEEPEST_INDENTED));
		if (row->depth > DEEPEST_INDENTED)
			tsym_put_format(out, "[depth %u] ", (unsigned)row->depth);
		put_command(out, tree, process);
	}
}

static void add_row(struct sheet *sheet, struct row row)
{
	bool is_dim = row.process && !row.process->is_traced;
	for (size_t i = 0; i < sheet->table.column_count; i++) {
		put_cell(&sheet->table.cell, sheet->tree, &row, sheet->ids[i]);
		tsym_table_end_cell(&sheet->table, is_dim ? TSYM_CELL_DIM : TSYM_CELL_PLAIN);
	}
}

static struct tsym_error *write_tree(struct tsym_buffer *out, const struct tsym_process_tree *tree,
				     struct tsym_terminal terminal)
{
	TSYM_SCOPED(sheet) sheet;
	sheet_init(&sheet, tree,
		   (enum column[]){ PID, DURATION, CPU, SAMPLES, TOTAL, MEMORY, COMMAND, END });
	TSYM_FOR_EACH (id, &tree->order) {
		const struct tsym_process *process = &tree->processes.items[*id];
		add_row(&sheet, (struct row){ process, &process->self, .depth = process->depth });
	}
	return tsym_table_write(&sheet.table, terminal, out);
}

static struct tsym_error *write_programs(struct tsym_buffer *out,
					 const struct tsym_process_tree *tree, size_t limit,
					 struct tsym_terminal terminal)
{
	TSYM_SCOPED(sheet) sheet;
	sheet_init(&sheet, tree,
		   (enum column[]){ CPU, SAMPLES, SHARE, COUNT, MEMORY, PROGRAM, END });
	for (size_t i = 0; i < TSYM_MIN(tree->programs.count, limit); i++) {
		const struct tsym_program_cost *program = &tree->programs.items[i];
		add_row(&sheet, (struct row){ NULL, &program->cost, program->name,
					      program->process_count });
	}
	tsym_put_text(out, "\nCostliest programs, of ");
	put_cost(out, tree, &tree->total);
	if (tree->total.has_cpu_time) {
		tsym_put_text(out, " of CPU time:\n");
	} else {
		tsym_put_text(out, " samples of event ");
		tsym_put_printable(out,
				   tsym_span_of(tree->profile->events.items[tree->event].name));
		tsym_put_text(out, ":\n");
	}
	return tsym_table_write(&sheet.table, terminal, out);
}

static struct tsym_error *write_commands(struct tsym_buffer *out,
					 const struct tsym_process_tree *tree, size_t limit,
					 struct tsym_terminal terminal)
{
	TSYM_SCOPED(sheet) sheet;
	sheet_init(&sheet, tree, (enum column[]){ CPU, SAMPLES, SHARE, PID, MEMORY, COMMAND, END });
	for (size_t i = 0; i < TSYM_MIN(tree->costliest.count, limit); i++) {
		const struct tsym_process *process =
			&tree->processes.items[tree->costliest.items[i]];
		add_row(&sheet, (struct row){ process, &process->self });
	}
	tsym_put_text(out, "\nCostliest commands:\n");
	return tsym_table_write(&sheet.table, terminal, out);
}

struct tsym_error *tsym_write_process_tables(struct tsym_buffer *out,
					     const struct tsym_process_tree *tree, size_t limit,
					     struct tsym_terminal terminal)
{
	TSYM_TRY(write_tree(out, tree, terminal));
	if (tree->costliest.count < 2) // the tree says it all
		return NULL;
	TSYM_TRY(write_programs(out, tree, limit, terminal));
	return write_commands(out, tree, limit, terminal);
}
