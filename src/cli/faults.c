// Handlers may interrupt malloc(), so they use only system calls and plain string functions.
#include "cli/faults.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>

#include "base/file.h"
#include "base/number.h"
#include "base/stop_signals.h"
#include "base/temporary.h"
#include "codec/maps_line.h"

#define TICKS_PER_SECOND 4
#define HANDLER_STACK_SIZE (1 << 16)

static const char *program_name;
static int fault_status;
static char unfinished_path[PATH_MAX];
static const char *_Atomic guarded_subject;
static atomic_uint ticks_left;

static struct folder {
	struct folder *next;
	char path[];
} * _Atomic temporary_folders;

static void remove_unfinished(void)
{
	unlink(unfinished_path);
	for (const struct folder *folder = temporary_folders; folder; folder = folder->next)
		tsym_temporary_remove(folder->path);
}

static void say(const char *text)
{
	if (tsym_write_all(STDERR_FILENO, tsym_span_of(text)) != 0)
		_exit(fault_status);
}

static void say_escaped(struct tsym_span text)
{
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = (uint8_t)text.data[i];
		char plain[] = { (char)c, 0 };
		char escaped[] = "\\x00";
		tsym_write_hex(escaped + 2, 2, c);
		say(c >= ' ' && c <= '~' ? plain : escaped);
	}
}

static _Noreturn void fail(struct tsym_span subject, const char *cause)
{
	static atomic_flag is_failing = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&is_failing))
		pause(); // another thread is ending the program

	remove_unfinished();
	say(program_name);
	say(": ");
	say_escaped(subject);
	say(cause);
	_exit(fault_status);
}

static void remove_unfinished_and_die(int number)
{
	remove_unfinished();
	signal(number, SIG_DFL);
	raise(number);
}

// The path of the file that is mapped at `address`, kept in `line`. Empty if it is unknown.
static struct tsym_span find_mapped_file(uintptr_t address, char *line, size_t capacity)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	for (size_t size = 0; size < capacity && read(fd, line + size, 1) == 1;) {
		if (line[size++] != '\n')
			continue;
		struct tsym_maps_line mapping;
		if (tsym_maps_line_parse((struct tsym_span){ line, size - 1 }, &mapping) &&
		    address >= mapping.start && address < mapping.end)
			return mapping.path;
		size = 0;
	}
	return TSYM_SPAN("");
}

static void on_lost_page(int number, siginfo_t *info, void *context)
{
	if (info->si_code != BUS_ADRERR) {
		remove_unfinished_and_die(number);
		return;
	}
	char line[2 * PATH_MAX];
	struct tsym_span path = find_mapped_file((uintptr_t)info->si_addr, line, sizeof(line));
	fail(path.size ? path : TSYM_SPAN("a mapped file"),
	     ": the file shrank, or its device failed, while it was being read\n");
}

static void on_crash(int number)
{
	const char *subject = guarded_subject;
	if (subject)
		fail(tsym_span_of(subject),
		     " crashed: the input is damaged, or memory has run out\n");
	remove_unfinished_and_die(number);
}

static void on_tick(int number)
{
	const char *subject = guarded_subject;
	if (subject && atomic_fetch_sub(&ticks_left, 1) == 0)
		fail(tsym_span_of(subject), " makes no progress: the input is damaged\n");
}

// Leaves alone a signal that is ignored, as under nohup, or that a sanitizer handles.
static void handle(int number, void (*handler)(int))
{
	struct sigaction action;
	if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
		return;
	action = (struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK };
	sigaction(number, &action, NULL);
}

static void do_nothing(int number)
{
}

void tsym_catch_faults(const char *program, int exit_status)
{
	program_name = program;
	fault_status = exit_status;
	// A write past the file size limit then fails like any other. Unlike an ignored signal, a
	// handler does not pass to a command that we run.
	handle(SIGXFSZ, do_nothing);
	struct sigaction action = { .sa_sigaction = on_lost_page, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, NULL);
}

static void handle_stop_signals(void)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(tsym_stop_signals); i++)
		handle(tsym_stop_signals[i], remove_unfinished_and_die);
}

void tsym_remove_on_signal(const char *path)
{
	snprintf(unfinished_path, sizeof(unfinished_path), "%s", path);
	handle_stop_signals();
}

void tsym_remove_folder_on_signal(const char *path)
{
	struct folder *folder = malloc(sizeof(*folder) + strlen(path) + 1);
	if (!folder)
		return;
	folder->next = temporary_folders;
	memcpy(folder->path, path, strlen(path) + 1);
	temporary_folders = folder;
	handle_stop_signals();
}

// The timer runs on, so that a guarded call costs no system call.
static void start_guarding(void)
{
	static char memory[HANDLER_STACK_SIZE]; // the crash may be a stack overflow
	stack_t stack;
	if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL);
	static const int crashes[] = { SIGABRT, SIGSEGV, SIGFPE, SIGTRAP }; // the last is GLib's
	for (size_t i = 0; i < TSYM_COUNT_OF(crashes); i++)
		handle(crashes[i], on_crash);

	handle(SIGPROF, on_tick);
	struct timeval tick = { .tv_usec = 1000000 / TICKS_PER_SECOND };
	setitimer(ITIMER_PROF, &(struct itimerval){ tick, tick }, NULL);
}

void tsym_guard_library_call(void *context, const char *subject, unsigned cpu_seconds)
{
	static bool has_started;
	if (!has_started)
		start_guarding();
	has_started = true;
	atomic_store_explicit(&ticks_left, cpu_seconds * TICKS_PER_SECOND, memory_order_relaxed);
	atomic_store_explicit(&guarded_subject, subject, memory_order_release);
}
