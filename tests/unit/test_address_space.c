#include <string.h>

#include "base/cleanup.h"
#include "model/address_space.h"
#include "random.h"
#include "unit.h"

#define ADDRESSES 6000 // enough regions for three levels of the tree
#define VERSIONS 4

// The naive model: what lies at each single address. Module 0 is nothing.
struct cell {
	uint32_t module;
	uint64_t offset;
};

static void assert_agrees(const struct tsym_address_space *space, const struct cell *cells)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		struct tsym_region region = { 0 };
		assert_int_equal(tsym_address_space_find(space, address, &region),
				 cells[address].module != 0);
		assert_int_equal(region.module, cells[address].module);
		if (region.module)
			assert_int_equal(tsym_region_translate(&region, address),
					 cells[address].offset);
	}
}

static void assert_walks_agree(const struct tsym_address_space *space)
{
	const struct tsym_region *last = NULL;
	TSYM_FOR_EACH_REGION (region, space) {
		assert_ptr_equal(tsym_address_space_previous(space, region->start), last);
		last = region;
	}
	assert_ptr_equal(tsym_address_space_previous(space, UINT64_MAX), last);
	assert_int_equal(tsym_address_space_is_empty(space), !last);
}

static void change_at_random(struct tsym_address_space *space, struct cell *cells, uint64_t *seed)
{
	uint64_t size = random_below(seed, random_below(seed, 4000) ? 6 : ADDRESSES);
	struct tsym_region region = { .start = random_below(seed, ADDRESSES - size) };
	region.end = region.start + size;
	region.offset = random_below(seed, 1000);
	region.module = (uint32_t)random_below(seed, 5);
	assert_true(region.module ? tsym_address_space_map(space, region)
				  : tsym_address_space_unmap(space, region.start, region.end));
	for (uint64_t at = region.start; at < region.end; at++)
		cells[at] = (struct cell){ region.module, region.offset + at - region.start };
}

static void copies_that_change_apart_each_agree_with_a_naive_model(void **state)
{
	static struct cell cells[VERSIONS][ADDRESSES];
	struct tsym_address_space spaces[VERSIONS] = { { 0 } };
	uint64_t seed = 3;
	for (int round = 0; round < 200; round++) {
		uint64_t from = random_below(&seed, VERSIONS), to = random_below(&seed, VERSIONS);
		tsym_address_space_copy(&spaces[to], &spaces[from]);
		memmove(cells[to], cells[from], sizeof(cells[to]));
		for (int step = 0; step < 4 * round; step++)
			change_at_random(&spaces[from], cells[from], &seed);
		for (size_t i = 0; i < VERSIONS; i++) {
			assert_agrees(&spaces[i], cells[i]);
			assert_walks_agree(&spaces[i]);
		}
	}
	for (size_t i = 0; i < VERSIONS; i++) {
		assert_true(tsym_address_space_unmap(&spaces[i], 0, UINT64_MAX));
		assert_true(tsym_address_space_is_empty(&spaces[i]));
	}
}

static void a_hole_is_found_wherever_it_lies_in_the_tree(void **state)
{
	TSYM_SCOPED(tsym_address_space) space = { 0 };
	assert_true(
		tsym_address_space_map(&space, (struct tsym_region){ 0, ADDRESSES, .module = 1 }));
	for (uint64_t at = 1; at < ADDRESSES - 2; at += 3) {
		struct tsym_region code = { at, at + 1, .module = 2, .executable = true,
					    .anonymous = true };
		struct tsym_region file = { at + 1, at + 2, at + 1, .module = 1 };
		assert_true(tsym_address_space_map(&space, code) &&
			    tsym_address_space_map(&space, file));
	}
	for (uint64_t at = 0; at < ADDRESSES; at++) {
		struct tsym_region found = { 0 };
		assert_true(tsym_address_space_find(&space, at, &found));
		assert_int_equal(found.module, 1);
		assert_int_equal(tsym_region_translate(&found, at), at);
	}
}

static struct tsym_region find_under_anonymous_code(uint64_t start, uint64_t end)
{
	TSYM_SCOPED(tsym_address_space) space = { 0 };
	struct tsym_region file = { 0x1000, 0x9000, .offset = 0x400, .module = 1,
				    .executable = true };
	struct tsym_region code = {
		start, end, start, .module = 2, .executable = true, .anonymous = true
	};
	struct tsym_region found = { 0 };
	assert_true(tsym_address_space_map(&space, file) && tsym_address_space_map(&space, code));
	assert_true(tsym_address_space_find(&space, 0x3000, &found));
	return found;
}

static void only_a_hole_with_the_file_on_both_sides_is_the_file(void **state)
{
	struct tsym_region hole = find_under_anonymous_code(0x2000, 0x4000);
	assert_int_equal(hole.module, 1);
	assert_int_equal(tsym_region_translate(&hole, 0x3000), 0x2400);
	assert_int_equal(find_under_anonymous_code(0x2000, 0x9000).module, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_that_change_apart_each_agree_with_a_naive_model),
		cmocka_unit_test(a_hole_is_found_wherever_it_lies_in_the_tree),
		cmocka_unit_test(only_a_hole_with_the_file_on_both_sides_is_the_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
