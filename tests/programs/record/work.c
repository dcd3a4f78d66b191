// A known call tree. Each argument is a step, and those with a number take that many milliseconds.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef NAME
#define NAME hot
#endif
#define KEEP __attribute__((noinline, noclone))
#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")

static long milliseconds;

static long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void inlined_loop(void)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
}

KEEP void NAME(void)
{
	long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000;
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		inlined_loop();
}

KEEP void descend(int depth, size_t frame_size)
{
	volatile char *frame = __builtin_alloca(frame_size);
	memset((char *)frame, 1, frame_size);
	if (depth)
		descend(depth - 1, frame_size);
	else
		NAME();
	frame[0] = 0;
}

KEEP void touch_new_pages(void)
{
	long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000;
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
}

KEEP void *worker(void *unused)
{
	NAME();
	NO_TAIL_CALL;
	return unused;
}

KEEP void long_wait(long time)
{
	char text[100] = { 0 }; // so that its frame has a size
	usleep(time * 1000);
	printf("%s", text);
}

KEEP void short_waits(void)
{
	for (int i = 0; i < milliseconds; i++)
		usleep(1000);
	NO_TAIL_CALL;
}

// Prints how long each part took, in microseconds.
KEEP void *waiter(void *unused)
{
	long start = now(CLOCK_MONOTONIC);
	long_wait(milliseconds);
	long middle = now(CLOCK_MONOTONIC);
	short_waits();
	NAME();
	printf("%ld %ld\n", middle - start, now(CLOCK_MONOTONIC) - start);
	return unused;
}

KEEP void *sleeper(void *unused)
{
	long_wait(1000000);
	NO_TAIL_CALL;
	return unused;
}

KEEP void behind_buffer(void)
{
	char buffer[32768]; // whose pages are never touched
	usleep(milliseconds * 1000);
	__asm__ volatile("" : : "r"(buffer) : "memory");
}

static void in_threads(void *(*body)(void *), int count)
{
	pthread_t threads[2];
	for (int i = 0; i < count; i++) {
		pthread_create(&threads[i], NULL, body, NULL);
		pthread_setname_np(threads[i], "other");
	}
	for (int i = 0; i < count && body != sleeper; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i], *number = strchr(step, '=');
		milliseconds = number ? atol(number + 1) : 0;
		if (!strncmp(step, "spin", 4))
			NAME();
		else if (!strncmp(step, "deep", 4)) // 40 KB
			descend(39, 1000);
		else if (!strncmp(step, "huge", 4)) // 400 KB
			descend(39, 10000);
		else if (!strncmp(step, "faults", 6))
			touch_new_pages();
		else if (!strncmp(step, "threads", 7))
			in_threads(worker, 2);
		else if (!strncmp(step, "waits", 5))
			in_threads(waiter, 1);
		else if (!strncmp(step, "buffer", 6))
			behind_buffer();
		else if (!strcmp(step, "sleeper"))
			in_threads(sleeper, 1);
		else if (!strcmp(step, "ready"))
			puts("ready");
		else if (!strcmp(step, "input"))
			getchar();
	}
	return 0;
}
