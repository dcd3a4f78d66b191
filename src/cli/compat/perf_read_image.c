// Stands in for libipt's perf-read-image.bash.
#include <stdio.h>

#include "cli/commands/image.h"
#include "cli/compat/status.h"

static const char usage[] =
	"usage: perf-read-image [FILE]\n"
	"Prints ptxed options for the code that FILE (default: perf.data) maps.\n";

static int read_image_main(struct tsym_cli *cli, int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "perf.data";
	if (argc > 2 || strcmp(path, "--help") == 0)
		return fputs(usage, stdout) < 0 || argc > 2;
	struct tsym_ptxed_request request = { .pid = TSYM_NO_PID, .form = TSYM_PTXED_ONE_LINE };
	return tsym_adapter_status(
		cli, tsym_cli_print_image(cli, (struct tsym_paths){ &path, 1 }, request));
}

const struct tsym_adapter tsym_adapter_perf_read_image = {
	.name = "perf-read-image",
	.summary = "libipt's perf-read-image.bash: ptxed options for the code in perf.data",
	.main = read_image_main,
};
