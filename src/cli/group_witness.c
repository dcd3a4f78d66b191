#include "cli/group_witness.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_NS 5000000 // the group's members are signalled one after the other
#define LONGEST_ANSWER_MS 2000

static _Noreturn void answer(int channel)
{
	prctl(PR_SET_NAME, "signal witness"); // so that killall does not pass for a group's signal
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	for (int number; read(channel, &number, sizeof(number)) == sizeof(number);) {
		sigset_t only;
		sigemptyset(&only);
		sigaddset(&only, number);
		bool got =
			sigtimedwait(&only, NULL, &(struct timespec){ 0, PATIENCE_NS }) == number;
		send(channel, &got, sizeof(got), MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

// It is a grandchild, so that the command stays the only child.
int tsym_group_witness_start(void)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	pid_t parent = fork();
	if (parent == 0) {
		close(ends[0]);
		if (fork() == 0)
			answer(ends[1]);
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	if (parent > 0)
		waitpid(parent, NULL, 0);
	return ends[0];
}

bool tsym_group_got_signal(int witness, int number)
{
	bool got = false;
	return send(witness, &number, sizeof(number), MSG_NOSIGNAL) == sizeof(number) &&
	       poll(&(struct pollfd){ witness, POLLIN }, 1, LONGEST_ANSWER_MS) > 0 &&
	       read(witness, &got, sizeof(got)) == sizeof(got) && got;
}
