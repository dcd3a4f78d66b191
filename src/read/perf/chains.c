#include "read/perf/chains.h"

// Entries from FIRST_MARKER up say whose addresses follow.
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_HYPERVISOR ((uint64_t)-32)
#define MARKER_KERNEL ((uint64_t)-128)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_DEFERRED ((uint64_t)-640)
#define MARKER_GUEST ((uint64_t)-2048)
#define MARKER_GUEST_KERNEL ((uint64_t)-2176)
#define MARKER_GUEST_USER ((uint64_t)-2560)

#define DEFAULT_DEPTH 127 // of kernel.perf_event_max_stack
#define FIRST_ATTR_WITH_DEPTH 112

static bool kind_after(uint64_t marker, enum tsym_frame_kind *ret)
{
	switch (marker) {
	case MARKER_KERNEL:
		*ret = TSYM_FRAME_KERNEL;
		return true;
	case MARKER_USER:
		*ret = TSYM_FRAME_USER;
		return true;
	case MARKER_HYPERVISOR:
	case MARKER_GUEST:
	case MARKER_GUEST_KERNEL:
	case MARKER_GUEST_USER:
		*ret = TSYM_FRAME_FOREIGN;
		return true;
	default:
		return false;
	}
}

// Adds addresses up to the next marker, and returns that marker, or 0 at the end. `*depth` counts
// the addresses as the kernel does, with the zero that may end a chain.
static uint64_t add_addresses(struct tsym_perf_chain *chain, struct tsym_cursor *entries,
			      enum tsym_frame_kind kind, size_t *depth)
{
	uint64_t return_mask = kind == TSYM_FRAME_USER ? chain->user_mask : UINT64_MAX;
	size_t words = tsym_cursor_left(entries) / PERF_WORD, taken = 0;
	const uint8_t *bytes = entries->data + entries->pos;
	bool big_endian = entries->big_endian;
	struct tsym_frame *first = chain->frames + chain->count, *next = first;
	uint64_t marker = 0;

	for (; taken < words; taken++) {
		uint64_t entry = tsym_load_u64(bytes + taken * PERF_WORD, big_endian);
		if (TSYM_UNLIKELY(entry >= FIRST_MARKER)) {
			marker = entry;
			break;
		}
		if (TSYM_UNLIKELY(taken == 0))
			*next++ = (struct tsym_frame){ entry, kind, false };
		else if (TSYM_LIKELY(entry))
			*next++ = (struct tsym_frame){ entry & return_mask, kind, true };
	}
	tsym_cursor_take_array(entries, taken + 1, PERF_WORD);
	*depth += taken;
	chain->count += (size_t)(next - first);
	if (kind == TSYM_FRAME_USER)
		chain->user_count += (size_t)(next - first);
	return marker;
}

static bool is_likely_limit(size_t depth)
{
	bool is_round = depth % 1000 == 0 || __builtin_popcountll(depth) == 1 ||
			__builtin_popcountll(depth + 1) == 1;
	return depth >= DEFAULT_DEPTH && is_round;
}

// A recording states the limit only if it was an option to perf. The kernel's own is taken to be
// a round number that no chain has passed. Old kernels counted the markers too.
static bool is_at_limit(struct tsym_perf_chain *chain, const struct tsym_perf_event *event,
			size_t depth, size_t entry_count)
{
	if (event->max_stack)
		return depth >= event->max_stack;
	if (event->attr_size < FIRST_ATTR_WITH_DEPTH)
		depth = entry_count;
	chain->deepest = TSYM_MAX(chain->deepest, depth);
	return depth == chain->deepest && is_likely_limit(depth);
}

bool tsym_perf_chain_add_entries(struct tsym_perf_chain *chain, const struct tsym_perf_event *event,
				 struct tsym_span bytes, bool big_endian, enum tsym_frame_kind kind)
{
	struct tsym_cursor entries = tsym_cursor_over(bytes, big_endian);
	size_t entry_count = tsym_cursor_left(&entries) / PERF_WORD, depth = 0;
	for (uint64_t marker; (marker = add_addresses(chain, &entries, kind, &depth));) {
		// Nothing follows the user frames, so a marker there is junk off the stack.
		if (chain->user_count)
			break;
		if (marker == MARKER_DEFERRED) {
			chain->cookie = tsym_cursor_u64(&entries);
			chain->is_deferred = true;
			break;
		}
		if (!kind_after(marker, &kind))
			break;
	}
	return is_at_limit(chain, event, depth, entry_count);
}

void tsym_perf_chain_use_branches(struct tsym_perf_chain *chain, struct tsym_cursor branches)
{
	if (chain->user_count) {
		chain->count -= chain->user_count - 1;
		chain->user_count = 1;
	} else { // the target of the last call is at least in the right function
		tsym_perf_chain_add(chain, TSYM_FRAME_USER, tsym_perf_word_at(branches, PERF_WORD));
	}
	// A branch's source is the call instruction itself, not the address after it.
	while (tsym_cursor_left(&branches) >= PERF_BRANCH_SIZE) {
		tsym_perf_chain_add(chain, TSYM_FRAME_USER, tsym_cursor_u64(&branches));
		tsym_cursor_take(&branches, PERF_BRANCH_SIZE - PERF_WORD);
	}
}
