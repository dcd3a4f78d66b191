// Tells a signal that was sent to this process from one that its whole group got, as from a
// terminal or from timeout(1). Nothing in a signal says so, so a small process in the group is
// asked.
#pragma once

#include <stdbool.h>

// The signals in question must be blocked. Returns a descriptor, or -1. Closing it ends the
// witness.
int tsym_group_witness_start(void);
bool tsym_group_got_signal(int witness, int number);
