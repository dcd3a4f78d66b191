// What the events are called in the profile, and which of them count as one.
#include <inttypes.h>

#include "base/buffer.h"
#include "read/event_name.h"
#include "read/perf/events.h"

enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_CACHE, TYPE_RAW, TYPE_BREAKPOINT };
enum { CPU_CLOCK = 0, TASK_CLOCK = 1, CONTEXT_SWITCHES = 3, DUMMY = 9 };

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)
#define OFF_CPU_DEPTH 32 // of the stacks that perf's BPF program keeps

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static bool is_software(const struct tsym_perf_event *event, uint64_t config)
{
	return event->type == TYPE_SOFTWARE && event->config == config;
}

static bool is_clock(const struct tsym_perf_event *event)
{
	return is_software(event, CPU_CLOCK) || is_software(event, TASK_CLOCK);
}

enum tsym_event_role tsym_perf_event_role(const struct tsym_perf_event *event)
{
	if (event->is_sched_switch || is_software(event, CONTEXT_SWITCHES))
		return TSYM_ROLE_SWITCH;
	bool is_cycles = event->type == TYPE_HARDWARE && (uint32_t)event->config == 0;
	return is_clock(event) || is_cycles ? TSYM_ROLE_RUNNING : TSYM_ROLE_NONE;
}

static bool find_name(const char *const *names, size_t count, struct tsym_span name, uint64_t *ret)
{
	for (*ret = 0; *ret < count; ++*ret) {
		if (tsym_span_is(name, names[*ret]))
			return true;
	}
	return false;
}

bool tsym_perf_event_named(struct tsym_span name, uint32_t *type_ret, uint64_t *config_ret)
{
	static const char *const aliases[][2] = { { "cpu-cycles", "cycles" },
						  { "branch-instructions", "branches" },
						  { "faults", "page-faults" },
						  { "cs", "context-switches" },
						  { "migrations", "cpu-migrations" } };
	for (size_t i = 0; i < TSYM_COUNT_OF(aliases); i++)
		name = tsym_span_is(name, aliases[i][0]) ? tsym_span_of(aliases[i][1]) : name;
	*type_ret = TYPE_HARDWARE;
	if (find_name(hardware_names, TSYM_COUNT_OF(hardware_names), name, config_ret))
		return true;
	*type_ret = TYPE_SOFTWARE;
	return find_name(software_names, DUMMY, name, config_ret);
}

// On a hybrid CPU, the top half of a generic event's config chooses the kind of core.
static uint32_t kind_of_core(const struct tsym_perf_event *event)
{
	bool is_generic = event->type == TYPE_HARDWARE || event->type == TYPE_CACHE;
	return is_generic ? (uint32_t)(event->config >> 32) : 0;
}

uint64_t tsym_perf_event_usual_period(const struct tsym_perf_event *event)
{
	if (!(event->flags & PERF_FLAG_FREQUENCY))
		return event->period;
	return is_clock(event) && event->period ? NANOSECONDS_PER_SECOND / event->period : 0;
}

struct tsym_error *tsym_perf_event_set_name(struct tsym_perf_events *events,
					    struct tsym_perf_event *event, struct tsym_span name)
{
	if (name.size == 0)
		return NULL;
	TSYM_TRY_ALLOC(event->name = tsym_arena_copy(&events->names, name));
	event->is_off_cpu = tsym_span_starts_with(name, "offcpu-time");
	event->is_sched_switch = tsym_span_starts_with(name, "sched:sched_switch");
	events->has_off_cpu |= event->is_off_cpu;
	if (event->is_off_cpu)
		event->max_stack = OFF_CPU_DEPTH;
	return NULL;
}

static bool put_cache_name(struct tsym_buffer *out, uint32_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const outcomes[][2] = { { "loads", "load-misses" },
						   { "stores", "store-misses" },
						   { "prefetches", "prefetch-misses" } };
	uint32_t cache = config & 0xff, access = config >> 8 & 0xff, missed = config >> 16;
	if (cache >= TSYM_COUNT_OF(caches) || access >= TSYM_COUNT_OF(outcomes) || missed > 1)
		return false;
	tsym_put_format(out, "%s-%s", caches[cache], outcomes[access][missed]);
	return true;
}

// The name that `perf record -e` knows the event by, for recordings that have lost theirs.
static void put_derived_name(struct tsym_buffer *out, const struct tsym_perf_event *event)
{
	uint32_t generic = (uint32_t)event->config;
	if (event->type == TYPE_HARDWARE && generic < TSYM_COUNT_OF(hardware_names))
		tsym_put_text(out, hardware_names[generic]);
	else if (event->type == TYPE_SOFTWARE && event->config < TSYM_COUNT_OF(software_names))
		tsym_put_text(out, software_names[event->config]);
	else if (event->type == TYPE_TRACEPOINT)
		tsym_put_format(out, "tracepoint-%" PRIu64, event->config);
	else if (event->type == TYPE_RAW)
		tsym_put_format(out, "r%" PRIx64, event->config);
	else if (event->type == TYPE_BREAKPOINT)
		tsym_put_text(out, "breakpoint");
	else if (event->type != TYPE_CACHE || !put_cache_name(out, generic))
		tsym_put_format(out, "pmu%" PRIu32 "/config=0x%" PRIx64 "/", event->type,
				event->config);

	uint64_t excluded = event->flags & (PERF_FLAG_EXCLUDE_USER | PERF_FLAG_EXCLUDE_KERNEL);
	if (excluded == PERF_FLAG_EXCLUDE_KERNEL)
		tsym_put_text(out, ":u");
	else if (excluded == PERF_FLAG_EXCLUDE_USER)
		tsym_put_text(out, ":k");
}

static struct tsym_error *name_the_nameless(struct tsym_perf_events *events)
{
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	TSYM_FOR_EACH (event, &events->all) {
		if (event->name)
			continue;
		name.size = 0;
		put_derived_name(&name, event);
		TSYM_TRY(tsym_buffer_check(&name));
		TSYM_TRY(tsym_perf_event_set_name(events, event, tsym_buffer_span(&name)));
	}
	return NULL;
}

// Whether the two are one event, opened on two kinds of core.
static bool are_halves(const struct tsym_perf_event *a, const struct tsym_perf_event *b)
{
	struct tsym_span core_a = tsym_event_core_prefix(a->name),
			 core_b = tsym_event_core_prefix(b->name);
	bool cores_differ = core_a.size && core_b.size ? !tsym_span_equal(core_a, core_b)
						       : kind_of_core(a) != kind_of_core(b);
	return cores_differ && strcmp(a->name + core_a.size, b->name + core_b.size) == 0;
}

// Lists the events that have each name, apart from a core's prefix. Only those can be halves or
// namesakes.
struct families {
	struct tsym_intern names;
	TSYM_VECTOR(uint32_t) last;		 // by name: an index of an event
	TSYM_VECTOR(uint32_t) name_of, previous; // by event
};

static void families_deinit(struct families *families)
{
	tsym_intern_deinit(&families->names);
	TSYM_VECTOR_DEINIT(&families->last);
	TSYM_VECTOR_DEINIT(&families->name_of);
	TSYM_VECTOR_DEINIT(&families->previous);
}

static struct tsym_error *find_families(struct families *families,
					const struct tsym_perf_events *events)
{
	for (uint32_t index = 0; index < events->all.count; index++) {
		const char *name = events->all.items[index].name;
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_intern_add(
			&families->names, tsym_span_of(name + tsym_event_core_prefix(name).size),
			&id));
		if (id == families->last.count)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&families->last, TSYM_NO_ID));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&families->name_of, id));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&families->previous, families->last.items[id]));
		families->last.items[id] = index;
	}
	return NULL;
}

// The profile adds up events of one name. So halves get the same name, and namesakes a number.
static void put_profile_name(struct tsym_buffer *out, const struct tsym_perf_events *events,
			     const struct families *families, const struct tsym_perf_event *event)
{
	bool is_half = false;
	unsigned namesakes = 0;
	uint32_t index = families->last.items[families->name_of.items[event - events->all.items]];
	for (; index != TSYM_NO_ID; index = families->previous.items[index]) {
		const struct tsym_perf_event *other = &events->all.items[index];
		if (are_halves(event, other))
			is_half = true;
		else if (other < event && strcmp(other->name, event->name) == 0)
			namesakes++;
	}
	if (is_half)
		tsym_put_event_name_without_core(out, event->name);
	else
		tsym_put_text(out, event->name);
	if (namesakes)
		tsym_put_format(out, "#%u", namesakes + 1);
}

static const char *unit_of(const struct tsym_perf_event *event)
{
	return is_clock(event) || event->is_off_cpu ? "nanoseconds" : "events";
}

struct tsym_error *tsym_perf_events_register(struct tsym_perf_events *events,
					     const struct tsym_perf_event *sampled,
					     struct tsym_profile *profile)
{
	TSYM_SCOPED(families) families = { 0 };
	TSYM_TRY(name_the_nameless(events));
	TSYM_TRY(find_families(&families, events));
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	TSYM_FOR_EACH (event, &events->all) {
		if (event->profile_id != TSYM_NO_ID ||
		    (is_software(event, DUMMY) && event != sampled))
			continue;
		name.size = 0;
		put_profile_name(&name, events, &families, event);
		struct tsym_event added = { .name = tsym_buffer_text(&name),
					    .unit = unit_of(event),
					    .period = tsym_perf_event_usual_period(event),
					    .role = tsym_perf_event_role(event) };
		TSYM_TRY_ALLOC(added.name);
		TSYM_TRY(tsym_profile_add_event(profile, &added, &event->profile_id));
	}
	return NULL;
}
