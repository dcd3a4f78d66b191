// Where a command's result goes.
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/engine.h"
#include "cli/faults.h"
#include "cli/replaceable.h"

#define USUAL_TERMINAL_WIDTH 80

// Inputs that are yet to be opened. A FIFO among them would wait for itself.
static struct tsym_error *check_is_no_input(const struct tsym_cli *cli, const char *path,
					    const struct stat *output)
{
	struct tsym_paths inputs = tsym_cli_inputs(cli);
	for (size_t i = 0; i < inputs.count; i++) {
		struct stat input;
		const char *name = inputs.items[i];
		int failed =
			strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input);
		if (!failed && tsym_is_same_file(&input, output))
			return tsym_error_usage("%s is an input, and would be overwritten", path);
	}
	return NULL;
}

// All that can be told before the work. The commit looks again at what was read.
static struct tsym_error *open_unless_precious(const struct tsym_cli *cli, const char *path,
					       struct tsym_output **ret)
{
	struct stat status;
	if (!path || strcmp(path, "-") == 0 || stat(path, &status) < 0 ||
	    !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
		return tsym_output_create(path, ret);
	TSYM_TRY(check_is_no_input(cli, path, &status));
	TSYM_TRY(tsym_output_check_unread(path));

	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_output_create(path, &output));
	// A service may be handed a log that it has no right to open.
	bool is_closed_log = !tsym_output_replaces(output) && access(path, R_OK) < 0;
	if (S_ISREG(status.st_mode) && status.st_size && !is_closed_log)
		TSYM_TRY(tsym_check_replaceable(path, &status));
	*ret = TSYM_MOVE(output);
	return NULL;
}

struct tsym_error *tsym_cli_open_output(struct tsym_cli *cli, const char *default_path,
					struct tsym_output **ret)
{
	TSYM_TRY(open_unless_precious(cli, tsym_general.output ?: default_path, ret));
	tsym_output_adopt(*ret);
	if ((*ret)->temporary_path)
		tsym_remove_on_signal((*ret)->temporary_path);
	return NULL;
}

struct tsym_error *tsym_cli_check_strict(const struct tsym_cli *cli)
{
	if (cli->saw_damage && tsym_general.strict)
		return tsym_error_input("the input is damaged, and --strict was given");
	return NULL;
}

struct tsym_error *tsym_cli_commit_output(struct tsym_cli *cli, struct tsym_output *output)
{
	TSYM_TRY(tsym_cli_check_strict(cli));
	return tsym_output_commit(output);
}

unsigned tsym_cli_terminal_width(const struct tsym_output *output)
{
	struct winsize size;
	if (ioctl(output->fd, TIOCGWINSZ, &size) < 0)
		return 0;
	return size.ws_col ? size.ws_col : USUAL_TERMINAL_WIDTH;
}

bool tsym_cli_uses_colour(const struct tsym_output *output)
{
	return tsym_cli_may_decorate(output->fd);
}
