#include "twin.h"
#include <execinfo.h>
#include <stdio.h>

KEEP void report(const char *title)
{
	void *frames[16];
	int count = backtrace(frames, 16);
	printf("stack %s", title);
	for (int i = 1; i < count; i++)
		printf(" %p", frames[i]);
	putchar('\n');
}

__attribute__((destructor)) static void print_maps(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	for (int c; maps && (c = getc(maps)) != EOF;)
		putchar(c);
}
