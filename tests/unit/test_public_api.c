// The library through its public header. Paths are from the top of the repository.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"

#define RECORDED "tests/data/recorded/"
#define THREADS 4

static const struct tsym_opts with_sysroot = { .size = sizeof(with_sysroot),
					       .sysroot = RECORDED "root" };

// Destroys the target before the answer is read.
static void assert_names(struct tsym_target *target, uint64_t address, const char *function)
{
	const uint64_t addresses[] = { address, 0, address };
	struct tsym_stacks *stacks = NULL;
	assert_ok(tsym_target_name(target, addresses, 3, &stacks));
	tsym_target_destroy(target);

	assert_int_equal(tsym_stacks_count(stacks), 3);
	assert_string_equal(tsym_stacks_at(stacks, 0)->calls[0]->function, function);
	assert_null(tsym_stacks_at(stacks, 1)->calls[0]->function);
	assert_non_null(tsym_stacks_at(stacks, 1)->calls[0]->reason);
	assert_string_equal(tsym_stacks_at(stacks, 2)->calls[0]->function, function);
	assert_null(tsym_stacks_at(stacks, 3));
	tsym_stacks_destroy(stacks);
}

static void a_process_names_its_own_code(void **state)
{
	struct tsym_target *target = NULL;
	assert_ok(tsym_target_open_process(getpid(), NULL, &target));
	assert_names(target, (uintptr_t)a_process_names_its_own_code, __func__);
}

// The addresses are from addresses.truth.txt and kallsyms.excerpt.
static void maps_snapshots_and_the_kernel_name_addresses(void **state)
{
	struct tsym_target *target = NULL;
	assert_ok(tsym_target_open_maps(RECORDED "chromium-pre/pie.maps", &with_sysroot, &target));
	assert_names(target, 0x7fe51da11121, "work_inner");
	assert_ok(tsym_target_open_snapshot(RECORDED "chromium-pre/pie.pre", NULL, &target));
	assert_names(target, 0x7fe51da11121, "work_inner");

	struct tsym_opts opts = { sizeof(opts),
				  .kallsyms = RECORDED "lttng-kernel-synthetic/kallsyms.excerpt" };
	assert_ok(tsym_target_open_kernel(&opts, &target));
	assert_names(target, 0xffffffff81000088, "entry_SYSCALL_64");
}

static void options_of_other_versions_are_checked(void **state)
{
	struct {
		struct tsym_opts opts;
		uint64_t later_field;
	} later = { { .size = sizeof(later) }, 1 };
	struct tsym_target *target = NULL;
	assert_fails_with(tsym_target_open_process(getpid(), &later.opts, &target), "a field");
	later.later_field = 0;
	later.opts.flags = 1u << 30;
	assert_fails_with(tsym_target_open_process(getpid(), &later.opts, &target), "a flag");
	assert_fails_with(tsym_target_open_process(getpid(), &(struct tsym_opts){ 0 }, &target),
			  "size");
	assert_null(target);

	later.opts.size = offsetof(struct tsym_opts, flags); // an earlier version, without flags
	assert_ok(tsym_target_open_process(getpid(), &later.opts, &target));
	tsym_target_destroy(target);
}

static void count_warning(void *count, const char *text)
{
	++*(int *)count;
}

static void write_temporary(char *pattern, const char *text)
{
	int fd = mkstemp(pattern);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static void damage_is_a_warning_unless_strict(void **state)
{
	char path[] = "/tmp/tracesym-test-XXXXXX";
	write_temporary(path, "a;b 1.5\na;c 2\na;d 3\nthis line is junk\na;e 4\n");

	int warnings = 0;
	struct tsym_opts opts = { sizeof(opts), .warn = count_warning, .warn_context = &warnings };
	struct tsym_stacks *stacks = NULL;
	assert_ok(tsym_read_trace(path, &opts, &stacks));
	assert_int_equal(warnings, 1);
	assert_int_equal(tsym_stacks_at(stacks, 0)->weight, 15);
	assert_int_equal(tsym_stacks_at(stacks, 0)->decimals, 1);
	tsym_stacks_destroy(stacks);

	opts.flags = TSYM_STRICT;
	assert_fails_with(tsym_read_trace(path, &opts, &stacks), "line 4");
	unlink(path);
}

static bool has_function(const char *path, struct tsym_opts opts, const char *function)
{
	struct tsym_stacks *stacks = NULL;
	opts.size = sizeof(opts);
	assert_ok(tsym_read_trace(path, &opts, &stacks));
	bool found = false;
	for (size_t i = 0; i < tsym_stacks_count(stacks); i++) {
		const struct tsym_call_stack *stack = tsym_stacks_at(stacks, i);
		for (size_t depth = 0; depth < stack->depth; depth++)
			found |=
				tsym_span_is(tsym_span_of(stack->calls[depth]->function), function);
	}
	tsym_stacks_destroy(stacks);
	return found;
}

static void flags_choose_the_spelling_and_losses_are_counted(void **state)
{
	char path[] = "/tmp/tracesym-test-XXXXXX";
	write_temporary(path, "app 7 1.000000: 5 cycles:\n\t10 _ZN2ns4workEi+0x1 (/app)\n\n"
			      "app 7 2.000000: PERF_RECORD_LOST lost 12\n");
	assert_true(has_function(path, (struct tsym_opts){ 0 }, "ns::work"));
	assert_true(has_function(path, (struct tsym_opts){ .flags = TSYM_FULL_NAMES },
				 "ns::work(int)"));
	assert_true(has_function(path, (struct tsym_opts){ .flags = TSYM_NO_DEMANGLE },
				 "_ZN2ns4workEi"));

	struct tsym_stacks *stacks = NULL;
	assert_ok(tsym_read_trace(path, NULL, &stacks));
	assert_int_equal(tsym_stacks_lost(stacks), 12);
	tsym_stacks_destroy(stacks);
	unlink(path);
}

// In raytrace.c, intersect() is inlined into nearest_hit().
static void options_find_files_and_load_addresses(void **state)
{
	const char *demo = "examples/demo/perf.data";
	struct tsym_opts opts = { .snapshot = "examples/demo/snapshot" };
	assert_true(has_function(demo, opts, "intersect"));
	opts.flags = TSYM_NO_INLINE;
	assert_true(has_function(demo, opts, "nearest_hit"));
	assert_false(has_function(demo, opts, "intersect"));

	opts = (struct tsym_opts){ .debug_dirs =
					   (const char *[]){ RECORDED "root/tmp/demo/app", NULL } };
	assert_true(has_function(RECORDED "perf/pie.perf.data", opts, "work_inner"));

	const char *events = RECORDED "lttng-kernel-synthetic/pie.bt2.txt";
	opts = with_sysroot;
	assert_false(has_function(events, opts, "main"));
	opts.maps = (const char *[]){ RECORDED "lttng-kernel-synthetic/pie.maps", NULL };
	assert_true(has_function(events, opts, "main"));
}

static void *count_samples_in_work_inner(void *count)
{
	struct tsym_stacks *stacks = NULL;
	tsym_error_destroy(tsym_read_trace(RECORDED "perf/pie.perf.data", &with_sysroot, &stacks));
	for (size_t i = 0; stacks && i < tsym_stacks_count(stacks); i++) {
		const struct tsym_call_stack *stack = tsym_stacks_at(stacks, i);
		if (tsym_span_is(tsym_span_of(stack->calls[0]->function), "work_inner"))
			*(uint64_t *)count += stack->samples;
	}
	tsym_stacks_destroy(stacks);
	return NULL;
}

// The count is that of pie.perf-script.txt.
static void threads_read_traces_at_once(void **state)
{
	pthread_t threads[THREADS];
	uint64_t counts[THREADS] = { 0 };
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, count_samples_in_work_inner, &counts[i]),
			0);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(counts[i], 132);
	}
}

static void errors_have_codes_and_name_no_option(void **state)
{
	struct tsym_stacks *stacks = NULL;
	struct tsym_opts opts = { sizeof(opts), .kallsyms = "/absent" };
	TSYM_AUTO(tsym_error) missing = tsym_read_trace("README.md", &opts, &stacks);
	assert_int_equal(tsym_error_code(missing), TSYM_ERROR_MISSING);
	assert_string_equal(tsym_error_message(missing),
			    "tsym_opts.kallsyms: /absent: No such file or directory");
	TSYM_AUTO(tsym_error) junk = tsym_read_trace("meson.build", NULL, &stacks);
	assert_int_equal(tsym_error_code(junk), TSYM_ERROR_INPUT);
	assert_null(strstr(tsym_error_message(junk), "--"));
	assert_int_equal(tsym_error_code(NULL), TSYM_OK);
}

// From readelf and nm: main() is at offset 0x150e of the app, and 356 bytes long.
static const uint8_t app_id[] = { 0x7a, 0xd6, 0x44, 0x8d, 0xdc, 0xa4, 0x44, 0xa3, 0x0f, 0x59,
				  0x18, 0x0f, 0x18, 0x60, 0x00, 0x93, 0x26, 0x17, 0x2d, 0x74 };

static void assert_main(struct tsym_target *target, uint64_t address, bool is_named)
{
	struct tsym_stacks *stacks = NULL;
	assert_ok(tsym_target_name(target, &address, 1, &stacks));
	tsym_target_destroy(target);
	const struct tsym_call *call = tsym_stacks_at(stacks, 0)->calls[0];
	assert_int_equal(call->function != NULL, is_named);
	assert_null(tsym_stacks_health(stacks));
	if (is_named) {
		assert_string_equal(call->raw_function, "main");
		assert_string_equal(call->build_id, "7ad6448ddca444a30f59180f1860009326172d74");
		assert_int_equal(call->address, 0x1516);
		assert_int_equal(call->symbol_start, 0x150e);
		assert_int_equal(call->symbol_size, 356);
		assert_int_equal(call->line, 40);
	}
	tsym_stacks_destroy(stacks);
}

static void mappings_and_build_ids_make_targets(void **state)
{
	struct tsym_file_mapping code = { sizeof(code), 0x5000, 0x6000, 0x1000,
					  RECORDED "root/tmp/demo/app/app" };
	struct tsym_target *target = NULL;
	assert_ok(tsym_target_open_mappings(&code, 1, NULL, &target));
	assert_main(target, 0x5516, true);
	code.build_id = "another build's ID";
	code.build_id_size = strlen(code.build_id);
	assert_ok(tsym_target_open_mappings(&code, 1, NULL, &target));
	assert_main(target, 0x5516, false);
	code.end = code.start;
	assert_fails_with(tsym_target_open_mappings(&code, 1, NULL, &target), "mapping 0: ");

	assert_ok(tsym_target_open_build_id(app_id, sizeof(app_id), code.path, NULL, &target));
	assert_main(target, 0x1516, true);
	assert_ok(tsym_target_open_build_id(app_id, 8, code.path, NULL, &target));
	assert_main(target, 0x1516, false);
}

static void *name_with_shared(void *symbolizer)
{
	struct tsym_opts opts = { sizeof(opts), .symbolizer = symbolizer };
	for (int i = 0; i < 10; i++) {
		struct tsym_target *target = NULL;
		assert_ok(tsym_target_open_maps(RECORDED "chromium-pre/pie.maps", &opts, &target));
		assert_names(target, 0x7fe51da11121, "work_inner");
		assert_ok(tsym_target_open_process(getpid(), &opts, &target));
		assert_names(target, (uintptr_t)name_with_shared, __func__);
	}
	assert_true(has_function(RECORDED "perf/pie.perf.data", opts, "work_inner"));
	return NULL;
}

static void threads_share_a_symbolizer(void **state)
{
	struct tsym_symbolizer *shared = NULL;
	assert_ok(tsym_symbolizer_create(&with_sysroot, &shared));
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, name_with_shared, shared), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	struct tsym_opts both = { sizeof(both), .sysroot = "/", .symbolizer = shared };
	struct tsym_target *target = NULL;
	assert_fails_with(tsym_target_open_kernel(&both, &target), "tsym_opts.symbolizer");
	tsym_symbolizer_destroy(shared);
}

struct tally {
	uint64_t samples, most, last_time, in_work_inner;
};

static bool count_sample(void *context, const struct tsym_call_stack *sample)
{
	struct tally *tally = context;
	assert_true(sample->time > 0 && sample->time >= tally->last_time);
	tally->last_time = sample->time;
	tally->in_work_inner +=
		tsym_span_is(tsym_span_of(sample->calls[0]->function), "work_inner");
	return ++tally->samples != tally->most;
}

static void a_stream_gives_each_sample_until_it_is_stopped(void **state)
{
	const char *path = RECORDED "perf/pie.perf.data";
	struct tally all = { 0 }, few = { .most = 3 };
	struct tsym_stacks *sum = NULL;
	assert_ok(tsym_stream_trace(path, &with_sysroot, count_sample, &all, NULL));
	assert_int_equal(all.in_work_inner, 132);
	assert_ok(tsym_stream_trace(path, &with_sysroot, count_sample, &few, &sum));
	assert_int_equal(few.samples, 3);
	assert_int_equal(tsym_stacks_health(sum)->samples, 3);
	tsym_stacks_destroy(sum);
}

static void health_names_a_missing_file(void **state)
{
	struct tsym_stacks *stacks = NULL;
	struct tsym_opts opts = { sizeof(opts), .sysroot = "docs" };
	assert_ok(tsym_read_trace(RECORDED "perf/pie.perf.data", &opts, &stacks));
	const struct tsym_trace_health *health = tsym_stacks_health(stacks);
	assert_string_equal(health->verdict, "poor");
	size_t i = 0;
	while (i < health->fault_count &&
	       !tsym_span_is(tsym_span_of(health->faults[i]->module), "/tmp/demo/app/app"))
		i++;
	assert_true(i < health->fault_count);
	assert_string_equal(health->faults[i]->reason, "file-not-found");
	assert_string_equal(health->faults[i]->build_id,
			    "7ad6448ddca444a30f59180f1860009326172d74");
	tsym_stacks_destroy(stacks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_names_its_own_code),
		cmocka_unit_test(maps_snapshots_and_the_kernel_name_addresses),
		cmocka_unit_test(options_of_other_versions_are_checked),
		cmocka_unit_test(damage_is_a_warning_unless_strict),
		cmocka_unit_test(flags_choose_the_spelling_and_losses_are_counted),
		cmocka_unit_test(options_find_files_and_load_addresses),
		cmocka_unit_test(threads_read_traces_at_once),
		cmocka_unit_test(errors_have_codes_and_name_no_option),
		cmocka_unit_test(mappings_and_build_ids_make_targets),
		cmocka_unit_test(threads_share_a_symbolizer),
		cmocka_unit_test(a_stream_gives_each_sample_until_it_is_stopped),
		cmocka_unit_test(health_names_a_missing_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
