// Stands in for Chromium's prepare_symbol_info.py, and writes its layout of 2012.
#include <getopt.h>
#include <stdio.h>

#include "base/format.h"
#include "cli/compat/status.h"
#include "cli/engine.h"
#include "pipeline/trace/save_snapshot.h"

static const char usage[] = "Usage: prepare_symbol_info [--verbose] "
			    "[--alternative-dirs TARGET@HOST[:...]] MAPS [OUTDIR]\n";

static const struct option long_options[] = {
	{ "alternative-dirs", required_argument, NULL, 'a' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static struct tsym_error *prepare(struct tsym_cli *cli, const char *maps, const char *directory,
				  const char *alternatives)
{
	TSYM_AUTO_FREE char *default_directory = tsym_default_snapshot_path(maps, ".pre");
	TSYM_TRY_ALLOC(default_directory);
	directory = directory ? directory : default_directory;
	TSYM_AUTO_FREE char *later_index = tsym_format("%s/files.json", directory);
	TSYM_TRY_ALLOC(later_index);
	if (access(later_index, F_OK) == 0) {
		tsym_report(&cli->reporter, TSYM_NOTE, "%s is prepared already", directory);
		return NULL;
	}

	TSYM_SCOPED_VECTOR(struct tsym_moved_directory) moves = { 0 };
	for (struct tsym_span rest = tsym_span_of(alternatives); rest.size;) {
		struct tsym_moved_directory move = { .found = tsym_span_take_until(&rest, ':') };
		if (!tsym_span_find(move.found, "@"))
			return tsym_error_usage("--alternative-dirs: \"%.*s\" is not TARGET@HOST",
						TSYM_SPAN_ARGS(move.found));
		move.mapped = tsym_span_take_until(&move.found, '@');
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&moves, move));
	}

	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_loader_create(&config, &loader));
	TSYM_TRY(tsym_processes_add_file(&loader->processes, TSYM_NO_PID, maps));
	return tsym_save_pre(loader, moves.items, moves.count, directory);
}

static int prepare_main(struct tsym_cli *cli, int argc, char **argv)
{
	const char *alternatives = NULL;
	int letter;
	optind = 0;
	opterr = 0; // its own message would quote control codes
	while ((letter = getopt_long(argc, argv, "h", long_options, NULL)) == 'a' || letter == 'v')
		alternatives = letter == 'a' ? optarg : alternatives;
	if (letter == 'h')
		return fputs(usage, stdout) < 0;
	if (letter != -1 || argc - optind < 1 || argc - optind > 2) {
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}
	return tsym_adapter_status(cli, prepare(cli, argv[optind], argv[optind + 1], alternatives));
}

const struct tsym_adapter tsym_adapter_prepare_symbol_info = {
	.name = "prepare_symbol_info",
	.summary = "Chromium's prepare_symbol_info.py: save the names of a maps file",
	.main = prepare_main,
};
