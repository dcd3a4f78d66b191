// Prints each sample's time and innermost function, and then how far the trace can be trusted:
//   cc stream_trace.c $(pkg-config --cflags --libs tracesym) && ./a.out perf.data [SNAPSHOT]
#include <inttypes.h>
#include <stdio.h>

#include <tracesym/tracesym.h>

#define SECOND 1000000000

static bool print_sample(void *out, const struct tsym_call_stack *sample)
{
	const char *function = sample->depth ? sample->calls[0]->function : NULL;
	return fprintf(out, "%" PRIu64 ".%09" PRIu64 " %s\n", sample->time / SECOND,
		       sample->time % SECOND, function ? function : "?") > 0;
}

static void print_health(const struct tsym_trace_health *health)
{
	printf("%s: %" PRIu64 " of %" PRIu64 " samples have a named leaf\n", health->verdict,
	       health->named_leaves, health->samples);
	for (size_t i = 0; i < health->fault_count; i++)
		printf("  %" PRIu64 " samples: %s\n", health->faults[i]->samples,
		       health->faults[i]->cause);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fprintf(stderr, "usage: %s TRACE [SNAPSHOT]\n", argv[0]);
		return 2;
	}
	struct tsym_opts opts = { .size = sizeof(opts),
				  .flags = TSYM_NO_LINES,
				  .snapshot = argv[2] };
	struct tsym_stacks *sum;
	struct tsym_error *err = tsym_stream_trace(argv[1], &opts, print_sample, stdout, &sum);
	if (err) {
		int status = tsym_error_code(err) == TSYM_ERROR_MISSING ? 2 : 1;
		fprintf(stderr, "%s\n", tsym_error_message(err));
		tsym_error_destroy(err);
		return status;
	}
	print_health(tsym_stacks_health(sum));
	tsym_stacks_destroy(sum);
	return 0;
}
