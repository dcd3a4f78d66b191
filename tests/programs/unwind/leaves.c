// Every way to reach a function that has no frame record, sampled by sampler.c.
// Each function adds to its callee's result, except where the call is meant to become a jump.
#include <stdlib.h>
#include <string.h>

#include "sampler.h"

#define FUNCTION __attribute__((noinline, used)) static int

#ifdef __x86_64__
#define REPEATS 1
#else
#define REPEATS 300 // so that the timer finds this code, and not only the emulator's system calls
#endif

static volatile int sink, rounds = 3;
static const char *volatile text = "some text";

FUNCTION leaf(void)
{
	for (int i = 0; i < rounds; i++)
		sink += i;
	return sink;
}

static int (*volatile leaf_pointer)(void) = leaf;

FUNCTION direct(void)
{
	return leaf() + 1;
}

FUNCTION jumps_to_direct(void)
{
	sink++;
	return direct();
}

FUNCTION jumps_to_leaf(void)
{
	sink++;
	return leaf();
}

FUNCTION calls_a_jumper(void)
{
	return jumps_to_leaf() + 2;
}

FUNCTION calls_a_pointer(void)
{
	return leaf_pointer() + 3;
}

FUNCTION called_by_pointer(void)
{
	return leaf() + 4;
}

static int (*volatile caller_pointer)(void) = called_by_pointer;

FUNCTION calls_a_library(void)
{
	return (int)strlen(text) + rand_r((unsigned *)&sink);
}

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right + leaf() * 0;
}

FUNCTION sorts(void)
{
	int numbers[] = { 3, 1, 2 };
	qsort(numbers, 3, sizeof(*numbers), compare);
	return numbers[0];
}

FUNCTION all(void)
{
	return direct() + jumps_to_direct() + calls_a_jumper() + calls_a_pointer() +
	       caller_pointer() + calls_a_library() + sorts();
}

int main(void)
{
	sink = all(); // binds the library's functions
	sampler_start();
	do {
		for (int i = 0; i < REPEATS; i++)
			sink += all() + leaf();
	} while (sampler_wants_more());
	sampler_stop();
	return 0;
}
