#include "cli/recording_run.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "cli/engine.h"
#include "cli/group_witness.h"
#include "cli/recording_file.h"

// A command that is told to stop mostly writes its last words and its JIT map first.
#define GRACE TSYM_SECOND

struct session {
	struct tsym_recording_run *run;
	sigset_t given_mask;
	int signal_fd, witness;
	int64_t deadline; // 0 for none
};

static void session_deinit(struct session *session)
{
	tsym_cleanup_close(&session->signal_fd);
	tsym_cleanup_close(&session->witness);
	sigprocmask(SIG_SETMASK, &session->given_mask, NULL);
}

static bool asks_to_stop(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

// SIGHUP stays ignored under nohup. A shell also ignores SIGINT for a job in the background, where
// it is still how a script ends a recording.
static struct tsym_error *catch_signals(struct session *session)
{
	sigset_t caught;
	sigemptyset(&caught);
	for (int number = 1; number <= SIGRTMAX; number++) {
		if (asks_to_stop(number) || number == SIGUSR1 || number == SIGUSR2 ||
		    number == SIGALRM || number == SIGCHLD || number >= SIGRTMIN)
			sigaddset(&caught, number);
	}
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&caught, SIGHUP);
	sigprocmask(SIG_BLOCK, &caught, &session->given_mask);
	session->signal_fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	return session->signal_fd < 0 ? tsym_error_system(errno, "cannot start recording") : NULL;
}

static void pass_on(const struct session *session, const struct signalfd_siginfo *info)
{
	pid_t child = session->run->child.pid;
	int number = (int)info->ssi_signo;
	bool has_it =
		tsym_group_got_signal(session->witness, number) && getpgid(child) == getpgrp();
	if (has_it || (pid_t)info->ssi_pid == child)
		return;
	kill(child, number);
	if (number == SIGHUP && info->ssi_code == SI_KERNEL) // as a terminal that hangs up does
		kill(child, SIGCONT);
}

static void take_signals(struct session *session)
{
	bool has_child = session->run->child.pid;
	struct signalfd_siginfo info;
	while (read(session->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		if (has_child)
			pass_on(session, &info);
		int64_t deadline = tsym_now(CLOCK_MONOTONIC) + (has_child ? GRACE : 0);
		if (!has_child || asks_to_stop((int)info.ssi_signo))
			session->deadline = TSYM_MIN(session->deadline ?: deadline, deadline);
	}
}

// A process that has ended stays listed until its parent asks, with no threads but the first.
static bool is_alive(int32_t pid)
{
	char path[32], space[4096];
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	struct tsym_span status = tsym_file_peek(path, space, sizeof(space));
	return status.size && !(tsym_span_find(status, "\nState:\tZ") &&
				tsym_span_find(status, "\nThreads:\t1\n"));
}

static bool has_work(struct session *session)
{
	const struct tsym_record_plan *plan = &session->run->plan;
	if (session->deadline && tsym_now(CLOCK_MONOTONIC) >= session->deadline)
		return false;
	if (session->run->command)
		return !tsym_child_has_ended(&session->run->child);
	for (size_t i = 0; i < plan->pid_count; i++) {
		if (is_alive(plan->pids[i]))
			return true;
	}
	return false;
}

static struct tsym_error *follow(struct session *session, struct tsym_recorder *recorder)
{
	if (session->run->duration)
		session->deadline = tsym_now(CLOCK_MONOTONIC) + (int64_t)session->run->duration;
	while (has_work(session)) {
		struct pollfd watched[] = { { tsym_recorder_fd(recorder), POLLIN },
					    { session->signal_fd, POLLIN } };
		int64_t pause = TSYM_RECORDER_FLUSH_MS;
		if (session->deadline)
			pause = TSYM_MIN(pause, (session->deadline - tsym_now(CLOCK_MONOTONIC)) /
								TSYM_MILLISECOND +
							1);
		poll(watched, TSYM_COUNT_OF(watched), (int)TSYM_MAX(pause, 0));
		if (watched[1].revents)
			take_signals(session);
		TSYM_TRY(tsym_recorder_step(recorder));
	}
	return tsym_recorder_finish(recorder);
}

static void await_child(struct session *session)
{
	while (!tsym_child_has_ended(&session->run->child)) {
		poll(&(struct pollfd){ session->signal_fd, POLLIN }, 1, -1);
		take_signals(session);
	}
}

// Each thread takes a few descriptors for each CPU, and each mapped file one or two.
static void allow_many_files(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static struct tsym_error *record(struct tsym_cli *cli, struct session *session)
{
	struct tsym_recording_run *run = session->run;
	struct tsym_loader_config config;
	TSYM_SCOPED(tsym_recording_file) file = { 0 };
	TSYM_AUTO(tsym_recorder) recorder = NULL;
	allow_many_files();
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.selection = (struct tsym_selection){ 0 };
	TSYM_TRY(tsym_recorder_create(&run->plan, &config, &recorder));
	TSYM_TRY(tsym_recording_file_create(&file, run->path));
	TSYM_TRY(tsym_recorder_start(recorder, file.fd, run->path));
	if (run->command)
		TSYM_TRY(tsym_child_release(&run->child));
	else if (!run->duration)
		tsym_report(&cli->reporter, TSYM_NOTE, "recording; Ctrl-C ends it");
	TSYM_TRY(tsym_recording_file_name(&file));
	struct tsym_error *err = follow(session, recorder);
	if (!err && run->command && !run->child.pid && tsym_recorder_has_orphans(recorder))
		tsym_report(&cli->reporter, TSYM_NOTE,
			    "the recording ends with the command, which left processes running");
	return err ? tsym_error_wrap(err,
				     "the recording ends early, and what was written is readable")
		   : NULL;
}

// Else a file of ours could take the place of a closed one, and receive messages.
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR | O_CLOEXEC);
	}
}

// Whoever is at their other ends must see when the command closes them.
static void let_go_of_input_and_output(void)
{
	TSYM_AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
}

struct tsym_error *tsym_cli_record(struct tsym_cli *cli, struct tsym_recording_run *run)
{
	TSYM_SCOPED(session) session = { run, .witness = -1 };
	fill_standard_descriptors();
	TSYM_TRY(catch_signals(&session));
	int32_t pid = 0;
	if (run->command) {
		session.witness = tsym_group_witness_start();
		TSYM_TRY(tsym_child_prepare(&run->child, run->command, &session.given_mask));
		let_go_of_input_and_output();
		pid = run->child.pid;
		run->plan.pids = &pid;
		run->plan.pid_count = 1;
		run->plan.awaits_exec = true;
	}
	signal(SIGPIPE, SIG_IGN); // a closed standard error must not cost the command's status
	struct tsym_error *err = record(cli, &session);
	run->plan.pids = NULL;
	bool has_run = run->child.channel < 0;
	tsym_child_deinit(&run->child);
	if (!has_run)
		run->child.status = 0;
	await_child(&session);
	take_signals(&session);
	return err;
}
