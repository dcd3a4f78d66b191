// Picks the command or adapter, and turns its outcome into an exit status.
#include "cli/catalog.h"
#include "cli/faults.h"
#include "cli/help.h"

enum page { PROGRAM_HELP, COMMAND_HELP, COMPAT_HELP, VERSION };

static struct tsym_error *print_page(const struct tsym_cli *cli, enum page page)
{
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_output_create(NULL, &output));
	if (page == PROGRAM_HELP)
		tsym_put_program_help(&output->buffer);
	else if (page == COMMAND_HELP)
		tsym_put_command_help(&output->buffer, cli);
	else if (page == COMPAT_HELP)
		tsym_put_compat_help(&output->buffer);
	else
		tsym_put_text(&output->buffer, "tracesym " TSYM_VERSION "\n");
	return tsym_output_commit(output);
}

static bool asks_for_help(const char *argument)
{
	return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0 ||
	       strcmp(argument, "help") == 0;
}

static struct tsym_error *run_command(struct tsym_cli *cli, const char *name, int argc, char **argv,
				      bool only_help)
{
	if (strcmp(name, "compat") == 0) {
		if (only_help || (argc > 0 && asks_for_help(argv[0])))
			return print_page(cli, COMPAT_HELP);
		return tsym_error_usage("compat needs one of the tools that "
					"'tracesym compat --help' lists");
	}
	const struct tsym_command *command = tsym_command_named(name);
	if (!command)
		return tsym_error_usage("'%s' is no command; see 'tracesym --help'", name);

	TSYM_TRY(tsym_cli_parse(cli, command, argc, argv));
	if (only_help || tsym_general.help)
		return print_page(cli, COMMAND_HELP);
	TSYM_TRY(command->run(cli));
	return tsym_cli_check_strict(cli);
}

static struct tsym_error *dispatch(struct tsym_cli *cli, int argc, char **argv)
{
	if (argc < 2) {
		TSYM_TRY(print_page(cli, PROGRAM_HELP));
		return tsym_error_usage("no command given");
	}
	if (strcmp(argv[1], "--version") == 0)
		return print_page(cli, VERSION);
	if (!asks_for_help(argv[1]))
		return run_command(cli, argv[1], argc - 2, argv + 2, false);
	return argc == 2 ? print_page(cli, PROGRAM_HELP) : run_command(cli, argv[2], 0, argv, true);
}

static int run_adapter(const struct tsym_adapter *adapter, int argc, char **argv)
{
	TSYM_SCOPED(tsym_cli) cli;
	tsym_cli_init(&cli, adapter->name);
	cli.shows_progress = false;
	tsym_catch_faults(cli.program, EXIT_FAILURE);
	return adapter->main(&cli, argc, argv);
}

int main(int argc, char **argv)
{
	const struct tsym_adapter *adapter = tsym_adapter_named(argv[0]);
	if (adapter)
		return run_adapter(adapter, argc, argv);
	if (argc > 2 && strcmp(argv[1], "compat") == 0 && (adapter = tsym_adapter_named(argv[2])))
		return run_adapter(adapter, argc - 2, argv + 2);

	TSYM_SCOPED(tsym_cli) cli;
	tsym_cli_init(&cli, "tracesym");
	tsym_catch_faults(cli.program, TSYM_EXIT_ERROR);
	struct tsym_error *err = dispatch(&cli, argc, argv);
	if (err) {
		tsym_cli_print_error(&cli, err);
		return TSYM_EXIT_ERROR;
	}
	return cli.check_failed ? TSYM_EXIT_CHECK_FAILED : cli.passed_status;
}
