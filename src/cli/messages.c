// All that goes to standard error: errors, warnings and the progress line.
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/format.h"
#include "cli/cli.h"
#include "cli/faults.h"
#include "cli/remedies.h"
#include "codec/text.h"

#define MILLISECONDS_BEFORE_PROGRESS 400
#define MILLISECONDS_BETWEEN_PROGRESS 100
#define MOST_SECONDS_SHOWN 100
#define BAR_WIDTH 20
#define ERASE_LINE "\r\033[K"

static uint64_t milliseconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void erase_progress(struct tsym_cli *cli)
{
	if (cli->progress_is_drawn)
		fputs(ERASE_LINE, stderr);
	cli->progress_is_drawn = false;
}

// At the pace since the activity's first report.
static void put_time_left(struct tsym_buffer *line, const struct tsym_progress_start *start,
			  uint64_t now, uint64_t done, uint64_t total)
{
	if (now - start->time < MILLISECONDS_BEFORE_PROGRESS || done <= start->done ||
	    done >= total)
		return;
	double left = (double)(total - done) / (double)(done - start->done) *
		      (double)(now - start->time) / 1000;
	if (left < MOST_SECONDS_SHOWN)
		tsym_put_format(line, ", %.0f s left", ceil(left));
	else
		tsym_put_format(line, ", %.0f min left", left / 60);
}

static void put_bar(struct tsym_buffer *line, double share)
{
	size_t filled = (size_t)(share * BAR_WIDTH);
	tsym_put_text(line, " [");
	tsym_put_repeated(line, '#', filled);
	tsym_put_repeated(line, ' ', BAR_WIDTH - filled);
	tsym_put_char(line, ']');
}

static void draw_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
	struct tsym_cli *cli = context;
	if (!activity) {
		erase_progress(cli);
		cli->progress_start.time = 0;
	}
	if (!activity || !cli->shows_progress || tsym_general.quiet)
		return;
	uint64_t now = milliseconds_now();
	struct tsym_progress_start *start = &cli->progress_start;
	if (!start->time || start->total != total || done < start->done)
		*start = (struct tsym_progress_start){ now, done, total };
	if (now < cli->next_progress_time)
		return;

	cli->next_progress_time = now + (done ? MILLISECONDS_BETWEEN_PROGRESS : 0);
	cli->progress_is_drawn = true;
	TSYM_SCOPED(tsym_buffer) line = { 0 };
	tsym_put_format(&line, ERASE_LINE "%s: ", cli->program);
	tsym_put_printable(&line, tsym_span_of(activity));
	if (total) {
		double share = (double)TSYM_MIN(done, total) / (double)total;
		put_bar(&line, share);
		tsym_put_format(&line, " %.0f%% of %.0f MB", 100 * share, (double)total / 1e6);
		put_time_left(&line, start, now, done, total);
	} else if (done) {
		tsym_put_format(&line, " %.0f MB", (double)done / 1e6);
	}
	if (tsym_buffer_text(&line))
		fputs(line.data, stderr);
}

// A message may quote a trace. Its own later lines are indented, so only those newlines pass.
static void print_message(struct tsym_cli *cli, const char *kind, const char *text)
{
	erase_progress(cli);
	TSYM_SCOPED(tsym_buffer) line = { 0 };
	tsym_put_format(&line, "%s: %s", cli->program, kind);
	for (const char *next; (next = strstr(text, "\n ")); text = next + 1) {
		tsym_put_printable(&line, tsym_span_between(text, next));
		tsym_put_char(&line, '\n');
	}
	tsym_put_printable(&line, tsym_span_of(text));
	fprintf(stderr, "%s\n", tsym_buffer_text(&line) ? line.data : "tracesym: out of memory");
}

static void report_message(void *context, enum tsym_severity severity, const char *text)
{
	struct tsym_cli *cli = context;
	cli->saw_damage |= severity == TSYM_DAMAGE;
	if (!tsym_general.quiet || (severity == TSYM_DAMAGE && tsym_general.strict))
		print_message(cli, severity == TSYM_NOTE ? "note: " : "warning: ", text);
}

void tsym_cli_say(struct tsym_cli *cli, const char *format, ...)
{
	TSYM_AUTO_FREE char *text = TSYM_FORMAT_VARARGS(format);
	print_message(cli, "", text ? text : "out of memory");
}

void tsym_cli_print_error(struct tsym_cli *cli, struct tsym_error *err)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	if (err->remedy) {
		tsym_put_format(&text, "%s; ", err->message);
		tsym_cli_put_remedy(&text, err->remedy, NULL);
	}
	print_message(cli, "", text.size && tsym_buffer_text(&text) ? text.data : err->message);
	tsym_error_destroy(err);
}

bool tsym_cli_may_decorate(int fd)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	return isatty(fd) && !(no_colour && *no_colour) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

void tsym_cli_init(struct tsym_cli *cli, const char *program)
{
	*cli = (struct tsym_cli){
		.program = program,
		.reporter = { report_message, draw_progress, cli, tsym_guard_library_call,
			      tsym_cli_put_remedy, tsym_cli_choice_names,
			      tsym_remove_folder_on_signal },
		.shows_progress = tsym_cli_may_decorate(STDERR_FILENO),
		.next_progress_time = milliseconds_now() + MILLISECONDS_BEFORE_PROGRESS,
	};
}

void tsym_cli_deinit(struct tsym_cli *cli)
{
	erase_progress(cli);
	TSYM_FOR_EACH (offered, &cli->options) {
		if (offered->option->list)
			TSYM_VECTOR_DEINIT(offered->option->list);
	}
	TSYM_VECTOR_DEINIT(&cli->options);
	TSYM_VECTOR_DEINIT(&cli->operands);
	TSYM_VECTOR_DEINIT(&cli->pids);
	TSYM_VECTOR_DEINIT(&cli->snapshots);
	free(cli->cache_dir);
}
