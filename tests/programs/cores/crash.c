// Crashes or waits as its arguments say: HOW, then the numbers of threads and of megabytes.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink;
static void (*volatile nothing)(void);
static pthread_barrier_t started;
char *volatile heap;

APART void *worker(void *unused)
{
	pthread_barrier_wait(&started);
	for (;;)
		pause(); // at-worker
}

APART int load(volatile int *pointer)
{
	return *pointer; // at-load
}

APART void recurse(int depth)
{
	volatile unsigned char room[64];
	room[0] = (unsigned char)depth;
	if (sink >= 0)
		recurse(depth + 1);
	sink = room[0];
}

// Its status says whether the wait was left undisturbed.
APART void wait_for_input(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);
	epoll_ctl(set, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	puts("ready");
	fflush(stdout);
	_exit(epoll_wait(set, &event, 1, -1) != 1);
}

// No signal, and so no tracer, can stop it meanwhile.
APART void wait_for_child(void)
{
	if (vfork() == 0)
		wait_for_input();
	_exit(0);
}

static void on_fault(int signal)
{
	if (sink)
		wait_for_input();
	abort(); // at-handler
}

static void handle_on_own_stack(void)
{
	sigaltstack(&(stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault, .sa_flags = SA_ONSTACK },
		  NULL);
}

static inline __attribute__((always_inline)) void inner(const char *how)
{
	sink = strstr(how, "wait") != NULL;
	if (strstr(how, "handler"))
		handle_on_own_stack();
	if (strstr(how, "null"))
		nothing(); // at-null
	else if (strstr(how, "overflow"))
		recurse(0);
	else if (strcmp(how, "wait") == 0)
		wait_for_input();
	else if (strcmp(how, "vfork") == 0)
		wait_for_child();
	else
		sink = load((int *)16); // at-inner
}

APART void outer(const char *how)
{
	inner(how); // at-outer
	sink++;
}

int main(int argc, char **argv)
{
	int threads = argc > 2 ? atoi(argv[2]) : 0;
	size_t size = argc > 3 ? (size_t)atoi(argv[3]) << 20 : 1;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	pthread_barrier_init(&started, NULL, (unsigned)threads + 1);
	for (int i = 0; i < threads; i++)
		pthread_create(&(pthread_t){ 0 }, &small, worker, NULL);
	pthread_barrier_wait(&started);
	heap = memset(malloc(size), 1, size);
	usleep(threads ? 200000 : 0);
	outer(argv[1]); // at-main
	return 0;
}
