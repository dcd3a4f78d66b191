// Stands in for GNU addr2line.
#include <getopt.h>
#include <stdio.h>

#include "api/target.h"
#include "base/intern.h"
#include "cli/compat/status.h"
#include "cli/engine.h"
#include "cli/questions.h"
#include "codec/text.h"
#include "objfile/symbols.h"
#include "symbols/module.h"

static const char usage[] =
	"Usage: addr2line [OPTION...] [ADDRESS...]\n"
	"Gives the file and line of each hex ADDRESS or SYMBOL+OFFSET, or of each line of\n"
	"standard input.\n"
	"  -e, --exe=FILE          the binary (default: a.out)\n"
	"  -a, --addresses         print the address first\n"
	"  -f, --functions         print the function too\n"
	"  -i, --inlines           print each function that the code was inlined into\n"
	"  -C, --demangle[=STYLE]  demangle names: auto, gnu-v3, rust, dlang or none\n"
	"  -p, --pretty-print      print each frame on one line\n"
	"  -s, --basenames         leave directories out\n"
	"  -j, --section=NAME      addresses are offsets in this section\n"
	"  -b, -r, -R              accepted, and not needed\n"
	"  -h, --help\n"
	"  -v, --version\n";

static const struct option long_options[] = {
	{ "addresses", no_argument, NULL, 'a' },
	{ "basenames", no_argument, NULL, 's' },
	{ "demangle", optional_argument, NULL, 'C' },
	{ "exe", required_argument, NULL, 'e' },
	{ "functions", no_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "inlines", no_argument, NULL, 'i' },
	{ "no-recurse-limit", no_argument, NULL, 'r' },
	{ "no-recursion-limit", no_argument, NULL, 'r' },
	{ "pretty-print", no_argument, NULL, 'p' },
	{ "recurse-limit", no_argument, NULL, 'R' },
	{ "recursion-limit", no_argument, NULL, 'R' },
	{ "section", required_argument, NULL, 'j' },
	{ "target", required_argument, NULL, 'b' },
	{ "version", no_argument, NULL, 'v' },
	{ 0 },
};

struct options {
	const char *binary, *section;
	enum tsym_name_style style;
	bool addresses, functions, inlines, pretty, basenames;
};

struct addr2line {
	struct options options;
	struct tsym_objfile *binary;
	const struct tsym_section *section;
	struct tsym_module *module;
	struct tsym_target *target;

	// Filled when a line first holds a symbol.
	bool has_symbols;
	struct tsym_intern symbol_names;
	TSYM_VECTOR(uint64_t) symbol_values;
};

static void addr2line_deinit(struct addr2line *tool)
{
	tsym_target_destroy(tool->target);
	tsym_intern_deinit(&tool->symbol_names);
	TSYM_VECTOR_DEINIT(&tool->symbol_values);
}

static struct tsym_error *add_symbol(struct addr2line *tool, struct tsym_span name, uint64_t value)
{
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&tool->symbol_names, name, &id));
	if (id == tool->symbol_values.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tool->symbol_values, value));
	return NULL;
}

static struct tsym_error *add_symbols(struct addr2line *tool, const struct tsym_objfile *file,
				      enum tsym_symbol_set set)
{
	struct tsym_symbol_list symbols;
	TSYM_TRY(tsym_symbol_list_open(file, set, &symbols));
	TSYM_SCOPED(tsym_buffer) demangled = { 0 };
	for (size_t i = 0; i < symbols.count; i++) {
		struct tsym_symbol_entry symbol = tsym_symbol_list_at(&symbols, i);
		if (!symbol.section || !symbol.name[0])
			continue;
		TSYM_TRY(add_symbol(tool, tsym_span_of(symbol.name), symbol.address));
		demangled.size = 0;
		tsym_put_function_name(&demangled, symbol.name, TSYM_NAME_BINUTILS_AUTO);
		TSYM_TRY(add_symbol(tool, tsym_buffer_span(&demangled), symbol.address));
	}
	TSYM_TRY_ALLOC(!demangled.failure);
	return NULL;
}

static struct tsym_error *index_symbols(struct addr2line *tool)
{
	struct tsym_objfile *debug;
	tool->has_symbols = true;
	TSYM_TRY(tsym_module_debug_file(tool->module, &debug));
	TSYM_TRY(add_symbols(tool, tool->binary, TSYM_ALL_SYMBOLS));
	TSYM_TRY(add_symbols(tool, tool->binary, TSYM_DYNAMIC_SYMBOLS));
	return debug ? add_symbols(tool, debug, TSYM_ALL_SYMBOLS) : NULL;
}

// "SYMBOL" or "SYMBOL+OFFSET", where the offset is written as in C. A "/SIZE" may follow it.
static struct tsym_error *parse_symbol(struct addr2line *tool, struct tsym_span text,
				       uint64_t *address, bool *found)
{
	if (!tool->has_symbols)
		TSYM_TRY(index_symbols(tool));
	uint32_t id = tsym_intern_find(&tool->symbol_names, text);
	char offset[sizeof(struct tsym_digits) + 1] = "";
	const char *plus = memrchr(text.data, '+', text.size);
	if (id == TSYM_NO_ID && plus) {
		struct tsym_span name = tsym_span_between(text.data, plus);
		struct tsym_span digits =
			tsym_span_head(tsym_span_skip(text, name.size + 1), sizeof(offset) - 1);
		memcpy(offset, digits.data, digits.size);
		id = tsym_intern_find(&tool->symbol_names, tsym_span_trim(name));
	}
	*found = id != TSYM_NO_ID;
	*address = *found ? tool->symbol_values.items[id] + strtoull(offset, NULL, 0) : 0;
	return NULL;
}

// What follows a number is ignored. perf ends each request with ",", and expects no name for it.
static struct tsym_error *ask(void *context, struct tsym_span text, struct tsym_question *question)
{
	struct addr2line *tool = context;
	struct tsym_span rest = text;
	bool is_number = tsym_take_hex(&rest, &question->address) &&
			 (tsym_is_digit(text.data[0]) || !tsym_span_take_word(&rest).size);
	bool found = is_number;
	if (!is_number && text.size && text.data[0] != ',' && !tsym_is_digit(text.data[0]))
		TSYM_TRY(parse_symbol(tool, text, &question->address, &found));
	if (!tool->binary->is_64)
		question->address = (uint32_t)question->address;

	uint64_t address = question->address;
	if (is_number && tool->section) {
		found = address < tool->section->size;
		address += tool->section->address;
	}
	return tsym_batch_ask(&tool->target->batch, found ? tool->target->file : TSYM_NO_ID,
			      address);
}

static void print_frame(const struct addr2line *tool, struct tsym_buffer *out,
			const struct tsym_named_frame *frame)
{
	if (tool->options.functions) {
		tsym_put_shown(out, frame->function, "??");
		if (tool->options.pretty)
			tsym_put_text(out, " at ");
		else
			tsym_put_char(out, '\n');
	}
	tsym_put_shown(out, frame->file, "??");
	tsym_put_char(out, ':');
	if (frame->line)
		tsym_put_decimal(out, frame->line);
	else
		tsym_put_char(out, '?');
	if (frame->line && frame->discriminator) {
		tsym_put_text(out, " (discriminator ");
		tsym_put_decimal(out, frame->discriminator);
		tsym_put_char(out, ')');
	}
	tsym_put_char(out, '\n');
}

// GNU has no name for one, and perf would take ours for a call that was inlined into its own.
static bool is_plt_stub(struct tsym_batch_result result)
{
	return result.answer->frame_count == 1 && !result.frames[0].line &&
	       tsym_span_ends_with(tsym_span_of(result.frames[0].function), "@plt");
}

static void print(const void *context, struct tsym_buffer *out,
		  const struct tsym_question *question, struct tsym_batch_result result)
{
	const struct addr2line *tool = context;
	const struct options *options = &tool->options;
	if (options->addresses) {
		tsym_put_text(out, "0x");
		tsym_put_hex(out, question->address,
			     2 * (int)tsym_objfile_address_size(tool->binary));
		tsym_put_span(out, options->pretty ? TSYM_SPAN(": ") : TSYM_SPAN("\n"));
	}
	uint32_t count = is_plt_stub(result) ? 0 : result.answer->frame_count;
	if (count == 0) {
		if (options->functions)
			tsym_put_text(out, options->pretty ? "?? " : "??\n");
		tsym_put_text(out, "??:0\n");
	}
	for (uint32_t i = 0; i < count && (i == 0 || options->inlines); i++) {
		if (i > 0 && options->pretty)
			tsym_put_text(out, " (inlined by) ");
		print_frame(tool, out, &result.frames[i]);
	}
}

static void put_basename(struct tsym_buffer *out, struct tsym_span path)
{
	tsym_put_printable(out, tsym_span_basename(path));
}

static struct tsym_error *open_binary(struct addr2line *tool)
{
	const struct options *options = &tool->options;
	TSYM_TRY(tsym_target_set_file(tool->target, options->binary));
	tool->module = tool->target->batch.groups.items[tool->target->file].module;
	TSYM_TRY(tsym_module_binary(tool->module, &tool->binary));
	if (options->section &&
	    !(tool->section = tsym_objfile_section_named(tool->binary, options->section)))
		return tsym_error_usage("%s: cannot find section %s", options->binary,
					options->section);
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli, struct options options,
			      const char *const *addresses, size_t count)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));

	struct tsym_name_request wanted = {
		.inlines = true, // even without -i, the answer is the innermost frame
		.lines = true,
		.data = true,
		.plain_names = true,
		.dwarf_names = options.functions,
	};
	TSYM_SCOPED(addr2line) tool = { .options = options };
	struct tsym_batch_config batch = { wanted, options.style, tsym_put_printable,
					   options.basenames ? put_basename : tsym_put_printable };
	TSYM_TRY(tsym_target_create(&config.context, &batch, &tool.target));
	TSYM_TRY(open_binary(&tool));
	struct tsym_dialogue dialogue = { ask,
					  print,
					  &tool,
					  &tool.target->batch,
					  .gives_only_names = true,
					  .takes_blank_lines = true };
	return tsym_cli_answer(cli, &dialogue, addresses, count);
}

static bool set_style(struct options *options, const char *name)
{
	static const char *const names[] = {
		[TSYM_NAME_RAW] = "none",
		[TSYM_NAME_BINUTILS_AUTO] = "auto",
		[TSYM_NAME_BINUTILS_CXX] = "gnu-v3",
		[TSYM_NAME_BINUTILS_RUST] = "rust",
		[TSYM_NAME_BINUTILS_D] = "dlang",
	};
	for (size_t style = TSYM_NAME_RAW; style < TSYM_COUNT_OF(names); style++) {
		if (strcmp(name ? name : "auto", names[style]) == 0) {
			options->style = style;
			return true;
		}
	}
	return false;
}

static void set_option(struct options *options, int letter, const char *value)
{
	options->addresses |= letter == 'a';
	options->functions |= letter == 'f';
	options->inlines |= letter == 'i';
	options->pretty |= letter == 'p';
	options->basenames |= letter == 's';
	if (letter == 'e')
		options->binary = value;
	else if (letter == 'j')
		options->section = value;
}

static int addr2line_main(struct tsym_cli *cli, int argc, char **argv)
{
	struct options options = { .binary = "a.out", .style = TSYM_NAME_RAW };
	optind = opterr = 0; // its own message would quote control codes
	for (int letter;
	     (letter = getopt_long(argc, argv, "ab:Ce:fHhij:pRrsVv", long_options, NULL)) != -1;) {
		if (letter == '?') {
			tsym_cli_say(cli, "cannot use the option '%s'",
				     optopt ? (char[]){ '-', (char)optopt, 0 } : argv[optind - 1]);
			fputs(usage, stderr);
			return EXIT_FAILURE;
		}
		if (strchr("hH", letter))
			return fputs(usage, stdout) < 0;
		if (strchr("vV", letter))
			return puts("addr2line (tracesym " TSYM_VERSION
				    "), compatible with GNU addr2line") < 0;
		if (letter == 'C' && !set_style(&options, optarg)) {
			tsym_cli_say(cli,
				     "cannot demangle in the style '%s'; the styles are auto, "
				     "gnu-v3, rust, dlang and none",
				     optarg);
			return EXIT_FAILURE;
		}
		set_option(&options, letter, optarg);
	}
	const char *const *addresses = (const char *const *)argv + optind;
	return tsym_adapter_status(cli, run(cli, options, addresses, (size_t)(argc - optind)));
}

const struct tsym_adapter tsym_adapter_addr2line = {
	.name = "addr2line",
	.summary = "GNU addr2line: files, lines and functions of addresses in a binary",
	.main = addr2line_main,
};
