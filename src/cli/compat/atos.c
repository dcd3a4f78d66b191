// Stands in for Apple's atos, on files.
#include <getopt.h>
#include <stdio.h>

#include "api/target.h"
#include "cli/compat/status.h"
#include "cli/engine.h"
#include "cli/questions.h"
#include "codec/text.h"

static const char usage[] =
	"Usage: atos -o FILE [OPTION...] [ADDRESS...]\n"
	"Names each hex ADDRESS, or each one on standard input.\n"
	"  -o FILE       a program, a library or a dSYM\n"
	"  -arch ARCH    the part of a universal file\n"
	"  -l ADDRESS    where the image was loaded\n"
	"  -s SLIDE      or how far it was moved\n"
	"  -offset       or addresses are offsets in the image\n"
	"  -i            print inlined calls too, innermost first\n"
	"  -d TEXT       with -i, what follows each answer (default: an empty line)\n"
	"  -fullPath     print the folders of source files\n"
	"  -f FILE       read the addresses from FILE\n"
	"  -h\n";

static const struct option long_options[] = {
	{ "arch", required_argument, NULL, 'A' },
	{ "dedup", no_argument, NULL, 'D' }, // merged functions are always listed
	{ "delimiter", required_argument, NULL, 'd' },
	{ "fullPath", no_argument, NULL, 'F' },
	{ "help", no_argument, NULL, 'h' },
	{ "inlineFrames", no_argument, NULL, 'i' },
	{ "offset", no_argument, NULL, 'O' },
	{ 0 },
};

enum base { AS_LINKED, FROM_LOAD_ADDRESS, FROM_SLIDE };

struct options {
	const char *binary, *arch, *input, *delimiter;
	enum base base;
	uint64_t shift; // the load address or the slide
	bool inlines, full_paths;
};

struct atos {
	struct options options;
	struct tsym_target *target;
	struct tsym_span image;
	struct tsym_function_range loaded;
	uint64_t slide;
	// What is no address in the image is echoed. Its question holds the text's ID.
	struct tsym_intern echoes;
};

static void atos_deinit(struct atos *tool)
{
	tsym_target_destroy(tool->target);
	tsym_intern_deinit(&tool->echoes);
}

static struct tsym_error *ask(void *context, struct tsym_span text, struct tsym_question *question)
{
	struct atos *tool = context;
	struct tsym_target *target = tool->target;
	if (target->batch.slots.count == 0)
		tsym_intern_deinit(&tool->echoes);
	uint64_t address = 0;
	bool is_number = tsym_parse_hex(text, &address);
	if (target->signed_range.end)
		address = tsym_arm64e_plain_address(address, tool->loaded.start, tool->loaded.end);
	if (is_number && address - tool->loaded.start < tool->loaded.end - tool->loaded.start) {
		question->address = address;
		return tsym_target_ask(target, NULL, address - tool->slide);
	}
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&tool->echoes, text, &id));
	question->address = id;
	return tsym_batch_ask(&target->batch, TSYM_NO_ID, 0);
}

static void print_frame(const struct atos *tool, struct tsym_buffer *out, uint64_t address,
			const struct tsym_answer *answer, struct tsym_named_frame frame)
{
	if (frame.function) {
		tsym_put_shown(out, frame.function, "");
	} else {
		tsym_put_text(out, "0x");
		tsym_put_hex(out, address, address > UINT32_MAX ? 16 : 8);
	}
	tsym_put_text(out, " (in ");
	tsym_put_printable(out, tool->image);
	tsym_put_char(out, ')');
	if (frame.file) {
		tsym_put_text(out, " (");
		tsym_put_shown(out, frame.file, "");
		tsym_put_char(out, ':');
		tsym_put_decimal(out, frame.line);
		tsym_put_char(out, ')');
	} else if (answer->has_start && answer->address >= answer->start) {
		tsym_put_text(out, " + ");
		tsym_put_decimal(out, answer->address - answer->start);
	}
	tsym_put_char(out, '\n');
}

static void print(const void *context, struct tsym_buffer *out,
		  const struct tsym_question *question, struct tsym_batch_result result)
{
	const struct atos *tool = context;
	if (!result.module) {
		tsym_put_printable(out,
				   tsym_intern_get(&tool->echoes, (uint32_t)question->address));
		tsym_put_char(out, '\n');
	} else if (result.answer->frame_count == 0) {
		print_frame(tool, out, question->address, result.answer,
			    (struct tsym_named_frame){ 0 });
	}
	for (uint32_t i = 0; i < result.answer->frame_count; i++)
		print_frame(tool, out, question->address, result.answer, result.frames[i]);
	if (tool->options.inlines) {
		tsym_put_text(out, tool->options.delimiter);
		tsym_put_char(out, '\n');
	}
}

static void put_basename(struct tsym_buffer *out, struct tsym_span path)
{
	tsym_put_printable(out, tsym_span_basename(path));
}

static struct tsym_error *open_image(struct atos *tool)
{
	const struct options *options = &tool->options;
	struct tsym_target *target = tool->target;
	TSYM_TRY(tsym_target_set_file(target, options->binary));
	struct tsym_objfile *file;
	TSYM_TRY(tsym_module_binary(target->batch.groups.items[target->file].module, &file));
	struct tsym_function_range linked = tsym_objfile_extent(file);
	tool->image = tsym_span_basename(tsym_span_of(file->path));
	tool->slide = options->shift - (options->base == FROM_LOAD_ADDRESS ? linked.start : 0);
	tool->loaded = (struct tsym_function_range){ linked.start + tool->slide,
						     linked.end + tool->slide };
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli, struct options options,
			      const char *const *addresses, size_t count)
{
	if (!options.binary)
		return tsym_error_usage("name a program, a library or a dSYM with -o");
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.context.files.arch = options.arch;
	struct tsym_batch_config batch =
		tsym_target_defaults(TSYM_NAME_FULL, options.inlines, tsym_put_printable);
	batch.escape_path = options.full_paths ? tsym_put_printable : put_basename;

	TSYM_SCOPED(atos) tool = { options };
	TSYM_TRY(tsym_target_create(&config.context, &batch, &tool.target));
	TSYM_TRY(open_image(&tool));
	struct tsym_dialogue dialogue = {
		ask, print, &tool, &tool.target->batch, .splits_lines = true, .input = options.input
	};
	return tsym_cli_answer(cli, &dialogue, addresses, count);
}

static struct tsym_error *set_base(struct options *options, enum base base, const char *number)
{
	if (options->base != AS_LINKED)
		return tsym_error_usage("give only one of -l, -s and -offset");
	options->base = base;
	return tsym_parse_hex(tsym_span_of(number), &options->shift)
		       ? NULL
		       : tsym_error_usage("'%s' is not a hex number", number);
}

static struct tsym_error *set_option(struct options *options, int letter, const char *value)
{
	options->inlines |= letter == 'i';
	options->full_paths |= letter == 'F';
	if (letter == 'o')
		options->binary = value;
	else if (letter == 'A')
		options->arch = value;
	else if (letter == 'f')
		options->input = value;
	else if (letter == 'd')
		options->delimiter = value;
	else if (letter == 'l' || letter == 'O')
		return set_base(options, FROM_LOAD_ADDRESS, letter == 'l' ? value : "0");
	else if (letter == 's')
		return set_base(options, FROM_SLIDE, value);
	else if (letter == 'p')
		return tsym_error_usage("-p needs a Mac; give the image with -o and -l");
	return NULL;
}

static int atos_main(struct tsym_cli *cli, int argc, char **argv)
{
	struct options options = { .delimiter = "" };
	optind = opterr = 0; // its own message would quote control codes
	for (int letter;
	     (letter = getopt_long_only(argc, argv, "d:f:hil:o:p:s:", long_options, NULL)) != -1;) {
		if (letter == '?') {
			tsym_cli_say(cli, "cannot use the option '%s'", argv[optind - 1]);
			fputs(usage, stderr);
			return EXIT_FAILURE;
		}
		if (letter == 'h')
			return fputs(usage, stdout) < 0;
		struct tsym_error *err = set_option(&options, letter, optarg);
		if (err)
			return tsym_adapter_status(cli, err);
	}
	const char *const *addresses = (const char *const *)argv + optind;
	return tsym_adapter_status(cli, run(cli, options, addresses, (size_t)(argc - optind)));
}

const struct tsym_adapter tsym_adapter_atos = {
	.name = "atos",
	.summary = "Apple's atos: functions and lines of addresses in a Mach-O file or a dSYM",
	.main = atos_main,
};
