#include "cli/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"

#define NOT_EXECUTABLE 126
#define NOT_FOUND 127
#define BY_SIGNAL 128

static _Noreturn void run(int channel, const char *const *argv, const sigset_t *mask)
{
	char go;
	if (read(channel, &go, sizeof(go)) != sizeof(go))
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], (char *const *)argv);
	int number = errno;
	send(channel, &number, sizeof(number), MSG_NOSIGNAL);
	_exit(number == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
}

struct tsym_error *tsym_child_prepare(struct tsym_child *child, const char *const *argv,
				      const sigset_t *mask)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return tsym_error_system(errno, "cannot start %s", argv[0]);
	TSYM_AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid <= 0)
		close(ends[0]);
	if (pid == 0)
		run(theirs, argv, mask);
	if (pid < 0)
		return tsym_error_system(errno, "cannot start %s", argv[0]);
	signal(SIGCHLD, SIG_DFL); // if it came ignored, the status would be lost
	*child = (struct tsym_child){ pid, ends[0], .name = argv[0] };
	return NULL;
}

static void close_channel(struct tsym_child *child)
{
	if (child->name && child->channel >= 0)
		close(child->channel);
	child->channel = -1;
}

static void reap(struct tsym_child *child, int options)
{
	if (child->pid && waitpid(child->pid, &child->status, options) != 0)
		child->pid = 0;
}

struct tsym_error *tsym_child_release(struct tsym_child *child)
{
	int number = 0;
	bool has_failed = send(child->channel, "", 1, MSG_NOSIGNAL) == 1 &&
			  read(child->channel, &number, sizeof(number)) == sizeof(number);
	close_channel(child);
	if (!has_failed)
		return NULL;
	reap(child, 0);
	return tsym_error_system(number, "%s", child->name);
}

bool tsym_child_has_ended(struct tsym_child *child)
{
	reap(child, WNOHANG);
	return !child->pid;
}

void tsym_child_deinit(struct tsym_child *child)
{
	bool was_released = child->channel < 0;
	close_channel(child);
	if (!was_released)
		reap(child, 0);
}

int tsym_child_pass_on_status(const struct tsym_child *child)
{
	if (!WIFSIGNALED(child->status))
		return WEXITSTATUS(child->status);
	int number = WTERMSIG(child->status);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }); // ours would take the place of the command's
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return BY_SIGNAL + number;
}
