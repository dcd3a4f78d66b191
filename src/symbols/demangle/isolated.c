#include "symbols/demangle/isolated.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/cleanup.h"

// Nothing is freed during a run, so this bounds the time too. A text that grows by doubling takes
// up to four times its size.
#define MEMORY_BUDGET (8 * TSYM_LONGEST_DEMANGLED_NAME)

// The parsers recurse, and have been seen to take 600 bytes of stack for each byte of a name.
#define STACK_PER_BYTE 4096
#define LONGEST_ON_CALLERS_STACK 1024

struct run {
	enum tsym_isolated_demangler demangler;
	const char *mangled, *result;
	struct tsym_arena arena;
	size_t spent;
	bool lacks_memory;
	jmp_buf stop; // the libraries have no other way to give up
};

struct block {
	size_t size;
	max_align_t bytes[];
};

// An allocator has no argument for it. It is set only during a call.
static _Thread_local struct run *current_run;

// What the copies define, and what they call.
char *tsym_isolated___cxa_demangle(const char *mangled, char *out, size_t *size, int *status);
char *tsym_isolated_dlang_demangle(const char *mangled, int options);
void *tsym_isolated_malloc(size_t size);
void *tsym_isolated_realloc(void *old, size_t size);
void tsym_isolated_free(void *bytes);
_Noreturn void tsym_isolated_abort(void);

void tsym_isolated_abort(void)
{
	longjmp(current_run->stop, 1);
}

void *tsym_isolated_malloc(size_t size)
{
	struct run *run = current_run;
	size_t overhead = sizeof(struct block) + _Alignof(struct block);
	if (size > MEMORY_BUDGET || (run->spent += size + overhead) > MEMORY_BUDGET)
		tsym_isolated_abort();
	char *space = tsym_arena_alloc(&run->arena, size + overhead);
	run->lacks_memory = !space;
	if (!space)
		tsym_isolated_abort();
	struct block *block = (void *)(space + -(uintptr_t)space % _Alignof(struct block));
	block->size = size;
	return block->bytes;
}

void *tsym_isolated_realloc(void *old, size_t size)
{
	void *bytes = tsym_isolated_malloc(size);
	if (old) {
		const struct block *block = (void *)((char *)old - offsetof(struct block, bytes));
		memcpy(bytes, old, TSYM_MIN(size, block->size));
	}
	return bytes;
}

void tsym_isolated_free(void *bytes)
{
}

#define ALIAS(name, target)                                                                        \
	__typeof__(tsym_isolated_##target) tsym_isolated_##name                                    \
		__attribute__((alias("tsym_isolated_" #target)))

ALIAS(xmalloc, malloc);
ALIAS(xrealloc, realloc);
// How the versions of libc++abi report a failed assertion, which a damaged name can cause.
_Noreturn ALIAS(abort_message, abort);
_Noreturn ALIAS(__abort_message, abort);
_Noreturn ALIAS(__assert_fail, abort);
_Noreturn ALIAS(_ZNSt3__122__libcpp_verbose_abortEPKcz, abort);
_Noreturn ALIAS(_ZSt9terminatev, abort);

static void *call(void *argument)
{
	struct run *run = current_run = argument;
	if (setjmp(run->stop) == 0)
		run->result =
			run->demangler == TSYM_DEMANGLER_D
				? tsym_isolated_dlang_demangle(run->mangled, 0)
				: tsym_isolated___cxa_demangle(run->mangled, NULL, NULL, NULL);
	current_run = NULL;
	return NULL;
}

static void call_on_own_stack(struct run *run, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	run->lacks_memory = pthread_attr_init(&attributes) != 0;
	if (run->lacks_memory)
		return;
	if (pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
	    pthread_create(&thread, &attributes, call, run) == 0)
		pthread_join(thread, NULL);
	else
		run->lacks_memory = true;
	pthread_attr_destroy(&attributes);
}

static bool run_once(enum tsym_isolated_demangler demangler, const char *mangled,
		     struct tsym_buffer *text)
{
	struct run run = { demangler, mangled };
	size_t size = strlen(mangled);
	if (size <= LONGEST_ON_CALLERS_STACK)
		call(&run);
	else
		call_on_own_stack(&run, size * STACK_PER_BYTE);

	struct tsym_span result = tsym_span_of(run.result);
	text->size = 0;
	if (result.size <= TSYM_LONGEST_DEMANGLED_NAME)
		tsym_put_span(text, result);
	if (run.lacks_memory)
		text->failure = ENOMEM;
	tsym_arena_deinit(&run.arena);
	return text->size && !text->failure;
}

// LLVM prints the expansion of an empty pack ("JE") and then erases it, which can take exponential
// time in little memory. With a type of the same length in the pack's place, the budget sees it.
static bool has_bounded_packs(const char *mangled, struct tsym_buffer *text)
{
	if (!strstr(mangled, "JE"))
		return true;
	TSYM_AUTO_FREE char *trial = strdup(mangled);
	if (!trial) {
		text->failure = ENOMEM;
		return false;
	}
	for (char *pack = trial; (pack = strstr(pack, "JE"));) {
		pack[0] = 'D';
		pack[1] = 'n';
	}
	return run_once(TSYM_DEMANGLER_LLVM, trial, text);
}

bool tsym_demangle_isolated(enum tsym_isolated_demangler demangler, const char *mangled,
			    struct tsym_buffer *text)
{
	return (demangler != TSYM_DEMANGLER_LLVM || has_bounded_packs(mangled, text)) &&
	       run_once(demangler, mangled, text);
}
