#include "write/thread_stacks.h"

#include <inttypes.h>

#include "analyze/advice.h"
#include "codec/json.h"
#include "codec/text.h"

#define LONGEST_CYCLE 64
#define FEWEST_REPEATED_FRAMES 32

// By Linux's numbers on x86-64 and arm64, whatever machine this is.
static const char *signal_name(int signal)
{
	static const char *const names[] = {
		[3] = "SIGQUIT",  [4] = "SIGILL",  [5] = "SIGTRAP",  [6] = "SIGABRT",
		[7] = "SIGBUS",	  [8] = "SIGFPE",  [11] = "SIGSEGV", [24] = "SIGXCPU",
		[25] = "SIGXFSZ", [31] = "SIGSYS",
	};
	return (size_t)signal < TSYM_COUNT_OF(names) ? names[signal] : NULL;
}

static const char *why_cut(enum tsym_truncation truncation)
{
	return truncation == TSYM_TRUNCATION_IN_INPUT ? "the rest of the stack is not at hand"
						      : tsym_truncation_advice(truncation)->cause;
}

static void put_heading(struct tsym_buffer *out, const struct tsym_profile *profile,
			const struct tsym_thread_group *group)
{
	tsym_put_text(out, group->threads.count > 1 ? "Threads " : "Thread ");
	for (size_t i = 0; i < group->threads.count; i++) {
		const struct tsym_thread *thread =
			tsym_profile_thread(profile, group->threads.items[i]);
		tsym_put_format(out, "%s%d", i ? ", " : "", thread->tid);
		bool ends_run = i + 1 == group->threads.count ||
				tsym_profile_thread(profile, group->threads.items[i + 1])->name !=
					thread->name;
		if (ends_run && thread->name) {
			tsym_put_text(out, " (");
			tsym_put_printable(out, tsym_profile_string(profile, thread->name));
			tsym_put_char(out, ')');
		}
	}
	struct tsym_fatal_signal fault = group->fault;
	if (group->threads.count > 1)
		tsym_put_format(out, ": %zu with this stack", group->threads.count);
	if (signal_name(fault.signal))
		tsym_put_format(out, ": %s", signal_name(fault.signal));
	else if (fault.signal)
		tsym_put_format(out, ": signal %d", fault.signal);
	if (fault.has_address)
		tsym_put_format(out, " at address 0x%" PRIx64, fault.address);
	tsym_put_char(out, '\n');
}

static void put_frame(struct tsym_buffer *out, const struct tsym_profile *profile,
		      const struct tsym_thread_group *group, size_t index)
{
	const struct tsym_location *location = &profile->locations.items[group->locations[index]];
	const char *module = profile->modules.items[location->module].label;
	for (uint32_t i = 0; i < location->line_count; i++) {
		const struct tsym_line *line = &profile->lines.items[location->first_line + i];
		tsym_put_format(out, "  #%-2zu 0x%016" PRIx64 " in ", index,
				group->addresses[index]);
		tsym_put_printable(out, tsym_profile_string(profile, line->name));
		if (line->number) {
			tsym_put_char(out, ' ');
			tsym_put_printable(out, tsym_profile_string(profile, line->file));
			tsym_put_format(out, line->column ? ":%u:%u" : ":%u", line->number,
					line->column);
		}
		const char *note = line->inlined    ? "inlined"
				   : location->miss ? tsym_miss_key(location->miss)
						    : module;
		tsym_put_text(out, " (");
		tsym_put_printable(out, tsym_span_of(note));
		tsym_put_text(out, ")\n");
	}
}

// The frames from `start` that only repeat a cycle that ends there.
static size_t count_repeated(const struct tsym_thread_group *group, size_t start, size_t *cycle_ret)
{
	for (size_t cycle = 1; cycle <= TSYM_MIN(start, LONGEST_CYCLE); cycle++) {
		size_t end = start;
		while (end < group->depth && group->addresses[end] == group->addresses[end - cycle])
			end++;
		size_t count = (end - start) / cycle * cycle;
		*cycle_ret = cycle;
		if (count >= FEWEST_REPEATED_FRAMES)
			return count;
	}
	return 0;
}

void tsym_write_thread_stacks(struct tsym_buffer *out, const struct tsym_profile *profile,
			      const struct tsym_thread_stacks *stacks)
{
	TSYM_FOR_EACH (group, &stacks->groups) {
		if (group > stacks->groups.items)
			tsym_put_char(out, '\n');
		put_heading(out, profile, group);
		for (size_t i = 0, cycle, count; i < group->depth; i += count ?: 1) {
			count = count_repeated(group, i, &cycle);
			if (!count)
				put_frame(out, profile, group, i);
			else if (cycle == 1)
				tsym_put_format(out, "      #%zu repeats %zu more times\n", i - 1,
						count);
			else
				tsym_put_format(out, "      #%zu to #%zu repeat %zu more times\n",
						i - cycle, i - 1, count / cycle);
		}
		if (group->truncation)
			tsym_put_format(out, "      [truncated] %s\n", why_cut(group->truncation));
	}
}

static void put_json_frame(struct tsym_json *json, const struct tsym_profile *profile,
			   const struct tsym_thread_group *group, size_t index)
{
	const struct tsym_location *location = &profile->locations.items[group->locations[index]];
	const struct tsym_module_spec *spec = &profile->modules.items[location->module].spec;
	for (uint32_t i = 0; i < location->line_count; i++) {
		const struct tsym_line *line = &profile->lines.items[location->first_line + i];
		tsym_json_begin_object(json, NULL);
		tsym_json_string(json, "function",
				 location->miss ? NULL
						: tsym_profile_string(profile, line->name).data);
		tsym_json_string(json, "file",
				 line->file ? tsym_profile_string(profile, line->file).data : NULL);
		tsym_json_count(json, "line", line->number);
		tsym_json_count(json, "column", line->column);
		tsym_json_bool(json, "inlined", line->inlined);
		tsym_json_string(json, "module", location->module ? spec->path : NULL);
		tsym_json_string(json, "build_id",
				 spec->build_id.size ? tsym_build_id_hex(&spec->build_id).text
						     : NULL);
		tsym_json_hex(json, "address", group->addresses[index]);
		if (location->miss)
			tsym_json_string(json, "reason", tsym_miss_key(location->miss));
		tsym_json_end_object(json);
	}
}

static void put_json_threads(struct tsym_json *json, const struct tsym_profile *profile,
			     const struct tsym_thread_group *group)
{
	tsym_json_int(json, "pid", tsym_profile_thread(profile, group->threads.items[0])->pid);
	tsym_json_begin_array(json, "threads");
	TSYM_FOR_EACH (id, &group->threads) {
		const struct tsym_thread *thread = tsym_profile_thread(profile, *id);
		tsym_json_begin_object(json, NULL);
		tsym_json_int(json, "tid", thread->tid);
		tsym_json_span(json, "name", tsym_profile_string(profile, thread->name));
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
	if (group->fault.signal) {
		tsym_json_int(json, "signal", group->fault.signal);
		tsym_json_string(json, "signal_name", signal_name(group->fault.signal));
	}
	if (group->fault.has_address)
		tsym_json_hex(json, "fault_address", group->fault.address);
}

void tsym_write_thread_stacks_json(struct tsym_buffer *out, const struct tsym_profile *profile,
				   const struct tsym_thread_stacks *stacks)
{
	struct tsym_json json = { out };
	TSYM_FOR_EACH (group, &stacks->groups) {
		tsym_json_begin_object(&json, NULL);
		put_json_threads(&json, profile, group);
		if (group->truncation)
			tsym_json_string(&json, "truncated",
					 tsym_truncation_advice(group->truncation)->key);
		tsym_json_begin_array(&json, "frames");
		for (size_t i = 0; i < group->depth; i++)
			put_json_frame(&json, profile, group, i);
		tsym_json_end_array(&json);
		tsym_json_end_object(&json);
		tsym_json_end_line(&json);
	}
}
