// The command that is recorded. Its input, output, signals and exit status pass through.
#pragma once

#include <signal.h>

#include "base/error.h"

struct tsym_child {
	pid_t pid;   // 0 if there is none, or it has been waited for
	int channel; // to the child, until its exec
	int status;  // as waitpid() gives it
	const char *name;
};

// Forks, and lets the child wait. It will run the command with the signal mask `mask`.
TSYM_CHECK struct tsym_error *tsym_child_prepare(struct tsym_child *child, const char *const *argv,
						 const sigset_t *mask);
// If the command cannot be run, `status` is what a shell would give.
TSYM_CHECK struct tsym_error *tsym_child_release(struct tsym_child *child);
// Does not wait.
bool tsym_child_has_ended(struct tsym_child *child);
// A child that was never released ends without running the command.
void tsym_child_deinit(struct tsym_child *child);
// The exit status to give. If a signal has ended the child, it ends this process too.
int tsym_child_pass_on_status(const struct tsym_child *child);
