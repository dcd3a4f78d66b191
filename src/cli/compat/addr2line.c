// Stands in for GNU addr2line.
#include <getopt.h>
#include <stdio.h>

#include "api/target.h"
#include "cli/compat/status.h"
#include "cli/engine.h"
#include "cli/questions.h"
#include "cli/symbol_text.h"
#include "codec/text.h"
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
	struct tsym_symbol_names symbols;
};

static void addr2line_deinit(struct addr2line *tool)
{
	tsym_target_destroy(tool->target);
	tsym_symbol_names_deinit(&tool->symbols);
}

static struct tsym_error *parse_symbol(struct addr2line *tool, struct tsym_span text,
				       uint64_t *address, bool *found)
{
	struct tsym_symbol_match match;
	TSYM_TRY(tsym_find_symbol_text(&tool->symbols, tool->module, text, false, &match));
	*found = match.count > 0;
	*address = match.address;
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
	TSYM_SCOPED(addr2line) tool = { .options = options, .symbols.demangles = true };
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
