// parse-callstack.py of lttng-tools: asserts that the first call stack in Babeltrace's text holds
// some functions. Success is silent, and every failure exits with 1.
#include <stdio.h>

#include "analyze/expectation.h"
#include "base/file.h"
#include "cli/engine.h"

#define USAGE                                                                                      \
	"usage: parse-callstack [--maps FILE] [--kallsyms FILE] (--user EXE | --kernel) "          \
	"FUNCTION..."

struct search {
	struct tsym_loader_config config;
	const char *maps, *program;
	struct tsym_loader *loader;
	struct tsym_expectation expectation;
	bool has_compared;
};

static void search_deinit(struct search *search)
{
	tsym_expectation_deinit(&search->expectation);
	tsym_loader_destroy(search->loader);
}

static struct tsym_error *parse_arguments(struct search *search, char **word, char **end)
{
	search->config.context.files.kallsyms = "/proc/kallsyms";
	for (; end - word >= 2; word += 2) {
		if (strcmp(word[0], "--maps") == 0)
			search->maps = word[1];
		else if (strcmp(word[0], "--kallsyms") == 0)
			search->config.context.files.kallsyms = word[1];
		else
			break;
	}
	search->config.maps = (struct tsym_paths){ &search->maps, search->maps != NULL };

	if (end - word >= 2 && strcmp(word[0], "--user") == 0)
		search->program = *++word;
	else if (end - word < 2 || strcmp(word[0], "--kernel") != 0)
		return tsym_error_usage(USAGE);
	word++;
	tsym_expectation_init(&search->expectation, (const char *const *)word, (size_t)(end - word),
			      search->program ? TSYM_USER_FRAMES : TSYM_KERNEL_FRAMES, false);
	return NULL;
}

// Whether the sample has the wanted callstack context, and is not from cyg-profile or an ip
// context.
static bool has_callstack(const struct search *search, const struct tsym_sample *sample)
{
	if (search->loader->profile->events.items[sample->event].is_duration)
		return false;
	for (size_t i = 0; i < sample->frame_count; i++) {
		const struct tsym_frame *frame = &sample->frames[i];
		if (search->program ? frame->kind == TSYM_FRAME_USER && !frame->is_return
				    : frame->kind == TSYM_FRAME_KERNEL)
			return true;
	}
	return false;
}

// Without load addresses, only a program that runs where it was linked can be named.
static struct tsym_error *map_as_linked(struct search *search, int32_t pid)
{
	if (!search->program || !tsym_address_space_is_empty(
					&tsym_machine_process(search->loader->machine, pid)->space))
		return NULL;
	struct tsym_record record = tsym_record_of(TSYM_RECORD_MAP);
	record.pid = record.tid = pid;
	record.mapping.executable = true;
	record.mapping.module = (struct tsym_module_spec){ .kind = TSYM_MODULE_FILE,
							   .address_kind = TSYM_ADDRESS_LINKED,
							   .path = search->program,
							   .size = UINT64_MAX };
	return tsym_machine_apply(search->loader->machine, &record);
}

// The mappings say where the program was on the traced machine; EXE says where it is now.
static void use_given_program(const struct search *search)
{
	struct tsym_span name = tsym_span_basename(tsym_span_of(search->program));
	TSYM_FOR_EACH (module, &search->loader->profile->modules) {
		struct tsym_module_spec *spec = &module->spec;
		if (spec->kind == TSYM_MODULE_FILE &&
		    tsym_span_equal(name, tsym_span_basename(tsym_span_of(spec->path)))) {
			spec->path = search->program;
			spec->inode.number = 0;
			spec->deleted = false;
		}
	}
}

// The other frames are not named, so that --user needs no access to the kernel's symbols.
static struct tsym_stack wanted_frames(const struct search *search,
				       const struct tsym_resolved_sample *sample)
{
	struct tsym_stack stack = sample->stack;
	size_t kernel = 0;
	while (kernel < stack.count && sample->frames[kernel].kind == TSYM_FRAME_KERNEL)
		kernel++;
	return search->program
		       ? (struct tsym_stack){ stack.locations + kernel, stack.count - kernel }
		       : (struct tsym_stack){ stack.locations, kernel };
}

static struct tsym_error *compare_first_stack(void *context, const struct tsym_record *record)
{
	struct search *search = context;
	if (record->type != TSYM_RECORD_SAMPLE || !has_callstack(search, &record->sample))
		return NULL;
	struct tsym_resolved_sample resolved;
	use_given_program(search);
	TSYM_TRY(map_as_linked(search, record->pid));
	TSYM_TRY(tsym_loader_resolve(search->loader, record, &resolved));
	struct tsym_stack stack = wanted_frames(search, &resolved);
	TSYM_TRY(tsym_loader_name_stack(search->loader, stack));
	TSYM_TRY(tsym_expectation_compare(&search->expectation, search->loader->profile, stack));
	search->has_compared = true;
	return tsym_error_input("the rest is not needed"); // only an error ends the reading
}

static struct tsym_error *find_stack(struct search *search)
{
	static const char *const standard_input = "-";
	if (search->program) {
		TSYM_SCOPED(tsym_mapped_file) file = { 0 };
		TSYM_TRY(tsym_file_map(search->program, &file));
	}
	search->config.format = "babeltrace";
	search->config.ignores_merging = true;
	TSYM_TRY(tsym_loader_create(&search->config, &search->loader));
	struct tsym_error *err =
		tsym_loader_read(search->loader, (struct tsym_paths){ &standard_input, 1 },
				 (struct tsym_sink){ compare_first_stack, search });
	if (search->has_compared) {
		tsym_error_destroy(err);
		return NULL;
	}
	return err ? err
		   : tsym_error_input("no event has frames in callstack_%s",
				      search->program ? "user" : "kernel");
}

static struct tsym_error *run(struct tsym_cli *cli, int argc, char **argv)
{
	TSYM_SCOPED(search) search = { 0 };
	TSYM_TRY(tsym_cli_config(cli, &search.config));
	TSYM_TRY(parse_arguments(&search, argv + 1, argv + argc));
	TSYM_TRY(find_stack(&search));
	if (tsym_expectation_is_met(&search.expectation))
		return NULL;

	TSYM_SCOPED(tsym_buffer) explanation = { 0 };
	TSYM_TRY(tsym_expectation_explain(&search.expectation, &explanation));
	fwrite(explanation.data, 1, explanation.size, stderr);
	return tsym_error_input("the call stack lacks expected functions%s",
				search.program && !search.maps
					? " (a PIE or a library needs --maps FILE, or UST events "
					  "with its load address)"
					: "");
}

static int adapt(struct tsym_cli *cli, int argc, char **argv)
{
	struct tsym_error *err = run(cli, argc, argv);
	if (!err)
		return EXIT_SUCCESS;
	tsym_cli_print_error(cli, err);
	return EXIT_FAILURE;
}

const struct tsym_adapter tsym_adapter_parse_callstack = {
	.name = "parse-callstack",
	.summary = "assert that an LTTng call stack on standard input holds some functions",
	.main = adapt,
};
