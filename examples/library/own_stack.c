// Names its own stack, as a profiler would: from mappings that it has gathered, and through a
// symbolizer that the targets of all processes can share.
//   cc -g own_stack.c $(pkg-config --cflags --libs tracesym) && ./a.out
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

#include <tracesym/tracesym.h>

#define MOST 64

struct mappings {
	struct tsym_file_mapping items[MOST];
	size_t count;
};

static int add_code(struct dl_phdr_info *file, size_t size, void *context)
{
	struct mappings *mappings = context;
	(void)size;
	for (int i = 0; i < file->dlpi_phnum && mappings->count < MOST; i++) {
		const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		mappings->items[mappings->count++] = (struct tsym_file_mapping){
			.size = sizeof(struct tsym_file_mapping),
			.start = file->dlpi_addr + segment->p_vaddr,
			.end = file->dlpi_addr + segment->p_vaddr + segment->p_memsz,
			.offset = segment->p_offset,
			.path = *file->dlpi_name ? file->dlpi_name : "/proc/self/exe",
		};
	}
	return 0;
}

static void print_call(const struct tsym_call *call)
{
	if (call->function)
		printf("%s+%#" PRIx64 "/%#" PRIx64 " at %s:%u:%u\n", call->function,
		       call->address - call->symbol_start, call->symbol_size,
		       call->file ? call->file : "?", call->line, call->column);
	else
		printf("%#" PRIx64 " in build %s: %s\n", call->address,
		       call->build_id ? call->build_id : "?", call->reason);
}

__attribute__((noinline)) static struct tsym_error *print_own_stack(struct tsym_symbolizer *shared)
{
	void *returns[MOST];
	uint64_t addresses[MOST];
	size_t depth = (size_t)backtrace(returns, MOST);
	for (size_t i = 0; i < depth; i++)
		addresses[i] = (uintptr_t)returns[i] - 1;
	struct mappings mappings = { .count = 0 };
	dl_iterate_phdr(add_code, &mappings);

	struct tsym_opts opts = { .size = sizeof(opts), .symbolizer = shared };
	struct tsym_target *target = NULL;
	struct tsym_stacks *stacks = NULL;
	struct tsym_error *err =
		tsym_target_open_mappings(mappings.items, mappings.count, &opts, &target);
	if (!err)
		err = tsym_target_name(target, addresses, depth, &stacks);
	for (size_t i = 0; !err && i < depth; i++) {
		const struct tsym_call_stack *stack = tsym_stacks_at(stacks, i);
		for (size_t call = 0; call < stack->depth; call++)
			print_call(stack->calls[call]);
	}
	tsym_stacks_destroy(stacks);
	tsym_target_destroy(target);
	return err;
}

int main(void)
{
	struct tsym_symbolizer *shared = NULL;
	struct tsym_error *err = tsym_symbolizer_create(NULL, &shared);
	if (!err)
		err = print_own_stack(shared);
	tsym_symbolizer_destroy(shared);
	if (!err)
		return 0;
	fprintf(stderr, "%s\n", tsym_error_message(err));
	tsym_error_destroy(err);
	return 1;
}
