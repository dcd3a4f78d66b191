// A B-tree whose nodes count their owners. A change first copies the shared nodes on its path, so
// a node with several owners never changes. Nodes are split but never joined: the height follows
// the logarithm of the number of changes.
#include "model/address_space.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/search.h"

#define MOST_ENTRIES 32 // most processes have no more code than fits in one node

union entry {
	struct tsym_region region; // in a leaf
	struct {
		uint64_t start, end; // of the region, or of all that are below the child
		struct tsym_region_node *child;
	};
};

struct tsym_region_node {
	atomic_size_t owners;
	uint32_t count; // at least 1
	bool is_leaf;
	union entry entries[MOST_ENTRIES]; // sorted and disjoint
};

static struct tsym_region_node *create_node(bool is_leaf, const union entry *entries,
					    uint32_t count)
{
	struct tsym_region_node *node = malloc(sizeof(*node));
	if (!node)
		return NULL;
	atomic_init(&node->owners, 1);
	node->count = count;
	node->is_leaf = is_leaf;
	memcpy(node->entries, entries, count * sizeof(*entries));
	return node;
}

static void retain(struct tsym_region_node *node)
{
	if (node)
		atomic_fetch_add_explicit(&node->owners, 1, memory_order_relaxed);
}

static void release(struct tsym_region_node *node)
{
	if (!node || atomic_fetch_sub_explicit(&node->owners, 1, memory_order_acq_rel) > 1)
		return;
	for (size_t i = 0; !node->is_leaf && i < node->count; i++)
		release(node->entries[i].child);
	free(node);
}

// The node at `link`, copied if it was shared. NULL when out of memory.
static struct tsym_region_node *unshare(struct tsym_region_node **link)
{
	struct tsym_region_node *node = *link;
	if (atomic_load_explicit(&node->owners, memory_order_acquire) == 1)
		return node;
	struct tsym_region_node *copy = create_node(node->is_leaf, node->entries, node->count);
	if (!copy)
		return NULL;
	for (size_t i = 0; !copy->is_leaf && i < copy->count; i++)
		retain(copy->entries[i].child);
	release(node);
	return *link = copy;
}

static union entry entry_for(struct tsym_region_node *child)
{
	return (union entry){ .start = child->entries[0].start,
			      .end = child->entries[child->count - 1].end,
			      .child = child };
}

static inline size_t first_ending_after(const struct tsym_region_node *node, uint64_t address)
{
	return TSYM_PARTITION_POINT(i, node->count, node->entries[i].end <= address);
}

static void insert_entry(struct tsym_region_node *node, size_t index, union entry entry)
{
	union entry *place = &node->entries[index];
	memmove(place + 1, place, (node->count++ - index) * sizeof(*place));
	*place = entry;
}

// Halves a full child of a node that is not full.
static bool split_child(struct tsym_region_node *node, size_t index)
{
	const uint32_t half = MOST_ENTRIES / 2;
	struct tsym_region_node *low = unshare(&node->entries[index].child);
	struct tsym_region_node *high =
		low ? create_node(low->is_leaf, low->entries + half, half) : NULL;
	if (!high)
		return false;
	low->count = half;
	node->entries[index] = entry_for(low);
	insert_entry(node, index + 1, entry_for(high));
	return true;
}

// The node is not full, and nothing in it overlaps the region.
static bool insert_below(struct tsym_region_node **link, const struct tsym_region *region)
{
	struct tsym_region_node *node = unshare(link);
	if (!node)
		return false;
	size_t index = first_ending_after(node, region->start);
	if (node->is_leaf) {
		insert_entry(node, index, (union entry){ .region = *region });
		return true;
	}

	union entry *entry = &node->entries[index -= index == node->count];
	if (entry->child->count == MOST_ENTRIES) {
		if (!split_child(node, index))
			return false;
		entry += entry->end <= region->start;
	}
	bool inserted = insert_below(&entry->child, region);
	*entry = entry_for(entry->child);
	return inserted;
}

static bool insert(struct tsym_address_space *space, const struct tsym_region *region)
{
	if (!space->root) {
		space->root = create_node(true, &(union entry){ .region = *region }, 1);
		return space->root != NULL;
	}
	if (space->root->count == MOST_ENTRIES) {
		union entry whole = entry_for(space->root);
		struct tsym_region_node *root = create_node(false, &whole, 1);
		if (!root)
			return false;
		space->root = root;
	}
	return insert_below(&space->root, region);
}

// Removes the regions in [start, end). None reaches across either edge, and the node has others.
static bool remove_below(struct tsym_region_node **link, uint64_t start, uint64_t end)
{
	struct tsym_region_node *node = unshare(link);
	if (!node)
		return false;
	bool removed = true;
	size_t kept = first_ending_after(node, start);
	for (size_t i = kept; i < node->count; i++) {
		union entry entry = node->entries[i];
		if (start <= entry.start && entry.end <= end) {
			release(node->is_leaf ? NULL : entry.child);
			continue;
		}
		if (entry.start < end) {
			removed &= remove_below(&entry.child, start, end);
			entry = entry_for(entry.child);
		}
		node->entries[kept++] = entry;
	}
	node->count = (uint32_t)kept;
	return removed;
}

bool tsym_address_space_unmap(struct tsym_address_space *space, uint64_t start, uint64_t end)
{
	const struct tsym_region *first = tsym_address_space_next(space, start);
	if (start >= end || !first || first->start >= end)
		return true;
	struct tsym_region before = *first, after = *tsym_address_space_previous(space, end);

	union entry whole = entry_for(space->root);
	if (whole.start == before.start && whole.end == after.end)
		tsym_address_space_deinit(space);
	else if (!remove_below(&space->root, before.start, after.end))
		return false;

	// What reached out on either side goes back.
	before.end = start;
	after.offset = tsym_region_translate(&after, end);
	after.start = end;
	return (before.start >= before.end || insert(space, &before)) &&
	       (after.start >= after.end || insert(space, &after));
}

bool tsym_address_space_map(struct tsym_address_space *space, struct tsym_region region)
{
	return region.start >= region.end ||
	       (tsym_address_space_unmap(space, region.start, region.end) &&
		insert(space, &region));
}

void tsym_address_space_copy(struct tsym_address_space *space,
			     const struct tsym_address_space *source)
{
	retain(source->root);
	release(space->root);
	space->root = source->root;
}

void tsym_address_space_deinit(struct tsym_address_space *space)
{
	release(space->root);
	space->root = NULL;
}

// The first region that ends after `address`, and its leaf.
static inline const union entry *find_entry(const struct tsym_region_node *node, uint64_t address,
					    const struct tsym_region_node **leaf)
{
	while (node) {
		size_t index = first_ending_after(node, address);
		if (index == node->count)
			break;
		*leaf = node;
		if (node->is_leaf)
			return &node->entries[index];
		node = node->entries[index].child;
	}
	return NULL;
}

const struct tsym_region *tsym_address_space_next(const struct tsym_address_space *space,
						  uint64_t address)
{
	const struct tsym_region_node *leaf;
	const union entry *entry = find_entry(space->root, address, &leaf);
	return entry ? &entry->region : NULL;
}

const struct tsym_region *tsym_address_space_previous(const struct tsym_address_space *space,
						      uint64_t address)
{
	for (const struct tsym_region_node *node = space->root; node;) {
		size_t count =
			TSYM_PARTITION_POINT(i, node->count, node->entries[i].start < address);
		if (count == 0)
			break;
		if (node->is_leaf)
			return &node->entries[count - 1].region;
		node = node->entries[count - 1].child;
	}
	return NULL;
}

static bool fills_hole_in_file(const struct tsym_address_space *space,
			       const struct tsym_region *before, const struct tsym_region *hole)
{
	if (!before || before->anonymous || before->end != hole->start)
		return false;
	const struct tsym_region *after = tsym_address_space_next(space, hole->end);
	return after && before->module == after->module && hole->end == after->start &&
	       tsym_region_translate(before, after->start) == after->offset;
}

bool tsym_address_space_find(const struct tsym_address_space *space, uint64_t address,
			     struct tsym_region *ret)
{
	const struct tsym_region_node *leaf;
	const union entry *entry = find_entry(space->root, address, &leaf);
	if (!entry || entry->start > address)
		return false;
	*ret = entry->region;
	if (!ret->anonymous || !ret->executable)
		return true;

	const struct tsym_region *before =
		entry > leaf->entries ? &entry[-1].region
				      : tsym_address_space_previous(space, entry->start);
	if (fills_hole_in_file(space, before, ret)) {
		ret->module = before->module;
		ret->offset = tsym_region_translate(before, ret->start);
		ret->anonymous = false;
	}
	return true;
}
