// dump.py of lwproctrace: prints each event of a process trace in protobuf's text format.
#include <stdio.h>

#include "cli/engine.h"
#include "write/dump.h"

#define USAGE "usage: lwproctrace-dump [-h] trace"
#define EXIT_USAGE 2 // as from Python's argparse

static struct tsym_error *print_event(void *context, const struct tsym_record *record)
{
	struct tsym_buffer *out = context;
	if (record->type == TSYM_RECORD_MESSAGE)
		tsym_dump_message_text(out, record->message, false);
	return tsym_buffer_check(out);
}

static struct tsym_error *dump(struct tsym_cli *cli, const char *path)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.format = "proctrace";
	config.read.describe = true;

	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_loader_create(&config, &loader));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	TSYM_TRY(tsym_loader_read(loader, (struct tsym_paths){ &path, 1 },
				  (struct tsym_sink){ print_event, &output->buffer }));
	return tsym_cli_commit_output(cli, output);
}

static int adapt(struct tsym_cli *cli, int argc, char **argv)
{
	if (argc == 2 && (strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "--help") == 0)) {
		puts(USAGE "\n\nPrints the events of an lwproctrace or UProcTrace file.");
		return EXIT_SUCCESS;
	}
	if (argc != 2 || (argv[1][0] == '-' && argv[1][1])) {
		tsym_cli_say(cli, USAGE);
		return EXIT_USAGE;
	}
	struct tsym_error *err = dump(cli, argv[1]);
	if (err)
		tsym_cli_print_error(cli, err);
	return err || cli->saw_damage ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct tsym_adapter tsym_adapter_lwproctrace_dump = {
	.name = "lwproctrace-dump",
	.summary = "print the events of a process trace",
	.main = adapt,
};
