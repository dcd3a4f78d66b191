#include "read/lttng/event.h"

_Static_assert(TSYM_LTTNG_OTHER_FIELD <= 32, "each field needs a bit of `present`");

#define NAME(literal)                                                                              \
	{                                                                                          \
		literal, sizeof(literal) - 1                                                       \
	}

static const struct tsym_span field_names[TSYM_LTTNG_OTHER_FIELD] = {
	[TSYM_LTTNG_CPU_ID] = NAME("cpu_id"),
	[TSYM_LTTNG_VPID] = NAME("vpid"),
	[TSYM_LTTNG_VTID] = NAME("vtid"),
	[TSYM_LTTNG_PID] = NAME("pid"),
	[TSYM_LTTNG_TID] = NAME("tid"),
	[TSYM_LTTNG_PROCNAME] = NAME("procname"),
	[TSYM_LTTNG_IP] = NAME("ip"),
	[TSYM_LTTNG_KERNEL_STACK] = NAME("callstack_kernel"),
	[TSYM_LTTNG_USER_STACK] = NAME("callstack_user"),
	[TSYM_LTTNG_KERNEL_STACK_LENGTH] = NAME("_callstack_kernel_length"),
	[TSYM_LTTNG_USER_STACK_LENGTH] = NAME("_callstack_user_length"),
	[TSYM_LTTNG_DEBUG_INFO] = NAME("debug_info"),
	[TSYM_LTTNG_ADDR] = NAME("addr"),
	[TSYM_LTTNG_BADDR] = NAME("baddr"),
	[TSYM_LTTNG_MEMSZ] = NAME("memsz"),
	[TSYM_LTTNG_PATH] = NAME("path"),
	[TSYM_LTTNG_HAS_BUILD_ID] = NAME("has_build_id"),
	[TSYM_LTTNG_HAS_DEBUG_LINK] = NAME("has_debug_link"),
	[TSYM_LTTNG_BUILD_ID] = NAME("build_id"),
	[TSYM_LTTNG_CRC] = NAME("crc"),
	[TSYM_LTTNG_FILENAME] = NAME("filename"),
	[TSYM_LTTNG_PARENT_PID] = NAME("parent_pid"),
	[TSYM_LTTNG_PARENT_TID] = NAME("parent_tid"),
	[TSYM_LTTNG_CHILD_PID] = NAME("child_pid"),
	[TSYM_LTTNG_CHILD_TID] = NAME("child_tid"),
	[TSYM_LTTNG_PPID] = NAME("ppid"),
	[TSYM_LTTNG_NAME] = NAME("name"),
	[TSYM_LTTNG_PID_NS] = NAME("pid_ns"),
};

enum tsym_lttng_field tsym_lttng_field_named(struct tsym_span name)
{
	// Unrolled, this becomes a tree of comparisons with constants.
#pragma GCC unroll 32
	for (int field = 0; field < TSYM_LTTNG_OTHER_FIELD; field++) {
		struct tsym_span known = field_names[field];
		if (name.size == known.size && memcmp(name.data, known.data, known.size) == 0)
			return field;
	}
	return TSYM_LTTNG_OTHER_FIELD;
}

struct tsym_lttng_numbers *tsym_lttng_array_of(struct tsym_lttng_event *event,
					       enum tsym_lttng_field field)
{
	switch (field) {
	case TSYM_LTTNG_KERNEL_STACK:
		return &event->kernel_stack;
	case TSYM_LTTNG_USER_STACK:
		return &event->user_stack;
	case TSYM_LTTNG_BUILD_ID:
		return &event->build_id;
	default:
		return NULL;
	}
}

void tsym_lttng_event_clear(struct tsym_lttng_event *event)
{
	event->is_gap = false;
	event->context.present = event->payload.present = 0;
	event->kernel_stack.count = event->user_stack.count = event->build_id.count = 0;
	event->description.size = 0;
}

void tsym_lttng_event_deinit(struct tsym_lttng_event *event)
{
	TSYM_VECTOR_DEINIT(&event->kernel_stack);
	TSYM_VECTOR_DEINIT(&event->user_stack);
	TSYM_VECTOR_DEINIT(&event->build_id);
	tsym_buffer_deinit(&event->description);
}

void tsym_lttng_describe_field(struct tsym_lttng_event *event, struct tsym_span name)
{
	if (event->description.size)
		tsym_put_text(&event->description, ", ");
	tsym_put_span(&event->description, name);
	tsym_put_text(&event->description, " = ");
}
