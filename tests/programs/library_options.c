// Prints frames through the library:
//   library_options cache DIR BINARY ADDRESS | vmlinux FILE TRACE | processes COUNT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tracesym/tracesym.h>

#define MOST_PROCESSES 100

static void check(struct tsym_error *err)
{
	if (err) {
		fprintf(stderr, "%s\n", tsym_error_message(err));
		exit(1);
	}
}

static void print(struct tsym_stacks *stacks)
{
	const struct tsym_call_stack *stack = tsym_stacks_at(stacks, 0);
	for (size_t i = 0; i < stack->depth; i++)
		printf("%s:%u\n", stack->calls[i]->function, stack->calls[i]->line);
	tsym_stacks_destroy(stacks);
}

// Names puts() in several forked processes, and shows this one's maps while all targets are open.
static void name_in_processes(int count)
{
	struct tsym_opts opts = { .size = sizeof(opts) };
	check(tsym_symbolizer_create(NULL, &opts.symbolizer));
	int hold[2];
	if (pipe(hold) < 0)
		exit(1);
	pid_t children[MOST_PROCESSES];
	for (int i = 0; i < count; i++) {
		char byte;
		if ((children[i] = fork()) == 0)
			_exit(close(hold[1]) + (int)read(hold[0], &byte, 1));
	}
	for (int i = 0; i < count; i++) {
		struct tsym_target *target;
		struct tsym_stacks *stacks;
		check(tsym_target_open_process(children[i], &opts, &target));
		check(tsym_target_name(target, &(uint64_t){ (uintptr_t)puts }, 1, &stacks));
		print(stacks);
	}
	FILE *maps = fopen("/proc/self/maps", "r");
	for (int c; (c = getc(maps)) != EOF;)
		putchar(c);
}

int main(int argc, char **argv)
{
	struct tsym_opts opts = { .size = sizeof(opts) };
	struct tsym_target *target;
	struct tsym_stacks *stacks;
	if (argc == 3 && strcmp(argv[1], "processes") == 0) {
		name_in_processes((int)strtol(argv[2], NULL, 10));
	} else if (argc == 4 && strcmp(argv[1], "vmlinux") == 0) {
		opts.vmlinux = argv[2];
		check(tsym_read_trace(argv[3], &opts, &stacks));
		print(stacks);
	} else if (argc == 5) {
		opts.cache_dir = argv[2];
		check(tsym_target_open_file(argv[3], &opts, &target));
		check(tsym_target_name(target, &(uint64_t){ strtoull(argv[4], NULL, 16) }, 1,
				       &stacks));
		tsym_target_destroy(target);
		print(stacks);
	}
	return 0;
}
