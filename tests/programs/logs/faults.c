// Goes wrong as its argument says. Tests find lines by the words in their comments.
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

int shared;
static volatile int sink;

static void print_maps(void)
{
	char text[4096];
	int fd = open("/proc/self/maps", O_RDONLY);
	for (ssize_t size; (size = read(fd, text, sizeof(text))) > 0;)
		fwrite(text, 1, (size_t)size, stdout);
}

APART void report(const char *how)
{
	void *frames[32];
	int count = backtrace(frames, 32); // at-report
	if (strcmp(how, "bare") == 0) {
		for (int i = 0; i < count; i++)
			printf("#%d %p\n", i, frames[i]);
		print_maps();
	} else if (strcmp(how, "strings") == 0) {
		char **lines = backtrace_symbols(frames, count);
		for (int i = 0; i < count; i++)
			puts(lines[i]);
	} else {
		backtrace_symbols_fd(frames, count, STDOUT_FILENO);
	}
}

static void on_fault(int signal)
{
	report("signal");
	_exit(0);
}

APART int load(int *pointer)
{
	return *pointer; // at-load
}

static void *race(void *unused)
{
	shared++; // at-race
	return NULL;
}

static inline __attribute__((always_inline)) void inner(const char *how)
{
#ifdef REBUILT
	sink += atoi(how);
#endif
	if (strcmp(how, "freed") == 0) {
		int *volatile pointer = malloc(sizeof(int));
		free(pointer);
		sink = load(pointer); // at-freed
	} else if (strcmp(how, "signal") == 0) {
		signal(SIGSEGV, on_fault);
		sink = load((int *)(long)sink);
	} else if (strcmp(how, "overflow") == 0) {
		sink = 0x7fffffff;
		sink += (int)strlen(how); // at-overflow
	} else if (strcmp(how, "race") == 0) {
		pthread_t thread;
		pthread_create(&thread, NULL, race, NULL);
		usleep(50000);
		shared++;
		pthread_join(thread, NULL);
	} else {
		report(how); // at-inner
	}
}

APART void outer(const char *how)
{
	inner(how); // at-outer
	sink++;
}

int main(int argc, char **argv)
{
	outer(argv[1]); // at-main
	return 0;
}
