#include "cli/help.h"

#include <stdio.h>

#include "cli/catalog.h"
#include "read/reader.h"

#define PAGE_WIDTH 80
#define NAME_COLUMN 15
#define OPTION_COLUMN 28

// "  TERM   text", with the text wrapped in a column of its own.
static void put_entry(struct tsym_buffer *out, const char *term, size_t column, const char *text)
{
	tsym_put_format(out, "  %s", term);
	size_t used = 2 + strlen(term);
	if (used + 2 > column)
		used = PAGE_WIDTH;

	for (struct tsym_span rest = tsym_span_of(text); rest.size;) {
		struct tsym_span word = tsym_span_take_word(&rest);
		if (used + 1 + word.size > PAGE_WIDTH) {
			tsym_put_char(out, '\n');
			used = 0;
		}
		size_t gap = used < column ? column - used : 1;
		tsym_put_repeated(out, ' ', gap);
		tsym_put_span(out, word);
		used += gap + word.size;
	}
	tsym_put_char(out, '\n');
}

static void put_examples(struct tsym_buffer *out, const char *examples)
{
	tsym_put_text(out, "\nExamples:\n");
	for (struct tsym_span rest = tsym_span_of(examples); rest.size;) {
		struct tsym_span line = tsym_span_take_until(&rest, '\n');
		tsym_put_format(out, "%s%.*s\n", line.size ? "  " : "", TSYM_SPAN_ARGS(line));
	}
}

void tsym_put_program_help(struct tsym_buffer *out)
{
	tsym_put_text(out, "Usage: tracesym COMMAND [OPTION...] [INPUT...]\n\n"
			   "Turns raw traces and runtime addresses into named call stacks.\n\n"
			   "Commands:\n");
	const struct tsym_command *command;
	for (size_t i = 0; (command = tsym_command_at(i)); i++)
		put_entry(out, command->name, NAME_COLUMN, command->summary);
	put_entry(out, "compat", NAME_COLUMN, "act as addr2line or another replaced tool");

	tsym_put_text(out, "\nInputs, detected from their content, also when packed with gzip, "
			   "zstd or xz:\n");
	const struct tsym_reader_format *format;
	for (size_t i = 0; (format = tsym_reader_format_at(i)); i++)
		put_entry(out, format->name, NAME_COLUMN, format->summary);

	put_examples(out, "tracesym record ./app && tracesym flame -o cpu.svg\n"
			  "tracesym top perf.data\n"
			  "tracesym addr -e ./app 0x1189\n");
	tsym_put_text(out, "\n'tracesym COMMAND --help' gives a command's options; "
			   "--version gives the version.\n"
			   "Exit status: 0 done, 1 a requested check failed, "
			   "2 wrong usage or unusable input.\n");
}

static void put_option(struct tsym_buffer *out, const struct tsym_option *option)
{
	char letter[] = { '-', option->letter, ',', ' ', '\0' };
	char term[PAGE_WIDTH];
	snprintf(term, sizeof(term), "%s--%s%s%s", option->letter ? letter : "", option->name,
		 option->value ? " " : "", option->value ? option->value : "");
	put_entry(out, term, OPTION_COLUMN, option->help);
}

void tsym_put_command_help(struct tsym_buffer *out, const struct tsym_cli *cli)
{
	const struct tsym_command *command = cli->command;
	tsym_put_format(out, "Usage: tracesym %s [OPTION...] %s\n\n%s", command->name,
			command->operands, command->description);
	put_examples(out, command->examples);

	const struct tsym_option_group *group = NULL;
	TSYM_FOR_EACH (offered, &cli->options) {
		if (!offered->has_effect)
			continue;
		if (offered->group != group)
			tsym_put_format(out, "\n%s:\n", offered->group->title);
		group = offered->group;
		put_option(out, offered->option);
	}
}

void tsym_put_compat_help(struct tsym_buffer *out)
{
	tsym_put_text(
		out,
		"Usage: tracesym compat TOOL [ARGUMENT...]\n\n"
		"Acts as a tool that tracesym replaces, with its arguments, output and exit\n"
		"codes, and without its wrong answers. A link to tracesym with the tool's name\n"
		"does the same, with or without a .py or .bash ending.\n\nTools:\n");
	const struct tsym_adapter *adapter;
	for (size_t i = 0; (adapter = tsym_adapter_at(i)); i++)
		put_entry(out, adapter->name, OPTION_COLUMN, adapter->summary);
	put_examples(out, "tracesym compat addr2line -e ./app -afiC 0x1189\n"
			  "ln -s \"$(command -v tracesym)\" ~/bin/stackcollapse-sample.py\n");
}
