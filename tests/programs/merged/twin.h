// Functions whose code is the same, for compilers and linkers to merge.
#pragma once

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noinline, noclone))
#endif
#define NO_TAIL_CALL __asm__ volatile("")

// Prints the title and the return addresses of its callers.
void report(const char *title);

// `n` tells one set of twins from another.
#define BODY(n)                                                                                    \
	{                                                                                          \
		report(title);                                                                     \
		__asm__ volatile(".rept " #n "; nop; .endr");                                      \
	}

void far_one(const char *title), far_two(const char *title), far_tail(const char *title);
void from_other(const char *title), outer_one(const char *title), outer_two(const char *title);
void tail(const char *title), either(const char *title, int which), real(const char *title);
