#include "cli/compat/llvm_options.h"

const char tsym_llvm_usage[] =
	"Usage: llvm-symbolizer [OPTION...] [REQUEST...]\n"
	"Answers each REQUEST, or each line of standard input:\n"
	"  [CODE|DATA|FRAME] [FILE|BUILDID:HEX] ADDRESS\n"
	"  -e, --obj=FILE              the binary, if requests name none\n"
	"      --build-id=HEX          or its build ID\n"
	"      --output-style=STYLE    LLVM, GNU or JSON\n"
	"  -a, --addresses             print the address first\n"
	"  -f, --functions=KIND        linkage, short or none\n"
	"      --no-inlines            leave inlined calls out\n"
	"      --no-demangle           show names as they are stored\n"
	"  -p, --pretty-print          print each frame on one line\n"
	"  -s, --basenames             leave directories out\n"
	"      --verbose               print each field on a line of its own\n"
	"      --adjust-vma=OFFSET     the binary was moved up by this much\n"
	"      --relative-address      addresses count from the binary's start\n"
	"      --debug-file-directory=DIR  also look here for debug files\n"
	"      --debuginfod            fetch missing files from $DEBUGINFOD_URLS\n"
	"  -h, --help\n"
	"  -v, --version\n";

struct arguments {
	struct tsym_llvm_options *options;
	char **next, **end;
};

void tsym_llvm_options_deinit(struct tsym_llvm_options *options)
{
	TSYM_VECTOR_DEINIT(&options->debug_dirs);
	TSYM_VECTOR_DEINIT(&options->operands);
}

bool tsym_llvm_parse_number(struct tsym_span text, uint64_t *ret)
{
	char digits[2 * sizeof(struct tsym_digits)] = "", *end;
	if (!text.size || text.size >= sizeof(digits) || !tsym_is_digit(text.data[0]))
		return false;
	memcpy(digits, text.data, text.size);
	*ret = strtoull(digits, &end, 0);
	return end == digits + text.size;
}

// `names` are separated by blanks.
static bool is_one_of(struct tsym_span name, const char *names)
{
	for (struct tsym_span rest = tsym_span_of(names); rest.size;) {
		if (tsym_span_equal(tsym_span_take_word(&rest), name))
			return true;
	}
	return false;
}

static bool set_flag(struct tsym_llvm_options *options, struct tsym_span name, const char *value)
{
	const struct {
		const char *names;
		bool *field, state;
	} flags[] = {
		{ "a addresses print-address", &options->addresses, true },
		{ "s basenames", &options->basenames, true },
		{ "p pretty-print", &options->pretty, true },
		{ "verbose", &options->verbose, true },
		{ "relative-address", &options->relative, true },
		{ "debuginfod", &options->debuginfod, true },
		{ "no-debuginfod", &options->debuginfod, false },
		{ "C demangle", &options->no_demangle, false },
		{ "no-demangle", &options->no_demangle, true },
		{ "i inlines inlining", &options->no_inlines, false },
		{ "no-inlines", &options->no_inlines, true },
		{ "h help", &options->help, true },
		{ "v version", &options->version, true },
	};
	bool is_denied = value && (strcmp(value, "false") == 0 || strcmp(value, "0") == 0);
	for (size_t i = 0; i < TSYM_COUNT_OF(flags); i++) {
		if (is_one_of(name, flags[i].names)) {
			*flags[i].field = flags[i].state != is_denied;
			return true;
		}
	}
	return is_one_of(name, "color no-untag-addresses untag-addresses use-symbol-table");
}

static const char with_values[] = "e exe obj build-id output-style adjust-vma debug-file-directory "
				  "fallback-debug-path dsym-hint default-arch cache-size";

static struct tsym_error *set_value(struct tsym_llvm_options *options, struct tsym_span name,
				    const char *value)
{
	static const char *const styles[] = { "LLVM", "GNU", "JSON", NULL };
	if (is_one_of(name, "e exe obj"))
		options->binary = value;
	else if (tsym_span_is(name, "build-id"))
		options->build_id = value;
	else if (tsym_span_is(name, "output-style"))
		return tsym_setting_choice((struct tsym_setting){ "output-style", value }, styles,
					   &options->style);
	else if (tsym_span_is(name, "default-arch"))
		options->arch = value;
	else if (is_one_of(name, "debug-file-directory fallback-debug-path dsym-hint"))
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&options->debug_dirs, value));
	else if (tsym_span_is(name, "adjust-vma") &&
		 !tsym_llvm_parse_number(tsym_span_of(value), &options->adjustment))
		return tsym_error_usage("--adjust-vma takes a number, not '%s'", value);
	return NULL;
}

static struct tsym_error *set_option(struct arguments *arguments, struct tsym_span name,
				     const char *value, bool *is_known)
{
	static const char *const kinds[] = { "linkage", "short", "none", NULL };
	*is_known = true;
	if (is_one_of(name, "f functions"))
		return tsym_setting_choice((struct tsym_setting){ "functions", value ?: "linkage" },
					   kinds, &arguments->options->functions);
	if (!is_one_of(name, with_values)) {
		*is_known = set_flag(arguments->options, name, value);
		return NULL;
	}
	if (!value && arguments->next == arguments->end)
		return tsym_error_usage("the option '%.*s' needs a value", TSYM_SPAN_ARGS(name));
	return set_value(arguments->options, name, value ?: *arguments->next++);
}

static struct tsym_error *parse_option(struct arguments *arguments, const char *argument)
{
	bool is_long = argument[1] == '-', is_known;
	const char *start = argument + 1 + is_long, *equals = strchrnul(start, '=');
	TSYM_TRY(set_option(arguments, tsym_span_between(start, equals),
			    *equals ? equals + 1 : NULL, &is_known));
	for (const char *letter = start; !is_known && !is_long && *letter; letter++) {
		const char *rest = letter[1] == '='		 ? letter + 2
				   : *letter == 'e' && letter[1] ? letter + 1
								 : NULL;
		TSYM_TRY(set_option(arguments, (struct tsym_span){ letter, 1 }, rest, &is_known));
		if (!is_known || rest || !letter[1])
			break;
		is_known = false;
	}
	if (is_known)
		return NULL;
	return tsym_error_usage(
		"cannot use the option '%s'%s", argument,
		strstr(argument, "filter-markup") ? "; 'tracesym symbolize' reads markup" : "");
}

struct tsym_error *tsym_llvm_options_parse(struct tsym_llvm_options *options, int argc, char **argv)
{
	struct arguments arguments = { options, argv + 1, argv + argc };
	while (arguments.next < arguments.end) {
		const char *argument = *arguments.next++;
		if (argument[0] == '-' && argument[1])
			TSYM_TRY(parse_option(&arguments, argument));
		else
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&options->operands, argument));
	}
	return NULL;
}
