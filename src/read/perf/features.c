#include "read/perf/features.h"

#include "base/format.h"
#include "base/number.h"
#include "model/kernel_path.h"

#define BUILD_ID_BYTES 20
#define BUILD_ID_FIELD 24 // the bytes, then perhaps their count, then padding

void tsym_perf_host_deinit(struct tsym_perf_host *host)
{
	free(host->name);
	free(host->kernel_release);
	tsym_intern_deinit(&host->paths);
	TSYM_VECTOR_DEINIT(&host->build_ids);
}

static struct tsym_span take_string(struct tsym_cursor *section)
{
	return tsym_perf_padded_string(section, tsym_cursor_u32(section));
}

// perf lists the kernel under the path of its vmlinux, if it found one.
static bool is_vmlinux(struct tsym_span path)
{
	return !tsym_span_starts_with(path, "[") && !tsym_span_find(path, ".ko") &&
	       tsym_span_find(path, "vmlinu");
}

static struct tsym_perf_file_id parse_build_id(struct tsym_perf_raw *entry)
{
	tsym_cursor_u32(&entry->body); // the machine's PID
	struct tsym_span field = tsym_cursor_span(&entry->body, BUILD_ID_FIELD);
	struct tsym_span path =
		tsym_perf_padded_string(&entry->body, tsym_cursor_left(&entry->body));
	unsigned mode = entry->misc & PERF_MODE_MASK;
	if (entry->body.failed || mode > PERF_MODE_USER)
		return (struct tsym_perf_file_id){ 0 };

	size_t size = BUILD_ID_BYTES;
	if (entry->misc & PERF_MISC_BUILD_ID_SIZE)
		size = TSYM_MIN(size, (uint8_t)field.data[BUILD_ID_BYTES]);
	bool in_kernel = mode == PERF_MODE_KERNEL;
	return (struct tsym_perf_file_id){
		.path = in_kernel && is_vmlinux(path) ? TSYM_SPAN(TSYM_KERNEL_PATH) : path,
		.build_id = tsym_build_id_from_bytes(tsym_span_head(field, size)),
		.in_kernel = in_kernel,
	};
}

struct tsym_error *tsym_perf_host_add_build_id(struct tsym_perf_host *host,
					       struct tsym_perf_raw *entry,
					       struct tsym_perf_file_id *ret)
{
	*ret = parse_build_id(entry);
	if (!ret->path.size || !ret->build_id.size)
		return NULL;

	uint32_t path;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&host->build_ids, 1));
	TSYM_TRY_ALLOC(tsym_intern_add(&host->paths, ret->path, &path));
	struct tsym_build_id *known = &host->build_ids.items[path];
	if (path == host->build_ids.count) {
		host->build_ids.count++;
		*known = ret->build_id;
	} else if (!tsym_build_id_matches(known, &ret->build_id)) {
		// Two files had this path, and nothing says which of them a mapping is.
		*known = (struct tsym_build_id){ 0 };
	}
	return NULL;
}

struct tsym_build_id tsym_perf_host_build_id(const struct tsym_perf_host *host,
					     struct tsym_span path)
{
	uint32_t index = tsym_intern_find(&host->paths, path);
	return index == TSYM_NO_ID ? (struct tsym_build_id){ 0 } : host->build_ids.items[index];
}

static struct tsym_error *read_build_ids(struct tsym_perf_host *host, struct tsym_cursor *section)
{
	while (tsym_cursor_left(section)) {
		struct tsym_perf_raw entry = { .type = tsym_cursor_u32(section) };
		entry.misc = tsym_cursor_u16(section);
		size_t size = tsym_cursor_u16(section);
		entry.body = tsym_cursor_over(tsym_cursor_span(section, size - PERF_HEADER_SIZE),
					      section->big_endian);
		struct tsym_perf_file_id added;
		TSYM_TRY(tsym_perf_host_add_build_id(host, &entry, &added));
		section->failed |= entry.body.failed;
	}
	return NULL;
}

// The names come in the order of the events.
static struct tsym_error *read_event_names(struct tsym_perf_events *events,
					   struct tsym_cursor *section)
{
	uint32_t count = tsym_cursor_u32(section);
	uint32_t attr_size = tsym_cursor_u32(section);
	for (uint32_t i = 0; i < count && i < events->all.count && !section->failed; i++) {
		tsym_cursor_take(section, attr_size);
		uint32_t id_count = tsym_cursor_u32(section);
		struct tsym_span name = take_string(section);
		tsym_cursor_take_array(section, id_count, PERF_WORD);
		TSYM_TRY(tsym_perf_event_set_name(events, &events->all.items[i], name));
	}
	return NULL;
}

static struct tsym_error *read_text(struct tsym_cursor *section, char **known)
{
	struct tsym_span text = take_string(section);
	if (text.size && !*known)
		TSYM_TRY_ALLOC(*known = tsym_format("%.*s", TSYM_SPAN_ARGS(text)));
	return NULL;
}

// No event is in two groups, so they come in order.
static void read_groups(struct tsym_perf_events *events, struct tsym_cursor *section)
{
	size_t end = 0;
	for (uint32_t left = tsym_cursor_u32(section); left && !section->failed; left--) {
		take_string(section);
		size_t leader = tsym_cursor_u32(section), count = tsym_cursor_u32(section);
		if (leader >= end)
			tsym_perf_events_add_group(events, leader, count);
		end = TSYM_MAX(end, leader + count);
	}
}

static void read_arch(struct tsym_perf_host *host, struct tsym_cursor *section)
{
	struct tsym_span name = take_string(section);
	if (tsym_span_is(name, "x86_64"))
		host->arch = TSYM_ARCH_X86_64;
	else if (tsym_span_starts_with(name, "aarch64") || tsym_span_is(name, "arm64"))
		host->arch = TSYM_ARCH_ARM64;
	else if (name.size)
		host->arch = TSYM_ARCH_OTHER;
	host->is_arm32 = tsym_span_starts_with(name, "armv");
}

static void read_cpu_capabilities(struct tsym_perf_host *host, struct tsym_cursor *section)
{
	for (uint32_t left = tsym_cursor_u32(section); left && !section->failed; left--) {
		struct tsym_span name = take_string(section);
		struct tsym_span value = take_string(section);
		if (tsym_span_is(name, "branches") && !tsym_parse_decimal(value, &host->lbr_depth))
			host->lbr_depth = 0;
	}
}

static void read_clock(struct tsym_perf_host *host, struct tsym_cursor *section)
{
	tsym_cursor_u64(section); // the version, and which clock it is
	uint64_t wall_time = tsym_cursor_u64(section);
	host->clock_time = tsym_cursor_u64(section);
	host->wall_time = section->failed ? 0 : wall_time;
}

bool tsym_perf_feature_is_used(uint64_t feature)
{
	return feature == PERF_FEATURE_BUILD_IDS || feature == PERF_FEATURE_HOSTNAME ||
	       feature == PERF_FEATURE_KERNEL_RELEASE || feature == PERF_FEATURE_GROUPS ||
	       feature == PERF_FEATURE_ARCH || feature == PERF_FEATURE_EVENT_NAMES ||
	       feature == PERF_FEATURE_CPU_CAPABILITIES || feature == PERF_FEATURE_CLOCK;
}

struct tsym_error *tsym_perf_read_feature(struct tsym_perf_host *host,
					  struct tsym_perf_events *events, uint64_t feature,
					  struct tsym_cursor *section)
{
	if (!tsym_cursor_left(section))
		return NULL; // perf had nothing to say
	switch (feature) {
	case PERF_FEATURE_BUILD_IDS:
		return read_build_ids(host, section);
	case PERF_FEATURE_KERNEL_RELEASE:
		return read_text(section, &host->kernel_release);
	case PERF_FEATURE_HOSTNAME:
		return read_text(section, &host->name);
	case PERF_FEATURE_EVENT_NAMES:
		return read_event_names(events, section);
	case PERF_FEATURE_GROUPS:
		read_groups(events, section);
		break;
	case PERF_FEATURE_ARCH:
		read_arch(host, section);
		break;
	case PERF_FEATURE_CPU_CAPABILITIES:
		read_cpu_capabilities(host, section);
		break;
	case PERF_FEATURE_CLOCK:
		read_clock(host, section);
		break;
	default:
		break;
	}
	return NULL;
}
