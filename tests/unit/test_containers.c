#include <semaphore.h>
#include <time.h>

#include "base/ahead.h"
#include "base/intern.h"
#include "base/pool.h"
#include "base/sort.h"
#include "random.h"
#include "unit.h"

#define KEYS 300

static void map_agrees_with_an_array(void **state)
{
	TSYM_SCOPED(tsym_map) map = { 0 };
	uint32_t expected[KEYS];
	memset(expected, 0xff, sizeof(expected));
	uint64_t seed = 1;
	for (uint32_t step = 0; step < 20000; step++) {
		uint64_t key = random_below(&seed, KEYS);
		expected[key] = random_below(&seed, 2) ? step : TSYM_NO_ID;
		if (expected[key] == TSYM_NO_ID)
			tsym_map_remove(&map, key * key);
		else
			assert_true(tsym_map_put(&map, key * key, step));
		key = random_below(&seed, KEYS);
		assert_int_equal(tsym_map_get(&map, key * key), expected[key]);
	}
}

static void interned_keys_keep_their_ids_and_places(void **state)
{
	TSYM_SCOPED(tsym_intern) table = { 0 };
	uint32_t id = TSYM_NO_ID;
	assert_true(tsym_intern_add(&table, TSYM_SPAN("first"), &id));
	const char *first = tsym_intern_get(&table, id).data;
	for (uint32_t step = 0; step < 20000; step++) {
		uint32_t number = step % 10000;
		assert_true(tsym_intern_add(&table, TSYM_BYTES_OF(number), &id));
		assert_int_equal(id, number + 1);
	}
	assert_ptr_equal(tsym_intern_get(&table, 0).data, first);
	assert_string_equal(first, "first");
	assert_int_equal(tsym_intern_find(&table, TSYM_SPAN("second")), TSYM_NO_ID);
}

static void check_sorting(size_t count, uint64_t *seed)
{
	struct tsym_keyed *items = calloc(count + 1, sizeof(*items));
	assert_non_null(items);
	for (size_t i = 0; i < count; i++) {
		uint64_t key = random_below(seed, 4);
		items[i] = (struct tsym_keyed){ key << random_below(seed, 63), i };
	}
	assert_true(tsym_sort_keyed(items, count));
	for (size_t i = 1; i < count; i++)
		assert_true(
			items[i - 1].key < items[i].key ||
			(items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
	free(items);
}

static void sorting_is_stable_at_every_size(void **state)
{
	uint64_t seed = 2;
	for (size_t count = 0; count < 100000; count += count < KEYS ? 1 : count)
		check_sorting(count, &seed);
}

struct nested_loops {
	struct tsym_pool pool;
	atomic_size_t sum;
};

static struct tsym_error *add_index(void *context, size_t index)
{
	atomic_fetch_add(&((struct nested_loops *)context)->sum, index);
	return NULL;
}

static struct tsym_error *run_inner_loop(void *context, size_t index)
{
	return tsym_pool_for(&((struct nested_loops *)context)->pool, 101, add_index, context);
}

static void nested_loops_run_each_item_once(void **state)
{
	struct nested_loops loops = { 0 };
	tsym_pool_init(&loops.pool, 4);
	assert_ok(tsym_pool_for(&loops.pool, 20, run_inner_loop, &loops));
	assert_int_equal(atomic_load(&loops.sum), 20 * 5050);
	assert_int_equal(atomic_load(&loops.pool.free_threads), 3);
}

static struct tsym_error *fail_from_seven(void *context, size_t index)
{
	return index >= 7 ? tsym_error_input("item %zu failed", index) : NULL;
}

static void the_lowest_failure_is_reported(void **state)
{
	struct tsym_pool pool;
	tsym_pool_init(&pool, 4);
	for (int round = 0; round < 50; round++)
		assert_fails_with(tsym_pool_for(&pool, 100, fail_from_seven, NULL),
				  "item 7 failed");
}

static void read_own_cpus(void *cpus)
{
	sched_getaffinity(0, sizeof(cpu_set_t), cpus);
}

static void a_task_may_run_wherever_its_creator_may(void **state)
{
	struct tsym_pool pool;
	tsym_pool_init(&pool, 2);
	cpu_set_t creators = { 0 }, tasks = { 0 };
	read_own_cpus(&creators);
	struct tsym_task task;
	assert_true(tsym_task_start(&task, &pool, read_own_cpus, &tasks));
	tsym_task_join(&task);
	assert_true(CPU_EQUAL(&creators, &tasks));
}

struct relay {
	struct tsym_pool pool;
	sem_t first_has_begun, second_is_done;
};

static void wait_for_first_item(void *relay)
{
	sem_wait(&((struct relay *)relay)->first_has_begun);
}

static struct tsym_error *wait_for_second_item(void *context, size_t index)
{
	struct relay *relay = context;
	sem_post(index ? &relay->second_is_done : &relay->first_has_begun);
	struct timespec limit = { time(NULL) + 30 };
	return index || sem_timedwait(&relay->second_is_done, &limit) == 0
		       ? NULL
		       : tsym_error_usage("no thread came");
}

static void a_thread_that_ends_goes_to_a_loop_that_lacks_one(void **state)
{
	struct relay relay;
	tsym_pool_init(&relay.pool, 2);
	sem_init(&relay.first_has_begun, 0, 0);
	sem_init(&relay.second_is_done, 0, 0);
	struct tsym_task task;
	assert_true(tsym_task_start(&task, &relay.pool, wait_for_first_item, &relay));
	assert_ok(tsym_pool_for(&relay.pool, 2, wait_for_second_item, &relay));
	tsym_task_join(&task);
	assert_int_equal(atomic_load(&relay.pool.free_threads), 1);
}

struct squares {
	size_t ring[TSYM_MOST_AHEAD];
	size_t done_by[TSYM_MOST_AHEAD_THREADS];
};

static void square(void *context, size_t item, size_t thread)
{
	struct squares *squares = context;
	squares->ring[item % TSYM_MOST_AHEAD] = item * item;
	squares->done_by[thread]++;
}

static void work_ahead_is_done_once_and_before_it_is_used(void **state)
{
	const size_t count = 5000;
	for (unsigned jobs = 1; jobs <= TSYM_MOST_JOBS; jobs *= 4) {
		struct tsym_pool pool;
		tsym_pool_init(&pool, jobs);
		struct squares squares = { 0 };
		struct tsym_ahead *ahead = tsym_ahead_create(&pool, square, &squares);
		assert_non_null(ahead);
		for (size_t item = 0, added = 0; item < count; item++) {
			for (; added < TSYM_MIN(item + TSYM_MOST_AHEAD, count); added++)
				tsym_ahead_add(ahead);
			tsym_ahead_await(ahead, item);
			assert_int_equal(squares.ring[item % TSYM_MOST_AHEAD], item * item);
		}
		tsym_ahead_destroy(ahead);
		size_t done = 0;
		for (size_t i = 0; i < TSYM_MOST_AHEAD_THREADS; i++)
			done += squares.done_by[i];
		assert_int_equal(done, count);
		assert_int_equal(atomic_load(&pool.free_threads), jobs - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(interned_keys_keep_their_ids_and_places),
		cmocka_unit_test(sorting_is_stable_at_every_size),
		cmocka_unit_test(nested_loops_run_each_item_once),
		cmocka_unit_test(the_lowest_failure_is_reported),
		cmocka_unit_test(a_task_may_run_wherever_its_creator_may),
		cmocka_unit_test(a_thread_that_ends_goes_to_a_loop_that_lacks_one),
		cmocka_unit_test(work_ahead_is_done_once_and_before_it_is_used),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
