// Stands in for Chromium's find_runtime_symbols.py. Its output changed along with the layout of its
// directory, so the form of the output follows the layout.
#include <stdio.h>

#include "api/target.h"
#include "cli/compat/status.h"
#include "cli/engine.h"
#include "cli/questions.h"
#include "codec/text.h"

#define ADDRESS_DIGITS 16

static const char usage[] = "Usage: find_runtime_symbols DIR < addresses\n";

struct finder {
	bool is_later_form; // each distinct address once, followed by its name
	struct tsym_map seen;
	struct tsym_target *target;
	const struct tsym_address_space *space;
	bool saw_bad_line;
};

static void finder_deinit(struct finder *finder)
{
	tsym_map_deinit(&finder->seen);
	tsym_target_destroy(finder->target);
}

static struct tsym_error *ask(void *context, struct tsym_span text, struct tsym_question *question)
{
	struct finder *finder = context;
	if (!tsym_parse_hex(text, &question->address)) {
		question->fault = "not a hex address";
		question->is_silent = finder->is_later_form;
		finder->saw_bad_line = true;
		return tsym_batch_ask(&finder->target->batch, TSYM_NO_ID, 0);
	}
	if (finder->is_later_form) {
		question->is_silent = tsym_map_get(&finder->seen, question->address) != TSYM_NO_ID;
		TSYM_TRY_ALLOC(tsym_map_put(&finder->seen, question->address, 0));
	}
	return tsym_target_ask(finder->target, finder->space, question->address);
}

static void print(const void *context, struct tsym_buffer *out,
		  const struct tsym_question *question, struct tsym_batch_result result)
{
	const struct finder *finder = context;
	if (question->fault) {
		tsym_put_text(out, "??\n");
		return;
	}
	if (finder->is_later_form) {
		tsym_put_hex(out, question->address, ADDRESS_DIGITS);
		tsym_put_char(out, ' ');
	}
	if (result.answer->miss) {
		tsym_put_text(out, "0x");
		tsym_put_hex(out, question->address, ADDRESS_DIGITS);
	} else {
		tsym_put_shown(out, result.frames[0].function, "??");
	}
	tsym_put_char(out, '\n');
}

static struct tsym_error *find(struct tsym_cli *cli, const char *directory, bool *saw_bad_line)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.context.snapshot = directory;
	struct tsym_batch_config batch = {
		{ .data = true }, TSYM_NAME_FULL, tsym_put_printable, tsym_put_printable
	};
	TSYM_SCOPED(finder) finder = { 0 };
	TSYM_TRY(tsym_target_create(&config.context, &batch, &finder.target));
	finder.is_later_form = tsym_snapshot_layout(finder.target->modules.context->snapshot) ==
			       TSYM_SNAPSHOT_FILES_JSON;
	TSYM_TRY(tsym_processes_add_given(&finder.target->processes, config.maps));
	finder.space = tsym_processes_space(&finder.target->processes, TSYM_NO_PID);
	if (!finder.space)
		return tsym_error_input("%s does not hold the maps of one process", directory);
	struct tsym_dialogue dialogue = { ask, print, &finder, &finder.target->batch };
	TSYM_TRY(tsym_cli_answer(cli, &dialogue, NULL, 0));
	*saw_bad_line = finder.saw_bad_line;
	return NULL;
}

static int find_main(struct tsym_cli *cli, int argc, char **argv)
{
	if (argc != 2) {
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}
	if (strcmp(argv[1], "--help") == 0)
		return fputs(usage, stdout) < 0;
	bool saw_bad_line = false;
	int status = tsym_adapter_status(cli, find(cli, argv[1], &saw_bad_line));
	return saw_bad_line ? EXIT_FAILURE : status;
}

const struct tsym_adapter tsym_adapter_find_runtime_symbols = {
	.name = "find_runtime_symbols",
	.summary =
		"Chromium's find_runtime_symbols.py: name runtime addresses from a .pre directory",
	.main = find_main,
};
