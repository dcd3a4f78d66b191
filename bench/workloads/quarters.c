// Four parts of equal cost. FIRST_PART, in percent, makes the first slower.
#include <stdlib.h>

#ifndef FIRST_PART
#define FIRST_PART 100
#endif

static volatile unsigned long state;

static __attribute__((noinline)) void spin(long steps)
{
	for (long i = 0; i < steps; i++)
		state = state * 6364136223846793005u + 1;
}

#define PART(name, percent)                                                                        \
	static __attribute__((noinline)) void name(long steps)                                     \
	{                                                                                          \
		spin(steps *(percent) / 100);                                                      \
	}

PART(parse, FIRST_PART)
PART(check, 100)
PART(optimise, 100)
PART(emit, 100)

// The argument is the number of steps of each part in a round.
int main(int argc, char **argv)
{
	long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	for (int round = 0; round < 50; round++) {
		parse(steps);
		check(steps);
		optimise(steps);
		emit(steps);
	}
	return 0;
}
