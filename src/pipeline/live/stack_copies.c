#include "pipeline/live/stack_copies.h"

#include "base/process_memory.h"

#include "base/cursor.h"
#include "base/ranges.h"

#define WORD sizeof(uint64_t)
#define RED_ZONE 128
#define LARGEST_COPY ((uint64_t)16 << 20)
#define MOST_STACKS 4 // of one thread

// Words in a ucontext_t.
enum { CONTEXT_STACK = 2, CONTEXT_STACK_SIZE = 4, X86_64_CONTEXT_SP = 20, ARM64_CONTEXT_SP = 54 };

void tsym_stack_copies_deinit(struct tsym_stack_copies *copies)
{
	TSYM_FOR_EACH (copy, &copies->copies)
		free(copy->words);
	TSYM_VECTOR_DEINIT(&copies->copies);
}

// The kernel leaves a context on a signal's stack, which describes that very stack and holds the
// stack pointer from before. Returns that, or 0.
static uint64_t interrupted_sp(const struct tsym_stack_copy *copy, enum tsym_arch arch, uint64_t sp)
{
	size_t saved_at = arch == TSYM_ARCH_ARM64 ? ARM64_CONTEXT_SP : X86_64_CONTEXT_SP;
	for (size_t i = 0; i + saved_at < copy->size / WORD; i++) {
		const uint64_t *context = &copy->words[i];
		uint64_t base = context[CONTEXT_STACK], size = context[CONTEXT_STACK_SIZE];
		if (size <= LARGEST_COPY && sp - base < size &&
		    copy->start + i * WORD - base < size && context[1] == 0 &&
		    context[saved_at] - base >= size)
			return context[saved_at];
	}
	return 0;
}

struct tsym_error *tsym_stack_copies_add(struct tsym_stack_copies *copies, int32_t tid,
					 enum tsym_arch arch,
					 const struct tsym_address_space *writable, uint64_t sp)
{
	for (int count = 0; count < MOST_STACKS && sp; count++) {
		// An overflow leaves `sp` below its stack. The main stack may also have grown.
		const struct tsym_region *region = tsym_address_space_next(writable, sp);
		if (!region || region->start > sp + LARGEST_COPY)
			break;
		uint64_t starts[] = { (sp - RED_ZONE) & -WORD,
				      TSYM_MAX(sp & -WORD, region->start) };
		struct tsym_stack_copy copy = { 0 };
		size_t size = TSYM_MIN(region->end - starts[0], LARGEST_COPY);
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&copies->copies, 1) &&
			       (copy.words = malloc(size)));
		for (size_t i = 0; i < TSYM_COUNT_OF(starts) && !copy.size; i++) {
			copy.start = starts[i];
			copy.size = tsym_read_memory(tid, starts[i], copy.words,
						     TSYM_MIN(size, region->end - starts[i]));
		}
		copies->copies.items[copies->copies.count++] = copy;
		copies->words_left += copy.size;
		sp = interrupted_sp(&copy, arch, sp);
	}
	return NULL;
}

static bool holds(const struct tsym_stack_copy *copy, uint64_t address)
{
	uint64_t into = address - copy->start;
	return into < copy->size && copy->size - into >= WORD;
}

// Stacks in one heap give copies that overlap. The one that starts nearest below is the thread's
// own.
static bool read_word(void *context, uint64_t address, uint64_t *ret)
{
	struct tsym_stack_copies *copies = context;
	const struct tsym_stack_copy *best = TSYM_LAST_STARTING_BY(&copies->copies, address);
	if (!best || !holds(best, address) || !copies->words_left)
		return false;
	copies->words_left--;
	*ret = tsym_load_u64((const char *)best->words + (address - best->start), false);
	return true;
}

struct tsym_memory tsym_stack_copies_memory(struct tsym_stack_copies *copies)
{
	TSYM_VECTOR_SORT(&copies->copies, tsym_compare_starts);
	return (struct tsym_memory){ read_word, copies };
}
