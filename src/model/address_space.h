// The mappings of one process, or of the kernel, at one time. It knows nothing about names.
// A zeroed address space is empty.
//
// A copy costs nothing, and no change to the original ever shows in it: the two share whatever
// parts they still have in common. Any thread may read, copy or free a copy of its own while
// another changes the original.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct tsym_region {
	uint64_t start, end; // runtime addresses; `end` is exclusive
	uint64_t offset;     // the module's address for `start`
	uint32_t module;
	bool executable;
	bool anonymous;
};

struct tsym_address_space {
	struct tsym_region_node *root;
};

// The new region wins over what it overlaps. The two return false when out of memory, and may then
// have done part of the change.
TSYM_CHECK bool tsym_address_space_map(struct tsym_address_space *space, struct tsym_region region);
TSYM_CHECK bool tsym_address_space_unmap(struct tsym_address_space *space, uint64_t start,
					 uint64_t end);
// Replaces what `space` holds.
void tsym_address_space_copy(struct tsym_address_space *space,
			     const struct tsym_address_space *source);
void tsym_address_space_deinit(struct tsym_address_space *space);

// Finds the region that holds `address`. Anonymous code that exactly fills a hole in a file's
// mapping is that file's code, moved to huge pages, and is returned as such.
bool tsym_address_space_find(const struct tsym_address_space *space, uint64_t address,
			     struct tsym_region *ret);

// Regions as they were mapped, or NULL. They are valid until `space` changes.
// The first that ends after `address`.
const struct tsym_region *tsym_address_space_next(const struct tsym_address_space *space,
						  uint64_t address);
// The last that starts before `address`.
const struct tsym_region *tsym_address_space_previous(const struct tsym_address_space *space,
						      uint64_t address);

// `region` points at each region in turn, from the lowest.
#define TSYM_FOR_EACH_REGION(region, space)                                                        \
	for (const struct tsym_region *(region) = tsym_address_space_next(space, 0); (region);     \
	     (region) = tsym_address_space_next(space, (region)->end))

static inline bool tsym_address_space_is_empty(const struct tsym_address_space *space)
{
	return !space->root;
}

static inline uint64_t tsym_region_translate(const struct tsym_region *region, uint64_t address)
{
	return address - region->start + region->offset;
}
